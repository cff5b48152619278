// Picks the policies of Gatekeeper and Kyverno, and MutatingAdmissionPolicies, out of a set of documents and a cluster.
import { distinctBy } from "@/lib/model/grouped-by";
import { guessPlural } from "@/lib/model/kind-schema";
import { groupOf, isResource, keyOf, refOf, valueAt, type Resource } from "@/lib/model/resource";
import type { AddOnPolicies } from "@/lib/model/verdict";
import type { ObjectQuery, PolicySources } from "../gather";

export const groups = {
  templates: "templates.gatekeeper.sh",
  constraints: "constraints.gatekeeper.sh",
  config: "config.gatekeeper.sh",
  mutations: "mutations.gatekeeper.sh",
  kyverno: "policies.kyverno.io",
  olderKyverno: "kyverno.io",
  admission: "admissionregistration.k8s.io",
};

export const gatekeeperWebhook = "validation.gatekeeper.sh";

/** Kinds that are installed together. A cluster is asked for the others only once it has listed the first, so an absent add-on costs little. */
const families: [group: string, versions: string[], kinds: string[]][] = [
  [groups.templates, ["v1"], ["ConstraintTemplate"]],
  [groups.config, ["v1alpha1"], ["Config"]],
  [groups.mutations, ["v1"], ["Assign", "AssignMetadata", "ModifySet"]],
  [groups.mutations, ["v1alpha1"], ["AssignImage"]],
  [
    groups.kyverno,
    ["v1", "v1beta1", "v1alpha1"],
    [...["ValidatingPolicy", "MutatingPolicy", "ImageValidatingPolicy"].flatMap((kind) => [kind, `Namespaced${kind}`]), "PolicyException"],
  ],
  [groups.olderKyverno, ["v1"], ["ClusterPolicy", "Policy"]],
  [groups.admission, ["v1", "v1beta1"], ["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"]],
];

export function isAddOnPolicy(document: unknown): document is Resource {
  const apiVersion = valueAt(document, ["apiVersion"]);
  if (typeof apiVersion !== "string" || !/(gatekeeper\.sh|kyverno\.io|^admissionregistration\.k8s\.io)\//.test(apiVersion)) return false;
  if (!isResource(document)) return false;
  const group = groupOf(apiVersion);
  return group === groups.constraints || families.some(([each, , kinds]) => each === group && kinds.includes(document.kind));
}

export function inGroup({ documents }: AddOnPolicies, group: string, kind?: RegExp): Resource[] {
  return documents.filter((document) => groupOf(document.apiVersion) === group && (kind?.test(document.kind) ?? true));
}

/** The kind of the constraints that a ConstraintTemplate defines. */
export function constraintKindOf(template: unknown): string | undefined {
  const kind = valueAt(template, ["spec", "crd", "spec", "names", "kind"]);
  return typeof kind === "string" ? kind : undefined;
}

interface Listed {
  objects: Resource[];
  unlisted: string[];
  /** Whether the cluster listed its ConstraintTemplates and all their constraints. */
  hasAllConstraints: boolean;
}

export function listAddOns(listInCluster: NonNullable<PolicySources["listInCluster"]>): Listed {
  // The items of a native kind's list do not say what they are.
  const list: typeof listInCluster = (query) => {
    const { objects, complete } = listInCluster(query);
    return { objects: objects.map((object) => ({ ...object, apiVersion: query.apiVersion, kind: query.kind })), complete };
  };
  const query = (apiVersion: string, kind: string): ObjectQuery => {
    // The plural of a Gatekeeper mutator is its singular.
    return { apiVersion, kind, plural: groupOf(apiVersion) === groups.mutations ? kind.toLowerCase() : guessPlural(kind) };
  };
  const listFamily = ([group, versions, [first, ...others]]: (typeof families)[number]): Resource[] | undefined => {
    for (const version of versions) {
      const { objects, complete } = list(query(`${group}/${version}`, first!));
      if (complete || objects.length > 0)
        return [...objects, ...others.flatMap((kind) => list(query(`${group}/${version}`, kind)).objects)];
    }
    return undefined;
  };
  const templates = listFamily(families[0]!);
  const others = families.slice(1).filter(([group]) => templates || !group.endsWith("gatekeeper.sh"));
  const objects = [...(templates ?? []), ...others.flatMap((family) => listFamily(family) ?? [])];
  const unlisted: string[] = [];
  for (const kind of templates?.flatMap((template) => constraintKindOf(template) ?? []) ?? []) {
    const constraints = list({ apiVersion: `${groups.constraints}/v1beta1`, kind, plural: kind.toLowerCase() });
    objects.push(...constraints.objects);
    if (!constraints.complete) unlisted.push(kind);
  }
  return { objects, unlisted, hasAllConstraints: templates !== undefined && unlisted.length === 0 };
}

/** `policies` is absent when there are none. `webhookConfigurations` tell which requests the API server sends to Gatekeeper. */
export function gatherAddOns(
  { documents, listInCluster }: PolicySources,
  webhookConfigurations: () => Resource[],
): { policies?: AddOnPolicies; hasAllConstraints: boolean } {
  const { objects = [], unlisted = [], hasAllConstraints = false } = listInCluster ? listAddOns(listInCluster) : {};
  const all = [...objects, ...documents.filter(isAddOnPolicy).reverse()];
  if (all.length + unlisted.length === 0) return { hasAllConstraints };
  // Kustomize gives a namespace to the cluster-scoped kinds that it does not know, and the API server ignores it.
  const identityOf = (policy: Resource): string =>
    keyOf({ ...refOf(policy), ...(!/^(Namespaced\w+|Policy|PolicyException)$/.test(policy.kind) && { namespace: "" }) });
  const distinct = distinctBy(all, identityOf);
  const looksUp = distinct.some(({ spec }) => JSON.stringify(spec ?? {}).includes("resource.Get"));
  return {
    hasAllConstraints,
    policies: {
      // The status changes with every audit, and would make the policies seem new each time.
      documents: distinct.map(({ apiVersion, kind, metadata: { name, namespace }, spec }) => ({
        apiVersion,
        kind,
        metadata: { name, namespace },
        spec,
      })),
      declared: looksUp ? documents.filter((each): each is Resource => isResource(each) && each.kind !== "Secret") : [],
      unlisted,
      gatekeeperWebhook: webhookConfigurations()
        .flatMap(({ webhooks }) => (Array.isArray(webhooks) ? webhooks : []))
        .find((webhook) => valueAt(webhook, ["name"]) === gatekeeperWebhook),
    },
  };
}
