import type { Resource } from "@/lib/model/resource";
import { conditionsOf, failed, messageOf, progressing, ready, textIn } from "./conditions";
import type { Assessment } from "./health";

export function assessVolume(volume: Resource): Assessment | undefined {
  const [state, robustness = "unknown"] = ["state", "robustness"].map((key) => textIn(volume.status, key));
  const conditions = conditionsOf(volume);
  if (robustness === "faulted") return failed("No replica is usable.");
  const failure = conditions.find(
    ({ type, status, reason }) => (type === "Scheduled" && status === "False") || reason === "RestoreFailure",
  );
  if (failure) return failed(messageOf(failure));
  if (!state) return undefined;
  const work = conditions.find(({ type, status }) => ["Restore", "WaitForBackingImage"].includes(type) && status === "True");
  if (work) return progressing(messageOf(work));
  if (volume.status?.expansionRequired === true) return progressing("It is being expanded.");
  // Longhorn does not know the robustness of a volume that is not in use.
  const isSettled = state === "detached" || (state === "attached" && robustness === "healthy");
  return isSettled ? ready : progressing(`It is ${state}, and its robustness is ${robustness}.`);
}

export function assessBackupTarget(target: Resource): Assessment | undefined {
  const unavailable = conditionsOf(target).find(({ type, status }) => type === "Unavailable" && status === "True");
  if (unavailable) return failed(messageOf(unavailable));
  return target.status?.available === true ? ready : undefined;
}
