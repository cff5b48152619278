// The objects that controllers make from a resource. The API server admits the resource, and policies then refuse what is made from it.
import type { V1PodSpec } from "@kubernetes/client-node";
import { isJsonObject, valueAt, type Metadata, type Path } from "@/lib/model/resource";
import { defaultPod } from "@/lib/validation/native/pod/defaults";
import { workloadTemplates } from "../pod-templates";
import { attributesOf, type RequestAttributes } from "../request";

export function templatePathOf(request: RequestAttributes): Path | undefined {
  return workloadTemplates.get(`${request.group}/${request.kind}`);
}

const podMakers: Record<string, string> = { Deployment: "ReplicaSet", CronJob: "Job" };

/** Policies tell a workload's pods from bare ones, and a DaemonSet's from the rest, by this. */
export function ownersOfPod({ group, kind, name }: Pick<RequestAttributes, "group" | "kind" | "name">): Metadata["ownerReferences"] {
  const uid = "00000000-0000-0000-0000-000000000000";
  return [
    { apiVersion: group ? `${group}/v1` : "v1", kind: podMakers[kind] ?? kind, name, uid, controller: true, blockOwnerDeletion: true },
  ];
}

/** The request with which a workload's controller creates a pod. */
export function podRequestOf(request: RequestAttributes): RequestAttributes | undefined {
  const path = templatePathOf(request);
  const template = path && valueAt(request.resource, path);
  if (!isJsonObject(template) || !isJsonObject(template.spec)) return undefined;
  const { name, namespace, lacksDefaults } = request;
  const { labels, annotations } = (template.metadata ?? {}) as Partial<Metadata>;
  const metadata = {
    name: `${name}-xxxxx`,
    generateName: `${name}-`,
    namespace,
    labels,
    annotations,
    ownerReferences: ownersOfPod(request),
  };
  const resource = { apiVersion: "v1", kind: "Pod", metadata, spec: structuredClone(template.spec) };
  // A workload that lacks its own defaults may not have the shape of one.
  if (!lacksDefaults) defaultPod(resource.spec as unknown as V1PodSpec);
  return attributesOf({ resource, plural: "pods", namespaced: true, lacksDefaults: true });
}

const setByOperator =
  /^(resources|securityContext|\w*[pP]robes?|labels|annotations|env|ports|replicas|serviceAccount\w*|automount\w+|imagePull\w+)$/;

/** Whether a rule with these words can be decided for a Microservice's children without the operator's settings. */
export function readsOnlyImages(words: Set<string>): boolean {
  return words.has("image") && ![...words].some((word) => setByOperator.test(word));
}
