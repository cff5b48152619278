import type { Schema } from "./crd";

/** A node of the API server's OpenAPI v3, which unlike a CRD's schema refers to named definitions. */
export interface OpenApiSchema extends Schema {
  $ref?: string;
  properties?: Record<string, OpenApiSchema>;
  additionalProperties?: OpenApiSchema | boolean;
  items?: OpenApiSchema;
  allOf?: OpenApiSchema[];
  "x-kubernetes-group-version-kind"?: { group: string; version: string; kind: string }[];
  /** The field by which a strategic merge patch tells the items of a list apart. */
  "x-kubernetes-patch-merge-key"?: string;
  "x-kubernetes-patch-strategy"?: string;
  /** Slipway adds this from the OpenAPI paths, which are not saved, because policies match on it. */
  "x-slipway-resource"?: { plural: string; namespaced: boolean };
}

/** The `components.schemas` of one group and version. */
export type OpenApiDefinitions = Record<string, OpenApiSchema>;

/** A reference with a description or default of its own comes wrapped in `allOf`. */
export function referenceOf(schema: OpenApiSchema): string | undefined {
  return (schema.$ref ?? schema.allOf?.[0]?.$ref)?.split("/").at(-1);
}

/** The named definitions, and all that they refer to. */
export function definitionsUsedBy(names: string[], definitionNamed: (name: string) => OpenApiSchema | undefined): OpenApiDefinitions {
  const used: OpenApiDefinitions = {};
  function add(name: string): void {
    if (name in used) return;
    visit((used[name] = definitionNamed(name) ?? {}));
  }
  function visit(schema: OpenApiSchema): void {
    const reference = referenceOf(schema);
    if (reference) return add(reference);
    for (const key in schema.properties) visit(schema.properties[key]!);
    if (schema.items) visit(schema.items);
    if (typeof schema.additionalProperties === "object") visit(schema.additionalProperties);
  }
  names.forEach(add);
  return used;
}

/** Maps each kind to the name of its definition. Lists and shared types, such as DeleteOptions, are left out, since nobody applies them. */
export function definitionNamesByKind(definitions: OpenApiDefinitions, apiVersion: string): Map<string, string> {
  const kinds = new Map<string, string>();
  for (const [name, schema] of Object.entries(definitions)) {
    if (!referenceOf(schema.properties?.metadata ?? {})?.endsWith(".ObjectMeta")) continue;
    for (const { group, version, kind } of schema["x-kubernetes-group-version-kind"] ?? []) {
      if ([group, version].filter(Boolean).join("/") === apiVersion) kinds.set(kind, name);
    }
  }
  return kinds;
}

export interface OpenApiDocument {
  paths?: Record<string, { post?: { "x-kubernetes-group-version-kind"?: { kind: string } } }>;
  components?: { schemas?: OpenApiDefinitions };
}

export function definitionsIn({ paths = {}, components }: OpenApiDocument, apiVersion: string): OpenApiDefinitions {
  const definitions = { ...components?.schemas };
  const kinds = definitionNamesByKind(definitions, apiVersion);
  for (const [path, { post }] of Object.entries(paths)) {
    const name = kinds.get(post?.["x-kubernetes-group-version-kind"]?.kind ?? "");
    if (!name || path.includes("{name}")) continue;
    definitions[name] = {
      ...definitions[name],
      "x-slipway-resource": { plural: path.split("/").at(-1)!, namespaced: path.includes("{namespace}") },
    };
  }
  return definitions;
}

/** OpenAPI marks these fields as required, but the API server accepts a resource without them. */
const optionalInPractice = new Set([
  "RoleRef.apiGroup",
  "PriorityClass.value",
  "NetworkPolicySpec.podSelector",
  "StatefulSetSpec.serviceName",
  "GRPCAction.service",
  "HTTPHeader.value",
]);

export function requiredIn({ required = [] }: OpenApiSchema, definitionName = ""): string[] {
  const type = definitionName.split(".").at(-1)!;
  // Generated manifests carry an empty status, which the server ignores.
  return type.endsWith("Status") ? [] : required.filter((field) => !optionalInPractice.has(`${type}.${field}`));
}
