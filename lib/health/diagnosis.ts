import type { V1ContainerStatus } from "@kubernetes/client-node";
import type { Resource } from "@/lib/model/resource";
import type { Diagnosis, SyncerStatus } from "@/lib/model/status";
import { conditionsOf } from "./conditions";
import type { Assessment } from "./health";
import type { Pod, Raw } from "@/lib/model/native";
import { containersOf, currentPods, isPodReady, summariseEvents, type Workloads } from "./workloads";

const askPlatform = "Ask the platform team";
const maxQuoteLength = 300;

/** Puts another program's message on one line, and ends it like a sentence. */
function quote(text: string): string {
  const line = text.replace(/\s+/g, " ").trim();
  if (line.length > maxQuoteLength) return `${line.slice(0, maxQuoteLength)}…`;
  return /[.!?]$/.test(line) ? line : `${line}.`;
}

const because = (cause: string, detail?: string): string => (detail ? `${cause}: ${quote(detail)}` : `${cause}.`);

function diagnoseContainer(pod: Pod, { name, state, lastState, image: reported }: Raw<V1ContainerStatus>): Diagnosis | undefined {
  const { reason = "", message } = state?.waiting ?? {};
  const image =
    [...(pod.spec?.containers ?? []), ...(pod.spec?.initContainers ?? [])].find((each) => each.name === name)?.image ?? reported;
  const ended = state?.terminated ?? (reason === "CrashLoopBackOff" ? lastState?.terminated : undefined);
  if (reason === "InvalidImageName")
    return { cause: `"${image}" is not a valid image name.`, nextStep: "Correct the image, or roll back." };
  if (["ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull"].includes(reason)) {
    return {
      cause: `The image ${image} cannot be pulled (${reason}).`,
      nextStep: "Check that this tag was pushed and that the cluster may read the registry. Then correct the image, or roll back.",
    };
  }
  if (ended?.reason === "OOMKilled") {
    return {
      cause: `The container ${name} runs out of memory and is killed (OOMKilled).`,
      nextStep: `Roll back if this version needs more than the last. ${askPlatform} if it needs a higher limit.`,
    };
  }
  // Between two back-offs, a crashing container shows as terminated.
  if (reason === "CrashLoopBackOff" || ended?.exitCode) {
    const exit = ended?.exitCode === undefined ? "" : ` with exit code ${ended.exitCode}`;
    return {
      cause: `The container ${name} keeps crashing${exit}${reason && ` (${reason})`}.`,
      nextStep: "Read its logs, then ship a fix or roll back.",
    };
  }
  if (["CreateContainerConfigError", "CreateContainerError", "RunContainerError"].includes(reason)) {
    return {
      cause: because(`The container ${name} cannot start`, message),
      nextStep: `Supply what it lacks, or roll back. ${askPlatform} if it is theirs.`,
    };
  }
  return undefined;
}

function diagnosePod(pod: Pod): Diagnosis | undefined {
  const unscheduled = conditionsOf(pod).find(({ type, status }) => type === "PodScheduled" && status === "False");
  if (unscheduled) return { cause: because("No node can take its pod", unscheduled.message), nextStep: `${askPlatform} for capacity.` };
  return containersOf(pod)
    .map((container) => diagnoseContainer(pod, container))
    .find(Boolean);
}

function deploymentConditionMessage({ controllers }: Workloads, wanted: "ReplicaFailure" | "ProgressDeadlineExceeded"): string | undefined {
  const conditions = controllers.filter(({ kind }) => kind === "Deployment").flatMap(conditionsOf);
  const found = conditions.find(({ type, status, reason }) => (type === wanted && status === "True") || reason === wanted);
  return found && (found.message ?? wanted);
}

/** Prefers the most specific cause: a container's, then a pod's, then the rollout's. */
function diagnoseWorkloads(workloads: Workloads): Diagnosis | undefined {
  const unready = currentPods(workloads).filter((pod) => !isPodReady(pod) && pod.status?.phase !== "Succeeded");
  const ofPod = unready.map(diagnosePod).find(Boolean);
  if (ofPod) return ofPod;
  const refusal = deploymentConditionMessage(workloads, "ReplicaFailure");
  if (refusal)
    return {
      cause: because("The cluster refuses to create its pods", refusal),
      nextStep: `${askPlatform}: a quota or a policy is in the way.`,
    };
  const uids = new Set(unready.map(({ metadata }) => metadata.uid));
  const [warning] = summariseEvents(
    workloads.events.filter(({ type, involvedObject }) => type === "Warning" && uids.has(involvedObject.uid)),
  );
  if (warning?.reason === "Unhealthy") {
    return {
      cause: because("It runs, but fails its health check", warning.message),
      nextStep: "Check that it listens on the port given, and read its logs.",
    };
  }
  if (warning)
    return { cause: because("Its pod does not start", warning.message), nextStep: `See its events. ${askPlatform} if it lasts.` };
  if (!deploymentConditionMessage(workloads, "ProgressDeadlineExceeded")) return undefined;
  return {
    cause: "The new version did not become ready in time (ProgressDeadlineExceeded).",
    nextStep: "Look at its pods and their logs, or roll back.",
  };
}

/** Why something that Git declares is not in the cluster. */
export function diagnoseMissing(syncer: SyncerStatus | undefined, syncersSeen: boolean): Diagnosis {
  const lead = "It is in Git but not in the cluster";
  if (!syncer && syncersSeen)
    return { cause: `${lead}, and no syncer reads its folder.`, nextStep: `${askPlatform} to point Argo CD or Flux at it.` };
  if (!syncer) return { cause: `${lead}.`, nextStep: `Wait for the next sync. ${askPlatform} if it takes more than a few minutes.` };
  const who = `${syncer.tool} (${syncer.name})`;
  if (syncer.state === "failed")
    return { cause: because(`${lead}, and ${who} failed to sync`, syncer.message), nextStep: "Fix what it names, then sync again." };
  if (syncer.state === "suspended") return { cause: `${lead}, and ${who} is suspended.`, nextStep: `${askPlatform} to resume it.` };
  if (!syncer.automatic) return { cause: `${lead}, and ${who} syncs only by hand.`, nextStep: `Start a sync in ${syncer.tool}.` };
  return {
    cause: `${lead}: ${who} has not applied it yet.`,
    nextStep: "Wait for the next sync, which usually comes within a few minutes.",
  };
}

/** One sentence of cause and the next step, for a live object that is not ready. */
export function diagnose(object: Resource, { health, observed, message }: Assessment, workloads: Workloads): Diagnosis | undefined {
  if (health === "ready") return undefined;
  const cause = quote(message ?? `It is ${health}`);
  const controllerRuns = `${askPlatform} whether the controller for ${object.kind} is running`;
  if (health === "terminating") return { cause, nextStep: `Wait for the clean-up. ${askPlatform} if it lasts.` };
  // Until the controller has seen this generation, the pods belong to an earlier one.
  if (!observed) return { cause, nextStep: health === "unknown" ? `${controllerRuns}.` : `Wait a moment. ${controllerRuns} if it lasts.` };
  const ofWorkloads = diagnoseWorkloads(workloads);
  if (ofWorkloads) return ofWorkloads;
  if (health === "unknown")
    return { cause, nextStep: `${askPlatform} for a working health expression for ${object.kind} in slipway.yaml.` };
  if (health === "failed") return { cause, nextStep: `Correct what it names, or roll back. ${askPlatform} if it is not yours to fix.` };
  return { cause, nextStep: "Nothing to do yet: this page follows it." };
}
