// The parts of a ValidatingAdmissionPolicy and its binding that Slipway reads.
import { isJsonObject, type Resource } from "@/lib/model/resource";
import { matchesSelector, type Match, type Selector } from "../match";

export interface ParamKind {
  apiVersion: string;
  kind: string;
}

export interface ParamRef {
  name?: string;
  namespace?: string;
  selector?: Selector;
  parameterNotFoundAction?: string;
}

export interface Binding {
  name: string;
  policyName: string;
  validationActions?: string[];
  matchResources?: Match;
  paramRef?: ParamRef;
}

export interface Policy {
  name: string;
  bindings: Binding[];
  matchConstraints?: Match;
  failurePolicy?: string;
  paramKind?: ParamKind;
  matchConditions?: { name: string; expression: string }[];
  variables?: { name: string; expression: string }[];
  validations?: { expression: string; message?: string; messageExpression?: string; reason?: string }[];
  auditAnnotations?: unknown[];
}

/** An object in Git that names no namespace may be applied to any, so it matches them all. */
export function matchesParamRef(
  { apiVersion, kind, metadata }: Resource,
  paramKind: ParamKind,
  { name, namespace, selector }: ParamRef,
): boolean {
  if (apiVersion !== paramKind.apiVersion || kind !== paramKind.kind) return false;
  if (namespace && (metadata.namespace ?? namespace) !== namespace) return false;
  return name ? metadata.name === name : matchesSelector(selector, metadata.labels);
}

/** A misspelt key leaves a required one absent, and the policy would then match or deny nothing. */
export function findMissingKey(policy: Policy): string | undefined {
  if (!policy.matchConstraints?.resourceRules?.length) return "matchConstraints.resourceRules";
  if (!policy.validations?.length && !policy.auditAnnotations) return "validations";
  return policy.bindings.every(({ validationActions }) => validationActions?.length) ? undefined : "validationActions";
}

const expressionLists = ["validations", "variables", "matchConditions"];
const otherLists =
  /^(resourceRules|excludeResourceRules|apiGroups|apiVersions|resources|operations|resourceNames|matchExpressions|values|validationActions)$/;

/** Finds the first key whose value has the wrong shape. A policy from Git can have one, because no API server has checked it. */
export function findMalformedKey(part: unknown): string | undefined {
  for (const [key, value] of typeof part === "object" ? Object.entries(part ?? {}) : []) {
    if (value === null || value === undefined || key === "matchLabels") continue;
    const hasExpressions = expressionLists.includes(key);
    const isValidItem = (item: unknown): boolean =>
      hasExpressions ? isJsonObject(item) && typeof item.expression === "string" : item !== null;
    if ((hasExpressions || otherLists.test(key)) && !(Array.isArray(value) && value.every(isValidItem))) return key;
    const nested = key.startsWith("message") && typeof value !== "string" ? key : findMalformedKey(value);
    if (nested) return nested;
  }
  return undefined;
}
