import type { Resource } from "@/lib/model/resource";
import type { Verdict } from "@/lib/model/verdict";

export interface AdmissionRequest {
  /** Absent for a deletion. */
  resource?: Resource;
  /** Absent for a creation. */
  previous?: Resource;
  /** The kind's plural name, as policies match it. */
  plural: string;
  /** By default, whether the resource names a namespace. If it should and does not, it goes to `default`. */
  namespaced?: boolean;
  /** The versions in which the kind is served. A policy that names one of them also sees requests in the others. */
  versions?: string[];
  /** The objects lack the defaults that the API server would add, so a rule that fails on an absent field is unchecked. */
  lacksDefaults?: boolean;
}

export type Admit = (request: AdmissionRequest) => Pick<Verdict, "errors" | "warnings" | "unchecked">;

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

export interface Validation {
  expression: string;
  message?: string;
  messageExpression?: string;
  reason?: string;
}

export interface Binding {
  name: string;
  policyName: string;
  validationActions?: string[];
  matchResources?: Match;
  paramRef?: { name?: string; namespace?: string; selector?: Selector; parameterNotFoundAction?: string };
}

export interface Policy {
  name: string;
  bindings: Binding[];
  matchConstraints?: Match;
  failurePolicy?: string;
  paramKind?: { apiVersion: string; kind: string };
  matchConditions?: { name: string; expression: string }[];
  variables?: { name: string; expression: string }[];
  validations?: Validation[];
}

/** What a request is about. */
export interface Attributes {
  operation: "CREATE" | "UPDATE" | "DELETE";
  group: string;
  version: string;
  /** Other versions in which the same resource is served. */
  equivalentVersions: string[];
  kind: string;
  plural: string;
  name: string;
  /** Empty for a cluster-scoped resource. */
  namespace: string;
  resource?: Resource;
  previous?: Resource;
  lacksDefaults?: boolean;
}
