// Which requests reach Gatekeeper, and which of those a constraint or a mutator matches.
import { z } from "zod";
import type { AddOnPolicies } from "@/lib/model/verdict";
import { matchedVersion, matchesNamespace, matchesSelector } from "../../match";
import type { RequestAttributes } from "../../request";
import type { Subject } from "../contract";
import { groups, inGroup } from "../gather";
import { readShape, resourceRulesShape, selectorShape, texts } from "../shapes";
import { matchesWildcard } from "../wildcard";

export const gatekeeperMatchShape = z.object({
  kinds: z.array(z.object({ apiGroups: texts.optional(), kinds: texts.optional() })).optional(),
  scope: z.string().optional(),
  namespaces: texts.optional(),
  excludedNamespaces: texts.optional(),
  labelSelector: selectorShape.optional(),
  namespaceSelector: selectorShape.optional(),
  name: z.string().optional(),
  source: z.string().optional(),
});

export type GatekeeperMatch = z.infer<typeof gatekeeperMatchShape>;

const configShape = z.object({ match: z.array(z.object({ excludedNamespaces: texts.default([]), processes: texts.default([]) })) });
const webhookShape = z.object({
  rules: resourceRulesShape,
  namespaceSelector: selectorShape.optional(),
  objectSelector: selectorShape.optional(),
  matchPolicy: z.string().optional(),
});

/** Gatekeeper as it is installed by default, which is not asked about deletions. */
const defaultWebhook: z.infer<typeof webhookShape> = {
  rules: [{ apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: ["CREATE", "UPDATE"] }],
  namespaceSelector: {
    matchExpressions: [
      { key: "admission.gatekeeper.sh/ignore", operator: "DoesNotExist" },
      { key: "kubernetes.io/metadata.name", operator: "NotIn", values: ["gatekeeper-system"] },
    ],
  },
};

/** A Namespace counts as being in itself. */
function namespaceNameOf({ group, kind, name, namespace }: RequestAttributes): string {
  return group === "" && kind === "Namespace" ? name : namespace;
}

/** An exemption by label is the exception, so a namespace whose labels are not known counts as not exempt. */
export function compileReach(policies: AddOnPolicies): (subject: Subject) => boolean {
  const { rules, ...selectors } = readShape(webhookShape, policies.gatekeeperWebhook, []).value ?? defaultWebhook;
  const webhook = { ...selectors, resourceRules: rules };
  const exempt = inGroup(policies, groups.config)
    .flatMap(({ spec }) => readShape(configShape, spec, []).value?.match ?? [])
    .filter(({ processes }) => processes.includes("*") || processes.includes("webhook"))
    .flatMap(({ excludedNamespaces }) => excludedNamespaces);
  return ({ request, namespace }) => {
    const name = namespaceNameOf(request);
    if (name && exempt.some((pattern) => matchesWildcard(pattern, name))) return false;
    return matchedVersion(webhook, request) !== undefined && matchesNamespace(webhook, request, namespace) !== false;
  };
}

const allows = (allowed: string[] | undefined, value: string): boolean =>
  !allowed?.length || allowed.includes("*") || allowed.includes(value);

/** Undefined when that depends on the labels of a namespace that is not known. */
export function matchesGatekeeper(match: GatekeeperMatch, { request, namespace, workload }: Subject): boolean | undefined {
  const { kinds, scope, namespaces, excludedNamespaces, labelSelector, name, source } = match;
  if (kinds?.length && !kinds.some((each) => allows(each.kinds, request.kind) && allows(each.apiGroups, request.group))) return false;
  if (scope === (request.namespace ? "Cluster" : "Namespaced") || (source === "Generated" && !workload)) return false;
  if (name && !matchesWildcard(name, request.name ?? "")) return false;
  const namespaceName = namespaceNameOf(request);
  const lists = (patterns: string[]): boolean => patterns.some((pattern) => matchesWildcard(pattern, namespaceName));
  if (namespaceName && ((namespaces?.length && !lists(namespaces)) || lists(excludedNamespaces ?? []))) return false;
  if (![request.resource, request.previous].some((object) => object && matchesSelector(labelSelector, object.metadata.labels)))
    return false;
  return matchesNamespace(match, request, namespace);
}
