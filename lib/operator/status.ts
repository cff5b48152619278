import type { V1ContainerStatus } from "@kubernetes/client-node";
import { problemOf } from "@/lib/health/containers";
import { missingSecretIn } from "@/lib/health/missing-secret";
import type { ServiceSpec } from "@/lib/model/microservice";
import type { Condition } from "@/lib/model/resource";
import { digestAnnotation } from "@/lib/workload/digest";
import type { Deployment, Pod, Raw } from "@/lib/model/native";
import type { Microservice, MicroserviceStatus } from "@/lib/workload/kinds";

export interface ServiceState {
  phase: "Ready" | "Progressing" | "Failed";
  reason: string;
  message: string;
}

const maxMessageLength = 2000;

export const failed = (reason: string, message: string): ServiceState => ({ phase: "Failed", reason, message });
export const progressing = (reason: string, message: string): ServiceState => ({ phase: "Progressing", reason, message });

const budgetLead = " It has no disruption budget. ";

export function withoutBudget(state: ServiceState, why: string): ServiceState {
  return { ...state, message: state.message + budgetLead + why };
}

/** The operator may not read Secrets, so it learns of a missing one from the kubelet's words. */
function secretFailure({ spec, metadata }: Microservice, message: string): ServiceState | undefined {
  const missing = missingSecretIn(message);
  const users = Object.entries(spec?.secretEnv ?? {}).filter(([, { name, key }]) => name === missing?.name && key === (missing.key ?? key));
  if (!missing || users.length === 0) return undefined;
  const variables = users.map(([variable]) => variable).join(", ");
  const lack = missing.key ? `has no key "${missing.key}"` : `does not exist in ${metadata.namespace}`;
  return failed("SecretMissing", `The Secret "${missing.name}" ${lack}, and is needed for ${variables}.`);
}

function containerState(container: Raw<V1ContainerStatus>, earlierMessage: string | undefined): ServiceState | undefined {
  const { name, image } = container;
  const problem = problemOf(container, earlierMessage);
  if (problem?.type === "pull-delayed") return progressing("RollingOut", `The node will try again to pull ${image} (${problem.message}).`);
  if (problem?.type === "start-delayed") return progressing("RollingOut", `The node will try again to start ${name} (${problem.message}).`);
  if (!problem?.isLasting) return undefined;
  const { type, reason, message = reason, exitCode } = problem;
  switch (type) {
    case "pull":
      // The kubelet alternates between two reasons here, and between others for a start. Reporting only one keeps the status stable.
      return failed(reason === "ErrImagePull" ? "ImagePullBackOff" : reason, `The image ${image} cannot be pulled: ${message}`);
    case "start":
      return failed(reason === "StartError" ? "RunContainerError" : reason, `The container "${name}" cannot start: ${message}`);
    case "memory":
      return failed("OOMKilled", `The container "${name}" keeps running out of memory.`);
    case "crash":
      return failed(
        "CrashLoopBackOff",
        `The container "${name}" keeps crashing${exitCode === undefined ? "" : `, with exit code ${exitCode}`}.`,
      );
  }
}

function conditionOf(conditions: Condition[] | undefined, type: string): Condition | undefined {
  return conditions?.find((condition) => condition.type === type);
}

function describeUnreadyPods(pods: Pod[], { port, healthPath }: ServiceSpec): string {
  const unscheduled = pods
    .map(({ status }) => conditionOf(status?.conditions, "PodScheduled"))
    .find((condition) => condition?.status === "False");
  if (unscheduled) return ` A pod fits on no node: ${unscheduled.message ?? unscheduled.reason}`;
  const unready = pods.some(({ status }) => status?.containerStatuses?.some(({ ready, state }) => state?.running && !ready));
  return unready ? ` A pod runs but is not ready; check that it ${healthPath ? `answers ${healthPath}` : "listens"} on port ${port}.` : "";
}

export function rolloutState(service: Microservice, { metadata, spec, status = {} }: Deployment, allPods: Pod[]): ServiceState {
  const wanted = spec?.replicas ?? 1;
  const { observedGeneration = 0, replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = status;
  const observed = observedGeneration >= (metadata.generation ?? 0);
  if (observed && updatedReplicas >= wanted && replicas <= updatedReplicas && availableReplicas >= updatedReplicas) {
    return { phase: "Ready", reason: "Available", message: `${availableReplicas} of ${wanted} replicas are ready.` };
  }

  const digest = spec?.template.metadata?.annotations?.[digestAnnotation];
  const pods = allPods
    .filter(
      (pod) => pod.metadata.annotations?.[digestAnnotation] === digest && !pod.metadata.deletionTimestamp && pod.status?.phase !== "Failed",
    )
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  const containers = pods.flatMap((pod) => [...(pod.status?.initContainerStatuses ?? []), ...(pod.status?.containerStatuses ?? [])]);
  const earlier = conditionOf(service.status?.conditions, "Ready");
  // Why a budget was refused must not be taken for why a pull failed.
  const earlierMessage = earlier?.observedGeneration === service.metadata.generation ? earlier?.message?.split(budgetLead)[0] : undefined;
  const states = containers.flatMap(
    (container) => secretFailure(service, container.state?.waiting?.message ?? "") ?? containerState(container, earlierMessage) ?? [],
  );
  const failure = states.find(({ phase }) => phase === "Failed");
  if (failure) return failure;

  const refusal = observed ? conditionOf(status.conditions, "ReplicaFailure") : undefined;
  if (refusal?.status === "True") return failed("PodsRefused", `The cluster refuses the pods: ${refusal.message}`);
  const podDetail = states[0] ? ` ${states[0].message}` : describeUnreadyPods(pods, service.spec!);
  if (observed && conditionOf(status.conditions, "Progressing")?.reason === "ProgressDeadlineExceeded") {
    return failed("ProgressDeadlineExceeded", `The rollout made no progress for ${spec?.progressDeadlineSeconds} seconds.${podDetail}`);
  }
  const ready = pods.filter((pod) => conditionOf(pod.status?.conditions, "Ready")?.status === "True").length;
  return progressing("RollingOut", `${Math.min(ready, wanted)} of ${wanted} replicas of this version are ready.${podDetail}`);
}

export function statusOf(
  service: Microservice,
  state: ServiceState,
  managedResources: MicroserviceStatus["managedResources"],
  now: Date,
): MicroserviceStatus {
  const observedGeneration = service.metadata.generation;
  const trueCondition = { Ready: "Ready", Progressing: "Reconciling", Failed: "Stalled" }[state.phase];
  const conditions = ["Ready", "Reconciling", "Stalled"].map((type): Condition => {
    const status = type === trueCondition ? "True" : "False";
    const before = conditionOf(service.status?.conditions, type);
    const lastTransitionTime = (before?.status === status && before.lastTransitionTime) || now.toISOString().replace(/\.\d+/, "");
    const message = type === trueCondition || type === "Ready" ? state.message.slice(0, maxMessageLength) : "";
    return { type, status, reason: state.reason, message, observedGeneration, lastTransitionTime };
  });
  const otherConditions = service.status?.conditions?.filter(({ type }) => !conditionOf(conditions, type)) ?? [];
  return { phase: state.phase, observedGeneration, managedResources, conditions: [...conditions, ...otherConditions] };
}
