export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}
/** Keys and list indexes from the root of a resource. */
export type Path = (string | number)[];
export interface Metadata {
  name: string;
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  uid?: string;
  generation?: number;
  resourceVersion?: string;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  finalizers?: string[];
  ownerReferences?: {
    apiVersion: string;
    kind: string;
    name: string;
    uid: string;
    controller?: boolean;
    blockOwnerDeletion?: boolean;
  }[];
}
export interface Resource<Spec = JsonObject, Status = JsonObject> {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  spec?: Spec;
  status?: Status;
  [field: string]: unknown;
}
export interface CelRule {
  rule: string;
  message?: string;
  messageExpression?: string;
  reason?: string;
  fieldPath?: string;
  optionalOldSelf?: boolean;
}
/** A node of a CRD's `openAPIV3Schema`. */
export interface Schema {
  type?: string;
  title?: string;
  description?: string;
  format?: string;
  default?: Json;
  example?: Json;
  enum?: Json[];
  nullable?: boolean;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: boolean;
  exclusiveMaximum?: boolean;
  multipleOf?: number;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
  items?: Schema;
  minItems?: number;
  maxItems?: number;
  uniqueItems?: boolean;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  minProperties?: number;
  maxProperties?: number;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  not?: Schema;
  "x-kubernetes-int-or-string"?: boolean;
  "x-kubernetes-preserve-unknown-fields"?: boolean;
  "x-kubernetes-embedded-resource"?: boolean;
  "x-kubernetes-list-type"?: string;
  "x-kubernetes-list-map-keys"?: string[];
  "x-kubernetes-map-type"?: string;
  "x-kubernetes-validations"?: CelRule[];
}
export interface PrinterColumn {
  name: string;
  type: string;
  jsonPath: string;
  description?: string;
  priority?: number;
}
export interface CrdVersion {
  name: string;
  served: boolean;
  storage: boolean;
  deprecated?: boolean;
  deprecationWarning?: string;
  schema?: {
    openAPIV3Schema?: Schema;
  };
  subresources?: {
    status?: object;
    scale?: {
      specReplicasPath: string;
      statusReplicasPath: string;
      labelSelectorPath?: string;
    };
  };
  additionalPrinterColumns?: PrinterColumn[];
}
export interface Crd {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
  };
  spec: {
    group: string;
    scope: string;
    conversion?: {
      strategy: string;
    };
    names: {
      kind: string;
      plural: string;
      singular?: string;
      shortNames?: string[];
    };
    versions: CrdVersion[];
  };
}
/** `field`, `reason` and `message` are the API server's own words; the rest is for people. */
export interface FieldError {
  field: string;
  reason: string;
  message: string;
  /** Where in the resource to show it. Empty for the resource as a whole. */
  path: Path;
  /** One plain sentence. */
  plain: string;
}
/** A rule that could not be evaluated here, and why. */
export interface Unchecked {
  field: string;
  rule: string;
  why: string;
}
export interface Verdict {
  errors: FieldError[];
  /** What the API server would accept but remark on. */
  warnings: FieldError[];
  unchecked: Unchecked[];
  /** The resource as the API server would store it. */
  object: Resource;
}
/** `previous` is the existing object for an update, and undefined on create. */
export type Validate = (resource: unknown, previous?: unknown) => Verdict;
/** What admission needs beside the resource itself. Plain JSON, so the browser can be handed it. */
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
}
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
}
export type Admit = (request: AdmissionRequest) => Pick<Verdict, "errors" | "warnings" | "unchecked">;
/** The server lists this among the errors, but it names nothing to fix and never comes alone, so a form can leave it out. */
export declare function isRulesSkippedNotice(error: Pick<FieldError, "message">): boolean;
/** The API server's verdict on resources of this CRD, in whichever served version they name. */
export declare function compile(crd: Crd): Promise<Validate>;
/** The schema's verdict and then, as in the server, the policies' on a resource that the schema accepts. */
export declare function compileWithAdmission(crd: Crd, admission: Admission): Promise<Validate>;
/** The policies alone, for deletions and for kinds that have no CRD. */
export declare function compileAdmission(admission: Admission): Promise<Admit>;

export {};
