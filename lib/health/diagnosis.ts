import type { V1ContainerStatus } from "@kubernetes/client-node";
import type { Resource } from "@/lib/model/resource";
import type { Diagnosis, SyncerStatus } from "@/lib/model/status";
import { conditionsOf } from "./conditions";
import { isDisrupted, problemOf } from "./containers";
import type { Assessment } from "./health";
import type { ClusterEvent, Pod, Raw } from "@/lib/model/native";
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

function imageOf({ spec }: Pod, { name, image }: Raw<V1ContainerStatus>): string {
  return [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])].find((each) => each.name === name)?.image ?? image;
}

export function lastPullError(pod: Pod, container: Raw<V1ContainerStatus>, events: ClusterEvent[]): string | undefined {
  const lead = `Failed to pull image "${imageOf(pod, container)}"`;
  return summariseEvents(
    events.filter(({ involvedObject, message }) => involvedObject.uid === pod.metadata.uid && message?.startsWith(lead)),
  )[0]?.message;
}

function diagnoseContainer(pod: Pod, container: Raw<V1ContainerStatus>, events: ClusterEvent[]): Diagnosis | undefined {
  const [{ name, state }, image] = [container, imageOf(pod, container)];
  // While it runs, its events say more than its last exit does, such as which probe fails.
  const problem = state?.running ? undefined : problemOf(container, lastPullError(pod, container, events));
  if (!problem) return undefined;
  const { type, reason, message, exitCode } = problem;
  switch (type) {
    case "pull":
      if (reason === "InvalidImageName")
        return { cause: `"${image}" is not a valid image name.`, nextStep: "Correct the image, or roll back." };
      return {
        cause: `The image ${image} cannot be pulled (${reason}).`,
        nextStep: "Check that this tag was pushed and that the cluster may read the registry. Then correct the image, or roll back.",
      };
    case "pull-delayed":
    case "start-delayed":
      return {
        cause: because(`The ${type === "pull-delayed" ? `pull of ${image}` : `start of ${name}`} is delayed`, message),
        nextStep: `The node tries again by itself. ${askPlatform} if it lasts.`,
      };
    case "start":
      return {
        cause: because(`The container ${name} cannot start`, message),
        nextStep: `Supply what it lacks, or roll back. ${askPlatform} if it is theirs.`,
      };
    case "memory":
      return {
        cause: `The container ${name} runs out of memory and is killed (OOMKilled).`,
        nextStep: `Roll back if this version needs more than the last. ${askPlatform} if it needs a higher limit.`,
      };
    case "crash":
      return {
        cause: `The container ${name} keeps crashing${exitCode === undefined ? "" : ` with exit code ${exitCode}`}${reason && ` (${reason})`}.`,
        nextStep: "Read its logs, then ship a fix or roll back.",
      };
  }
}

function diagnosePod(pod: Pod, events: ClusterEvent[]): Diagnosis | undefined {
  const unscheduled = conditionsOf(pod).find(({ type, status }) => type === "PodScheduled" && status === "False");
  if (unscheduled) return { cause: because("No node can take its pod", unscheduled.message), nextStep: `${askPlatform} for capacity.` };
  return containersOf(pod)
    .map((container) => diagnoseContainer(pod, container, events))
    .find(Boolean);
}

/** A pod that its node ended explains nothing once a newer pod has replaced it. */
function diagnoseDisruption(pods: Pod[]): Diagnosis | undefined {
  const [newest] = pods.toSorted((one, other) =>
    (other.metadata.creationTimestamp ?? "").localeCompare(one.metadata.creationTimestamp ?? ""),
  );
  if (!newest || !isDisrupted(newest)) return undefined;
  const { reason, message } = newest.status!;
  return {
    cause: because(`Its pod was stopped by its node${reason ? ` (${reason})` : ""}`, message),
    nextStep: `${askPlatform} if no new pod takes its place, or if it happens again.`,
  };
}

function deploymentConditionMessage({ controllers }: Workloads, wanted: "ReplicaFailure" | "ProgressDeadlineExceeded"): string | undefined {
  const conditions = controllers.filter(({ kind }) => kind === "Deployment").flatMap(conditionsOf);
  const found = conditions.find(({ type, status, reason }) => (type === wanted && status === "True") || reason === wanted);
  return found && (found.message ?? wanted);
}

/** Prefers the most specific cause: a container's, then a pod's, then the rollout's. */
function diagnoseWorkloads(workloads: Workloads): Diagnosis | undefined {
  const pods = currentPods(workloads);
  const unready = pods.filter((pod) => !isPodReady(pod) && pod.status?.phase !== "Succeeded" && !isDisrupted(pod));
  const ofPod = unready.map((pod) => diagnosePod(pod, workloads.events)).find(Boolean);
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
  if (!deploymentConditionMessage(workloads, "ProgressDeadlineExceeded")) return diagnoseDisruption(pods);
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
