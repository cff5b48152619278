// A Crossplane CompositeResourceDefinition, as the CRDs that Crossplane makes of it.
import { isCrd, type Crd, type CrdVersion, type Schema } from "./crd";
import { isJsonObject } from "./resource";

interface Xrd {
  apiVersion: string;
  kind: string;
  spec: Pick<Crd["spec"], "group" | "names" | "conversion"> & {
    scope?: string;
    claimNames?: Crd["spec"]["names"];
    versions: (Omit<CrdVersion, "storage"> & { referenceable?: boolean })[];
  };
}

export const xrdKind = "CompositeResourceDefinition";

/** Crossplane copies a resource's name into a label. */
const longestName = 63;

const text: Schema = { type: "string" };
const anyObject: Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

function reference(required: string[], optional: string[] = []): Schema {
  return { type: "object", required, properties: Object.fromEntries([...required, ...optional].map((key) => [key, text])) };
}

const selector: Schema = {
  type: "object",
  required: ["matchLabels"],
  properties: { matchLabels: { type: "object", additionalProperties: text } },
};

const choiceOfComposition: Record<string, Schema> = {
  compositionRef: reference(["name"]),
  compositionSelector: selector,
  compositionRevisionRef: reference(["name"]),
  compositionRevisionSelector: selector,
  compositionUpdatePolicy: { ...text, enum: ["Automatic", "Manual"] },
};

// Crossplane 2 dropped `publishConnectionDetailsTo` and `environmentConfigRefs`, but an XRD does not say which release reads it.
const claimFields: Record<string, Schema> = {
  ...choiceOfComposition,
  compositeDeletePolicy: { ...text, enum: ["Background", "Foreground"] },
  resourceRef: reference(["apiVersion", "kind", "name"]),
  writeConnectionSecretToRef: reference(["name"]),
  publishConnectionDetailsTo: anyObject,
};

function compositeFields(scope: string): Record<string, Schema> {
  const items = reference(["apiVersion", "kind"], scope === "Namespaced" ? ["name"] : ["name", "namespace"]);
  const properties = { ...choiceOfComposition, resourceRefs: { type: "array", items } };
  if (scope !== "LegacyCluster") return { crossplane: { type: "object", description: "Which composition Crossplane uses.", properties } };
  return {
    ...properties,
    claimRef: reference(["apiVersion", "kind", "namespace", "name"]),
    writeConnectionSecretToRef: reference(["name", "namespace"]),
    publishConnectionDetailsTo: anyObject,
    environmentConfigRefs: { type: "array", items: anyObject },
  };
}

/** Crossplane keeps only these parts of the schema that was written, so a rule anywhere else is not in force. */
function schemaWith(ownFields: Record<string, Schema>, written: Schema = {}): Schema {
  const { metadata, spec = {} } = written.properties ?? {};
  const maxLength = Math.min(metadata?.properties?.name?.maxLength ?? longestName, longestName);
  return {
    type: "object",
    description: written.description,
    required: ["spec"],
    "x-kubernetes-validations": written["x-kubernetes-validations"],
    properties: {
      apiVersion: text,
      kind: text,
      metadata: { type: "object", properties: { name: { ...text, maxLength } } },
      spec: {
        type: "object",
        description: spec.description,
        required: spec.required,
        oneOf: spec.oneOf,
        "x-kubernetes-preserve-unknown-fields": spec["x-kubernetes-preserve-unknown-fields"],
        "x-kubernetes-validations": spec["x-kubernetes-validations"],
        properties: { ...spec.properties, ...ownFields },
      },
      status: { ...anyObject, properties: written.properties?.status?.properties },
    },
  };
}

function crdOf({ spec }: Xrd, names: Crd["spec"]["names"], scope: string, ownFields: Record<string, Schema>): Crd {
  const versions = spec.versions.map(({ referenceable, schema, ...version }) => ({
    ...version,
    storage: referenceable === true,
    subresources: { ...version.subresources, status: {} },
    schema: { openAPIV3Schema: schemaWith(ownFields, schema?.openAPIV3Schema ?? undefined) },
  }));
  const crd = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${names.plural}.${spec.group}` },
    spec: { group: spec.group, scope, names, conversion: spec.conversion, versions },
  };
  // This drops the members that are undefined, as if the CRD had been read from a file.
  return JSON.parse(JSON.stringify(crd)) as Crd;
}

function isXrd(document: unknown): document is Xrd {
  const { apiVersion, kind, spec } = (document ?? {}) as Partial<Xrd>;
  return (
    kind === xrdKind &&
    String(apiVersion).startsWith("apiextensions.crossplane.io/") &&
    Boolean(spec?.group && spec.names?.kind) &&
    Array.isArray(spec?.versions) &&
    spec.versions.every(isJsonObject)
  );
}

function crdsOfXrd(xrd: Xrd): Crd[] {
  const { names, claimNames, scope = xrd.apiVersion.endsWith("/v2") ? "Namespaced" : "LegacyCluster" } = xrd.spec;
  const composite = crdOf(xrd, names, scope === "Namespaced" ? scope : "Cluster", compositeFields(scope));
  return claimNames?.kind && scope === "LegacyCluster" ? [composite, crdOf(xrd, claimNames, "Namespaced", claimFields)] : [composite];
}

const converted = new WeakMap<Xrd, Crd[]>();

/** A CRD itself, an XRD's composite and claim, or nothing for any other document. The same document gives the same objects. */
export function crdsDefinedBy(document: unknown): Crd[] {
  if (!isXrd(document)) return isCrd(document) ? [document] : [];
  if (!converted.has(document)) converted.set(document, crdsOfXrd(document));
  return converted.get(document)!;
}
