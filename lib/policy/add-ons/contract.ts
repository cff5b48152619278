// Gatekeeper and Kyverno are add-ons, which the API server asks after its own checks. Their engines run on the server and in the CLI, and
// never in the browser, because Rego needs a program.
import type { Json, Path, Resource } from "@/lib/model/resource";
import type { AddOnPolicies } from "@/lib/model/verdict";
import type { RequestAttributes } from "../request";

/** One object for the policies to see. */
export interface Subject {
  request: RequestAttributes;
  /** The request's namespace, if it is known. */
  namespace?: Resource;
  /** For a pod that a controller would create, the request for its workload. */
  workload?: RequestAttributes;
}

export type Outcome = { kind: "violated"; text: string; path: Path } | { kind: "undecided"; why: string };

/** The Rego of one ConstraintTemplate. */
export interface RegoProgram {
  rego: string;
  libs: string[];
  version: "v0" | "v1";
}

export interface RegoQuery {
  program: RegoProgram;
  review: object;
  parameters: Json;
}

/** The messages of the violations, or why they are not known. */
export type RegoAnswer = { messages: string[]; why?: undefined } | { why: string };

/** Answers each query, in order. */
export type EvaluateRego = (queries: RegoQuery[]) => Promise<RegoAnswer[]>;

export interface PolicyFacts {
  /** What sort of policy it is, such as `Gatekeeper constraint`. */
  title: string;
  name: string;
  /** An audit records a violation, and admits the resource. */
  action: "deny" | "warn" | "audit";
  /** The text of its rules, which tells what fields it reads. */
  source: string;
  /** What the add-on writes before a rule's message. */
  prefix: string;
}

/** What one policy says of one subject. Rego is left as a query, so that all of a run's queries can be answered at once. */
export interface Check {
  policy: PolicyFacts;
  /** Why the policy may not apply. A violation then proves nothing. */
  doubt?: string;
  outcomes: Outcome[] | RegoQuery;
}

/** Prepares one add-on's policies. The result gives a check for each policy that matches a subject. */
export type AddOnEngine = (policies: AddOnPolicies) => Promise<(subject: Subject) => Check[]>;

/** The check of a policy that can only be named. */
export function undecidedCheck(title: string, name: string, why: string): Check {
  return { policy: { title, name, action: "deny", source: "", prefix: "" }, outcomes: [{ kind: "undecided", why }] };
}
