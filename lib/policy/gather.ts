// Picks the policies, and everything that they read, out of a set of documents and a cluster.
import { distinctBy } from "@/lib/model/grouped-by";
import type { KindNames } from "@/lib/model/kind-schema";
import { groupOf, isJsonObject, keyOf, refOf, valueAt, type Resource } from "@/lib/model/resource";
import type { Admission } from "@/lib/model/verdict";
import { gatekeeperWebhook, gatherAddOns } from "./add-ons/gather";
import { findMalformedKey, matchesParamRef, type Binding, type ParamKind, type ParamRef, type Policy } from "./admission-policy/policy";
import { ruleCoversPodsOf, ruleCoversResource, type ResourceRule } from "./match";

/** The objects of one kind, in all namespaces unless one is named. */
export interface ObjectQuery {
  apiVersion: string;
  kind: string;
  /** Absent for the kind of a policy's parameters, whose plural only the cluster's discovery API can tell. */
  plural?: string;
  namespace?: string;
  name?: string;
}

export interface PolicySources {
  /** Any documents, such as those in Git. They win over the cluster's objects, and of two with one identity the earlier wins. */
  documents: unknown[];
  /** `complete` is false when the cluster may hold more, because it has not answered or does not let them be listed. */
  listInCluster?(query: ObjectQuery): { objects: Resource[]; complete: boolean };
  /** When given, the policies and webhooks that cannot apply to these kinds are left out. */
  kinds?: KindNames[];
}

const apiVersion = "admissionregistration.k8s.io/v1";

export const policyQueries = {
  policies: { apiVersion, kind: "ValidatingAdmissionPolicy", plural: "validatingadmissionpolicies" },
  bindings: { apiVersion, kind: "ValidatingAdmissionPolicyBinding", plural: "validatingadmissionpolicybindings" },
  namespaces: { apiVersion: "v1", kind: "Namespace", plural: "namespaces" },
};

export const webhookQueries = [
  { apiVersion, kind: "ValidatingWebhookConfiguration", plural: "validatingwebhookconfigurations" },
  { apiVersion, kind: "MutatingWebhookConfiguration", plural: "mutatingwebhookconfigurations" },
];

/** The kind of a policy's parameters, unless it has none or they are Secrets, which Slipway never reads from a cluster. */
export function readableParamKind(policy: Resource): ParamKind | undefined {
  const paramKind = policy.spec?.paramKind as ParamKind | undefined;
  return typeof paramKind?.apiVersion === "string" && paramKind.kind !== "Secret" ? paramKind : undefined;
}

/** Keeps one object for each identity: the last. */
function distinct(objects: Resource[]): Resource[] {
  return distinctBy(objects, (object) => keyOf(refOf(object)));
}

function documentsOfKind(documents: unknown[], wanted: ObjectQuery): Resource[] {
  const matching = documents.filter(
    (document) =>
      isJsonObject(document) &&
      document.kind === wanted.kind &&
      typeof document.apiVersion === "string" &&
      groupOf(document.apiVersion) === groupOf(String(wanted.apiVersion)) &&
      typeof valueAt(document, ["metadata", "name"]) === "string",
  );
  return distinct((matching as Resource[]).toReversed()).toReversed();
}

/** Undefined when the parameters cannot be known. An empty list means that there are none, which makes some bindings deny. */
function findParams({ documents, listInCluster }: PolicySources, policy: Resource, paramRef: ParamRef): Resource[] | undefined {
  const paramKind = policy.spec?.paramKind as Policy["paramKind"];
  if (!paramKind) return [];
  const isParam = (object: Resource): boolean => matchesParamRef(object, paramKind, paramRef);
  const declared = documentsOfKind(documents, paramKind).filter(isParam);
  const { name, namespace } = paramRef;
  if (name && declared.length > 0) return declared;
  const live = readableParamKind(policy) && listInCluster?.({ apiVersion: paramKind.apiVersion, kind: paramKind.kind, namespace, name });
  if (live?.complete) return distinct([...live.objects.filter(isParam), ...declared]);
  return declared.length > 0 ? declared : undefined;
}

export function gatherAdmission(sources: PolicySources): Admission {
  const { documents, listInCluster, kinds } = sources;
  const live = (query: ObjectQuery): Resource[] => listInCluster?.(query).objects ?? [];
  const all = (query: ObjectQuery): Resource[] => distinct([...live(query), ...documentsOfKind(documents, query)]);
  const coversKinds = (rules: ResourceRule[] | undefined): boolean =>
    !kinds || Boolean(rules?.some((rule) => kinds.some((kind) => ruleCoversResource(rule, kind))));

  // Malformed policies and bindings are kept, so that the engine reports them as unchecked.
  const policies = all(policyQueries.policies).filter(({ spec }) => {
    const match = spec?.matchConstraints as Policy["matchConstraints"];
    if (!match?.resourceRules || findMalformedKey(match) || coversKinds(match.resourceRules)) return true;
    return match.resourceRules.some((rule) => kinds!.some((kind) => ruleCoversPodsOf(rule, kind)));
  });

  const bindings: Resource[] = [];
  const params: Resource[] = [];
  const unreadable: string[] = [];
  for (const binding of all(policyQueries.bindings)) {
    const policy = policies.find(({ metadata }) => metadata.name === binding.spec?.policyName);
    if (!policy) continue;
    const paramRef = binding.spec?.paramRef as Binding["paramRef"];
    const found = paramRef && !findMalformedKey(paramRef) ? findParams(sources, policy, paramRef) : [];
    if (found) bindings.push(binding);
    else unreadable.push(binding.metadata.name);
    params.push(...(found ?? []));
  }

  const { policies: addOns, hasAllConstraints } = gatherAddOns(sources, () => all(webhookQueries[0]!));
  const webhooks = webhookQueries
    .flatMap(live)
    .flatMap((configuration) => (configuration.webhooks ?? []) as { name: string; rules?: ResourceRule[] }[])
    .filter(({ name, rules }) => coversKinds(rules) && !(name === gatekeeperWebhook && hasAllConstraints))
    .map(({ name }) => name);

  const namespaces = all(policyQueries.namespaces);
  return { policies, bindings, params: distinct(params), namespaces, webhooks, unreadable, ...(addOns && { addOns }) };
}
