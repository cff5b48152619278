// The selectors and resource rules with which policies, bindings and webhooks choose the requests that they see.
import type { KindNames } from "@/lib/model/kind-schema";
import type { Resource } from "@/lib/model/resource";
import { workloadTemplates } from "./pod-templates";
import type { RequestAttributes } from "./request";

export interface Selector {
  matchLabels?: Record<string, string>;
  matchExpressions?: { key: string; operator: string; values?: string[] }[];
}

export interface ResourceRule {
  apiGroups?: string[];
  apiVersions?: string[];
  resources?: string[];
  operations?: string[];
  resourceNames?: string[];
  scope?: string;
}

export interface Match {
  resourceRules?: ResourceRule[];
  excludeResourceRules?: ResourceRule[];
  namespaceSelector?: Selector;
  objectSelector?: Selector;
  matchPolicy?: string;
}

export const namespaceNameLabel = "kubernetes.io/metadata.name";

function requirementsOf(selector: Selector | undefined): NonNullable<Selector["matchExpressions"]> {
  const labels = Object.entries(selector?.matchLabels ?? {}).map(([key, value]) => ({ key, operator: "In", values: [value] }));
  return [...labels, ...(selector?.matchExpressions ?? [])];
}

export function matchesSelector(selector: Selector | undefined, labels: Record<string, string> | undefined): boolean {
  return requirementsOf(selector).every(({ key, operator, values }) => {
    const value = labels && Object.hasOwn(labels, key) ? labels[key] : undefined;
    if (operator === "Exists" || operator === "DoesNotExist") return (value !== undefined) === (operator === "Exists");
    return (value !== undefined && Boolean(values?.includes(value))) === (operator === "In");
  });
}

const allows = (allowed: string[] | undefined, value: string): boolean => Boolean(allowed?.includes("*") || allowed?.includes(value));

export function ruleCoversResource(
  { apiGroups, resources }: ResourceRule,
  { group, plural }: Pick<KindNames, "group" | "plural">,
): boolean {
  const plurals = resources?.map((resource) => resource.replace(/\/\*$/, ""));
  return allows(apiGroups, group) && allows(plurals, plural);
}

/** Whether the rule names the pods that a workload of this kind makes. */
export function ruleCoversPodsOf(rule: ResourceRule, { group, kind }: Pick<KindNames, "group" | "kind">): boolean {
  return workloadTemplates.has(`${group}/${kind}`) && allows(rule.apiGroups, "") && Boolean(rule.resources?.includes("pods"));
}

function matchesRule(rule: ResourceRule, request: RequestAttributes, version: string): boolean {
  const { operations, apiVersions, resourceNames, scope } = rule;
  if (scope === (request.namespace ? "Cluster" : "Namespaced")) return false;
  if (resourceNames?.length && !resourceNames.includes(request.name)) return false;
  return ruleCoversResource(rule, request) && allows(apiVersions, version) && allows(operations, request.operation);
}

/** The version in which the rules see the request, if they match it at all. A match without resource rules takes every request. */
export function matchedVersion(match: Match | undefined, request: RequestAttributes): string | undefined {
  const versions = match?.matchPolicy === "Exact" ? [request.version] : [request.version, ...request.equivalentVersions];
  const find = (rules?: ResourceRule[]): string | undefined =>
    versions.find((version) => rules?.some((rule) => matchesRule(rule, request, version)));
  if (find(match?.excludeResourceRules)) return undefined;
  const objects = [request.resource, request.previous].filter((object) => object !== undefined);
  if (!objects.some(({ metadata }) => matchesSelector(match?.objectSelector, metadata.labels))) return undefined;
  return match?.resourceRules?.length ? find(match.resourceRules) : request.version;
}

/** Whether the namespace selector matches. Undefined when that depends on the labels of a namespace that is not known. */
export function matchesNamespace(match: Match | undefined, request: RequestAttributes, known: Resource | undefined): boolean | undefined {
  const isNamespace = request.group === "" && request.plural === "namespaces";
  if (!request.namespace && !isNamespace) return true;
  const namespace = isNamespace ? (request.resource ?? request.previous) : known;
  const labels = { ...namespace?.metadata.labels, [namespaceNameLabel]: request.namespace || request.name };
  const requirements = requirementsOf(match?.namespaceSelector);
  const decidable = namespace ? requirements : requirements.filter(({ key }) => key === namespaceNameLabel);
  if (!matchesSelector({ matchExpressions: decidable }, labels)) return false;
  return decidable.length === requirements.length || undefined;
}
