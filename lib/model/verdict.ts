import type { Json, Path, Resource } from "./resource";

/** `field`, `reason` and `message` are the API server's own words. Slipway adds the other members. */
export interface FieldError {
  field: string;
  reason: string;
  message: string;
  /** Where in the resource to show it. Empty for the resource as a whole. */
  path: Path;
  /** One plain sentence for people. */
  plain: string;
  /** Tells apart two errors with one `reason`: a schema's `pattern`, and Kubernetes' rule that a name is a DNS subdomain. */
  code?: "pattern" | "subdomain";
  /** For a value of the wrong type, the schema's type. `integer,string` stands for either. */
  expectedType?: string;
  /** For an error from a CRD's CEL rule, the rule's expression. */
  rule?: string;
  /** For a value that breaks a pattern which `plain` cannot put into words, the pattern. */
  pattern?: string;
  /** Marks the warning on an unchanged value that the schema now forbids. `slipway/validation` gives the server's warnings only. */
  ratcheted?: true;
}

/** A rule that could not be evaluated here, and why. */
export interface Unchecked {
  field: string;
  rule: string;
  why: string;
}

export interface Verdict {
  errors: FieldError[];
  /** What the API server would accept with a warning. */
  warnings: FieldError[];
  unchecked: Unchecked[];
  /** The resource as the API server would store it. */
  object: Resource;
}

/** What a set of rules says, with or without a schema. */
export type Findings = Pick<Verdict, "errors" | "warnings" | "unchecked">;

export const noFindings = (): Findings => ({ errors: [], warnings: [], unchecked: [] });

/** What the API server calls the resource as a whole, where it names a field. */
export const wholeResource = "<nil>";

export const isField = (field: string | undefined): boolean => Boolean(field) && field !== wholeResource;

export function describeError({ field, plain }: FieldError): string {
  return isField(field) ? `${field}: ${plain}` : plain;
}

/** `previous` is the existing object for an update, and undefined on create. */
export type Validate = (resource: unknown, previous?: unknown) => Verdict;

/** The admission policies, and everything that they read beside the resource. It is plain JSON, so it can be sent to the browser. */
export interface Admission {
  policies: Resource[];
  bindings: Resource[];
  /** Objects that bindings name as parameters. */
  params: Resource[];
  /** The Namespace objects that are known, for selectors and `namespaceObject`. */
  namespaces: Resource[];
  /** Names of the admission webhooks that may see the resource. They are reported as unchecked. */
  webhooks: string[];
  /** Names of the bindings left out because their parameters cannot be read. They are reported as unchecked. */
  unreadable?: string[];
  /** Where a CRD or policy in Git cannot be read, as `file:line`. They are reported as unchecked. */
  unreadableFiles?: string[];
  /** Only the server and the CLI evaluate these, so they are not sent to the browser. */
  addOns?: AddOnPolicies;
}

/** The policies of Gatekeeper and Kyverno, and MutatingAdmissionPolicies. */
export interface AddOnPolicies {
  /** The policies, with their templates, bindings, exceptions and settings. */
  documents: Resource[];
  /** The objects that a Kyverno policy can look up by name. */
  declared: Resource[];
  /** The kinds of constraint that the cluster has, and has not listed. */
  unlisted: string[];
  /** Gatekeeper's entry in its ValidatingWebhookConfiguration, which says what requests it is sent. */
  gatekeeperWebhook?: Json;
}
