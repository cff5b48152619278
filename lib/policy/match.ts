import type { Resource } from "@/lib/model/resource";
import type { Attributes, Binding, Match, Policy, ResourceRule, Selector } from "./types";

export const namespaceNameLabel = "kubernetes.io/metadata.name";

function requirementsOf(selector: Selector | undefined): NonNullable<Selector["matchExpressions"]> {
  const labels = Object.entries(selector?.matchLabels ?? {}).map(([key, value]) => ({ key, operator: "In", values: [value] }));
  return [...labels, ...(selector?.matchExpressions ?? [])];
}

export function selects(selector: Selector | undefined, labels: Record<string, string> | undefined): boolean {
  return requirementsOf(selector).every(({ key, operator, values }) => {
    const value = labels && Object.hasOwn(labels, key) ? labels[key] : undefined;
    if (operator === "Exists" || operator === "DoesNotExist") return (value !== undefined) === (operator === "Exists");
    return (value !== undefined && Boolean(values?.includes(value))) === (operator === "In");
  });
}

/** An object that names no namespace may be applied to any. */
export function isParam(
  { apiVersion, kind, metadata }: Resource,
  paramKind: NonNullable<Policy["paramKind"]>,
  { name, namespace, selector }: NonNullable<Binding["paramRef"]>,
): boolean {
  if (apiVersion !== paramKind.apiVersion || kind !== paramKind.kind) return false;
  if (namespace && (metadata.namespace ?? namespace) !== namespace) return false;
  return name ? metadata.name === name : selects(selector, metadata.labels);
}

const allows = (allowed: string[] | undefined, value: string): boolean => Boolean(allowed?.includes("*") || allowed?.includes(value));

export function namesResource({ apiGroups, resources }: ResourceRule, group: string, plural: string): boolean {
  return (
    allows(apiGroups, group) &&
    allows(
      resources?.map((resource) => resource.replace(/\/\*$/, "")),
      plural,
    )
  );
}

function fitsRule(rule: ResourceRule, request: Attributes, version: string): boolean {
  const { operations, apiVersions, resourceNames, scope } = rule;
  if (scope === (request.namespace ? "Cluster" : "Namespaced")) return false;
  if (resourceNames?.length && !resourceNames.includes(request.name)) return false;
  return namesResource(rule, request.group, request.plural) && allows(apiVersions, version) && allows(operations, request.operation);
}

/** The version in which the rules see the request, if they match it at all. Having no rules matches everything. */
export function matchedVersion(match: Match | undefined, request: Attributes): string | undefined {
  const versions = match?.matchPolicy === "Exact" ? [request.version] : [request.version, ...request.equivalentVersions];
  const find = (rules?: ResourceRule[]): string | undefined =>
    versions.find((version) => rules?.some((rule) => fitsRule(rule, request, version)));
  if (find(match?.excludeResourceRules)) return undefined;
  const objects = [request.resource, request.previous].filter((object) => object !== undefined);
  if (!objects.some(({ metadata }) => selects(match?.objectSelector, metadata.labels))) return undefined;
  return match?.resourceRules?.length ? find(match.resourceRules) : request.version;
}

/** Undefined when that depends on the labels of a namespace that is not known. */
export function selectsNamespace(match: Match | undefined, request: Attributes, known: Resource | undefined): boolean | undefined {
  const isNamespace = request.group === "" && request.plural === "namespaces";
  if (!request.namespace && !isNamespace) return true;
  const namespace = isNamespace ? (request.resource ?? request.previous) : known;
  const labels = { ...namespace?.metadata.labels, [namespaceNameLabel]: request.namespace || request.name };
  const requirements = requirementsOf(match?.namespaceSelector);
  const decidable = namespace ? requirements : requirements.filter(({ key }) => key === namespaceNameLabel);
  if (!selects({ matchExpressions: decidable }, labels)) return false;
  return decidable.length === requirements.length || undefined;
}
