// What widely used controllers mean by their conditions.
import { groupOf, type Condition, type Resource } from "@/lib/model/resource";
import { isGatewayApi } from "./gateway-api";

/** Flux retries every failure, so it seldom says `Stalled`. It also says `Ready=False` while it waits for a source or a dependency. */
export function isFluxFailure({ type, status, reason = "" }: Condition): boolean {
  return type === "Ready" && status === "False" && !reason.endsWith("NotReady");
}

function isCertManagerFailure({ type, status, reason = "" }: Condition, { kind }: Resource): boolean {
  if (status !== "False") return false;
  // A Certificate stays ready while the one that it was last issued is valid, even if the next cannot be issued.
  if (type === "Issuing") return reason !== "Issued";
  return type === "Ready" && (kind.endsWith("Issuer") || ["Failed", "Denied"].includes(reason));
}

/**
 * What a condition says against the object being ready, whatever its `Ready` condition says. Most types are understood in any API group,
 * because Crossplane's composite kinds and Gateway API's extensions have groups of their own.
 */
export function objectionOf(condition: Condition, object: Resource): "failed" | "progressing" | undefined {
  const { type, status, reason = "" } = condition;
  const group = groupOf(object.apiVersion);
  if (group.endsWith(".fluxcd.io") && isFluxFailure(condition)) return "failed";
  if (group === "cert-manager.io" && isCertManagerFailure(condition, object)) return "failed";
  if (status === "True") {
    if (/^(Stalled|Degraded|Conflicted|PartiallyInvalid|InvalidRequest|Denied|ErrorOccurred)$|(Error|Failed)$/.test(type)) return "failed";
    return ["Reconciling", "Issuing", "RolloutProgressing"].includes(type) ? "progressing" : undefined;
  }
  const failedIf = (isFailure: boolean): "failed" | "progressing" => (status === "False" && isFailure ? "failed" : "progressing");
  switch (type) {
    // In Crossplane, `Ready` is about the external resource as it is, and these are about bringing the spec to it.
    case "Synced":
    case "LastAsyncOperation":
      return failedIf(reason !== "ReconcilePaused");
    case "AsyncOperation":
      return "progressing";
    case "Accepted":
    case "ResolvedRefs":
      return failedIf(reason !== "Pending");
    // A new Gateway is not programmed while it waits for its address or its pods.
    case "Programmed":
      return failedIf(["Invalid", "AddressNotUsable"].includes(reason));
    default:
      return undefined;
  }
}

/** The types of condition that can say that the object is ready. The first that it has decides. */
export function readinessTypesOf(object: Resource): string[] {
  const { apiVersion, kind, status } = object;
  const group = groupOf(apiVersion);
  if (group === "argoproj.io" && kind === "ApplicationSet") return ["ResourcesUpToDate"];
  if (group === "pkg.crossplane.io") return ["Healthy"];
  if (group === "apiextensions.crossplane.io") return ["Ready", "Established"];
  // Only what has listeners is programmed. For the other kinds, being accepted is the last step.
  const endsAtAccepted = isGatewayApi(object) ? !/Gateway$|ListenerSet$/.test(kind) : Boolean(status?.parents ?? status?.ancestors);
  return endsAtAccepted ? ["Accepted"] : ["Ready", "Programmed"];
}
