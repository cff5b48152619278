// What the kubelet's status of a container means. The operator's verdict and the portal's explanation both start here.
import type { V1ContainerStatus } from "@kubernetes/client-node";
import type { Pod, Raw } from "@/lib/model/native";

export interface ContainerProblem {
  type: "pull" | "pull-delayed" | "start" | "start-delayed" | "memory" | "crash";
  /** The kubelet's or the runtime's own word for it. */
  reason: string;
  message?: string;
  exitCode?: number;
  /** Whether it is unlikely to pass by itself, as a first crash or a throttled pull may. */
  isLasting: boolean;
}

const pullFailures = ["ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "SignatureValidationFailed"];
const startFailures = [
  "CreateContainerConfigError",
  "CreateContainerError",
  "RunContainerError",
  "PreCreateHookError",
  "PreStartHookError",
  "PostStartHookError",
];
/** The runtime reports a command that could not be run as an exit with the code 128. */
const neverRan = ["StartError", "ContainerCannotRun"];
/** The kubelet and containerd make up an exit code for a container that they lost, as after a reboot. */
const lost = ["ContainerStatusUnknown", "Unknown"];
/** The kubelet's own limit on pulls, a registry's limit or outage, and a slow network. None of them says anything about the image. */
const passingPullError =
  /pull QPS exceeded|registry is unavailable|toomanyrequests(?=:)|429 Too Many Requests|50\d (Internal Server Error|Bad Gateway|Service Unavailable|Gateway Time-?out)|i\/o timeout|TLS handshake timeout|context deadline exceeded|context canceled|connection reset by peer|unexpected EOF/i;

/** A busy node's kubelet or runtime ran out of time, and tries again. */
const passingStartError = /failed to sync \w+ cache|context deadline exceeded|failed to reserve container name/;

/** The kubelet forgets a container's earlier crashes once it has run for this long. */
const stableAfterMs = 600_000;

/** Older kubelets do not repeat a pull's error while they back off. */
export function isSilentBackOff({ state }: Raw<V1ContainerStatus>): boolean {
  return /^Back-off pulling image "[^"]*"$/.test(state?.waiting?.message ?? "");
}

function pullProblem(reason: string, message: string | undefined, error: string | undefined): ContainerProblem {
  const passing = passingPullError.exec(error ?? "")?.[0] ?? (reason === "RegistryUnavailable" ? "registry is unavailable" : undefined);
  return passing
    ? { type: "pull-delayed", reason, message: passing, isLasting: false }
    : { type: "pull", reason, message, isLasting: true };
}

/** `earlierPullError` is any text that holds the last error of pulling its image, such as an event's message. */
export function problemOf(container: Raw<V1ContainerStatus>, earlierPullError = ""): ContainerProblem | undefined {
  const { ready, restartCount, state, lastState } = container;
  const { reason = "", message } = state?.waiting ?? {};
  if (pullFailures.includes(reason) || reason === "RegistryUnavailable")
    return pullProblem(reason, message, isSilentBackOff(container) ? earlierPullError : message);
  const delay = reason.startsWith("CreateContainer") ? passingStartError.exec(message ?? "")?.[0] : undefined;
  if (delay) return { type: "start-delayed", reason, message: delay, isLasting: false };
  if (startFailures.includes(reason)) return { type: "start", reason, message, isLasting: true };
  if (Date.now() - Date.parse(state?.running?.startedAt ?? "") > stableAfterMs) return undefined;

  const exit = state?.terminated ?? lastState?.terminated;
  const { exitCode, reason: exitReason = "" } = exit ?? {};
  // Between its back-offs, a crashing container is briefly running or terminated.
  const isLasting = reason === "CrashLoopBackOff" || (!ready && restartCount >= 2 && exit !== undefined && !lost.includes(exitReason));
  if (!isLasting && (!state?.terminated?.exitCode || lost.includes(exitReason))) return undefined;
  if (neverRan.includes(exitReason)) return { type: "start", reason: exitReason, message: exit?.message, isLasting: true };
  if (exitReason === "OOMKilled") return { type: "memory", reason: exitReason, isLasting };
  return { type: "crash", reason, exitCode, isLasting };
}

/**
 * Whether the node ended the pod, by eviction, shutdown or refusing it. Such a pod stays listed long after it was replaced, and its
 * containers' exit codes are not their own. Only a pod that is not restarted, such as a Job's, can fail by itself.
 */
export function isDisrupted({ spec, status }: Pod): boolean {
  const isStoppedByNode = status?.reason !== undefined && status.reason !== "DeadlineExceeded";
  return status?.phase === "Failed" && (isStoppedByNode || (spec?.restartPolicy ?? "Always") === "Always");
}
