import type { KindNames } from "@/lib/model/kind-schema";
import type { Resource } from "@/lib/model/resource";
import type { Admission, Findings } from "@/lib/model/verdict";

export interface AdmissionRequest {
  /** Absent for a deletion. */
  resource?: Resource;
  /** Absent for a creation. */
  previous?: Resource;
  /** The kind's plural name, which is what policies match. */
  plural: string;
  /** By default, a resource is namespaced if it names a namespace. A namespaced resource that names none goes to `default`. */
  namespaced?: boolean;
  /** The versions in which the kind is served. A policy that names one of them also sees requests in the others. */
  versions?: string[];
  /** The objects lack the defaults that the API server would add, so a rule that fails on an absent field is unchecked. */
  lacksDefaults?: boolean;
}

/** Answers for one request with denials (`errors`), warnings, and what could not be decided. */
export type Admit = (request: AdmissionRequest) => Findings;

export type PolicyResult = ReturnType<Admit>;

/**
 * Prepares the policies of one sort, such as ValidatingAdmissionPolicies, out of all that was gathered. When `kind` is given, every request
 * will be for that kind, so the engine can skip the policies that cannot match it. An engine loads its evaluator only when it needs it.
 */
export type PolicyEngine = (admission: Admission, kind?: KindNames) => Promise<Admit>;
