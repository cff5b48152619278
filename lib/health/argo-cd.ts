import { deepEqual } from "fast-equals";
import { isJsonObject, valueAt, type Json, type JsonObject, type Resource } from "@/lib/model/resource";
import type { SyncerStatus } from "@/lib/model/status";
import { conditionsOf, objectsIn, textIn } from "./conditions";
import type { Assessment } from "./health";

export function syncStateOf(application: Pick<Resource<unknown, unknown>, "status">): Pick<SyncerStatus, "state" | "message"> {
  const [phase = "", message] = ["phase", "message"].map((key) => textIn(application.status, "operationState", key));
  const sync = textIn(application.status, "sync", "status");
  if (["Running", "Terminating"].includes(phase)) return { state: "syncing", message };
  const error = conditionsOf(application).find(({ type }) => type.endsWith("Error"));
  if (error) return { state: "failed", message: error.message };
  // The last operation may have been for an older commit, so its failure no longer matters once everything is in sync.
  if (sync === "Synced") return { state: "synced" };
  if (["Failed", "Error"].includes(phase)) return { state: "failed", message };
  return { state: sync === "OutOfSync" ? "out-of-sync" : "unknown" };
}

/** Go leaves empty values out when Argo CD copies the spec into the status. */
function withoutEmpty(value: Json | undefined): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map(withoutEmpty) : undefined;
  if (!isJsonObject(value)) return value || undefined;
  const kept = Object.entries(value)
    .map(([key, field]) => [key, withoutEmpty(field)])
    .filter(([, field]) => field !== undefined);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** An Application names no generation, but its status repeats the sources and the destination that it is about. */
function isAboutEarlierSpec({ spec, status }: Resource): boolean {
  return [objectsIn(spec, "sources").length > 0 ? "sources" : "source", "destination"].some((key) => {
    const [wanted, compared] = [valueAt(spec, [key]), valueAt(status, ["sync", "comparedTo", key])];
    return wanted !== undefined && compared !== undefined && !deepEqual(withoutEmpty(wanted), withoutEmpty(compared));
  });
}

/** Whether the cluster is in sync with a source of the Application that has those settings. */
export function hasSyncedSettings(application: Resource, { helm }: JsonObject): boolean {
  const sources = [...objectsIn(application.spec, "sources"), valueAt(application.spec, ["source"])].filter(isJsonObject);
  const hasThem = sources.some((source) => deepEqual(withoutEmpty(source.helm), withoutEmpty(helm)));
  return hasThem && !isAboutEarlierSpec(application) && syncStateOf(application).state === "synced";
}

export function assessApplication(application: Resource): Assessment {
  const { state, message } = syncStateOf(application);
  const health = textIn(application.status, "health", "status") ?? "Unknown";
  const observed = !isAboutEarlierSpec(application);
  // Argo CD does not compare a spec that it finds invalid, so that error comes beside the earlier comparison.
  const isInvalid = conditionsOf(application).some(({ type }) => type === "InvalidSpecError");
  if (state === "failed" && (observed || isInvalid)) return { health: "failed", observed: true, message: message ?? "Its sync failed." };
  if (!observed) return { health: "progressing", observed, message: "Argo CD has not yet compared its new source or destination." };
  if (state === "syncing") return { health: "progressing", observed, message: message ?? "It is syncing." };
  const reported = textIn(application.status, "health", "message") ?? `Argo CD reports its health as ${health}.`;
  if (health === "Degraded") return { health: "failed", observed, message: reported };
  if (health !== "Healthy") return { health: health === "Unknown" ? "unknown" : "progressing", observed, message: reported };
  if (state === "synced") return { health: "ready", observed };
  if (state === "out-of-sync") return { health: "progressing", observed, message: "It is out of sync." };
  return { health: "unknown", observed, message: "Argo CD does not say whether it is in sync." };
}
