// The part of admission that needs no CEL.
import type { KindNames } from "@/lib/model/kind-schema";
import { groupOf, isJsonObject } from "@/lib/model/resource";
import type { Admission, Unchecked } from "@/lib/model/verdict";
import { namesResource } from "./match";
import type { AdmissionRequest, Admit, Attributes, Binding, Policy } from "./types";

/** A policy applies only through a binding. */
function policiesInForce({ policies, bindings }: Admission): Policy[] {
  const all = bindings.map(({ metadata, spec }) => ({ ...spec, name: metadata.name }) as Binding);
  return policies
    .map(({ metadata: { name }, spec }): Policy => ({ ...spec, name, bindings: all.filter(({ policyName }) => policyName === name) }))
    .filter((policy) => policy.bindings.length > 0);
}

const expressionLists = ["validations", "variables", "matchConditions"];
const otherLists =
  /^(resourceRules|excludeResourceRules|apiGroups|apiVersions|resources|operations|resourceNames|matchExpressions|values|validationActions)$/;

/** A policy from Git has not been through the API server. Answers the first key whose value has the wrong shape. */
function malformedKey(part: unknown): string | undefined {
  for (const [key, value] of typeof part === "object" ? Object.entries(part ?? {}) : []) {
    if (value === null || value === undefined || key === "matchLabels") continue;
    const hasExpressions = expressionLists.includes(key);
    const fits = (item: unknown): boolean => (hasExpressions ? isJsonObject(item) && typeof item.expression === "string" : item !== null);
    if ((hasExpressions || otherLists.test(key)) && !(Array.isArray(value) && value.every(fits))) return key;
    const below = key.startsWith("message") && typeof value !== "string" ? key : malformedKey(value);
    if (below) return below;
  }
  return undefined;
}

function attributesOf({ plural, namespaced, versions = [], lacksDefaults, ...objects }: AdmissionRequest): Attributes | undefined {
  const [resource, previous] = [objects.resource, objects.previous].map(
    (object) => object && { ...object, metadata: object.metadata ?? {} },
  );
  const subject = resource ?? previous;
  if (!subject) return undefined;
  const { apiVersion, kind, metadata } = subject;
  return {
    operation: !resource ? "DELETE" : previous ? "UPDATE" : "CREATE",
    group: groupOf(apiVersion),
    version: apiVersion.split("/").at(-1)!,
    equivalentVersions: versions,
    kind,
    plural,
    name: metadata.name,
    namespace: namespaced === false ? "" : metadata.namespace || (namespaced ? "default" : ""),
    resource,
    previous,
    lacksDefaults,
  };
}

/** With a kind, only the policies that can match it are compiled. */
export async function compilePolicies(admission: Admission, kind?: KindNames): Promise<Admit> {
  const unchecked: Unchecked[] = [];
  const skip = (rule: string, why: string): void => void unchecked.push({ field: "<nil>", rule, why });
  for (const name of admission.webhooks)
    skip(`Webhook ${name}`, "Only the cluster can call a webhook. It may still change or refuse the resource.");
  for (const name of admission.unreadable ?? [])
    skip(`Policy binding ${name}`, "Its parameters are not at hand, so the cluster may still refuse the resource.");
  const policies = policiesInForce(admission).filter((policy) => {
    const key = malformedKey(policy);
    if (key) skip(`Policy ${policy.name}`, `Kubernetes would refuse its ${key}, or its binding's.`);
    return !key && policy.matchConstraints?.resourceRules?.some((rule) => !kind || namesResource(rule, kind.group, kind.plural));
  });
  const dispatch = policies.length > 0 ? await (await import("./dispatch")).compileDispatch(policies, admission) : undefined;

  return (request) => {
    const outcome: ReturnType<Admit> = { errors: [], warnings: [], unchecked: [...unchecked] };
    const attributes = dispatch && attributesOf(request);
    // The server keeps policies from locking themselves in.
    const isExempt = attributes?.group === "admissionregistration.k8s.io" && request.plural.includes("admissionpolic");
    if (attributes && !isExempt) dispatch(outcome, attributes);
    return outcome;
  };
}
