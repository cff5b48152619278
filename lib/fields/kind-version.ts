// One version of any kind, with the tree of schemas that a CRD would give it.
import type { CrdVersion, Schema } from "@/lib/model/crd";
import type { KindSchema, OpenApiKindSchema } from "@/lib/model/kind-schema";
import { referenceOf, requiredIn, type OpenApiSchema } from "@/lib/model/openapi";

const anyObject: Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };

/** The rest of a template's metadata is the server's to fill in. */
const settableMetadata = ["name", "labels", "annotations"];

/** Go gives every field its zero value as a default, which says nothing. */
function isZero(value: unknown): boolean {
  return !value || (typeof value === "object" && Object.keys(value).length === 0);
}

function inlined({ definitions, definitionName }: OpenApiKindSchema["openApi"]): Schema {
  function inline(node: OpenApiSchema, within: string[]): Schema {
    const name = referenceOf(node);
    // Kubernetes says this of a running pod's fields, and reuses the text for a template's, where it is not true.
    const description = (node.description ?? definitions[name ?? ""]?.description)?.replace(
      definitionName.endsWith(".Pod") ? "" : " Cannot be updated.",
      "",
    );
    if (name && within.includes(name)) return { ...anyObject, description };
    const {
      $ref,
      allOf,
      oneOf,
      properties,
      items,
      additionalProperties,
      default: fallback,
      ...own
    } = { ...definitions[name ?? ""], ...node };
    const child = (schema: OpenApiSchema): Schema => inline(schema, name ? [...within, name] : within);
    const kept = Object.entries(properties ?? {}).filter(([key]) => !name?.endsWith(".ObjectMeta") || settableMetadata.includes(key));
    return {
      ...own,
      description,
      required: requiredIn(own, name),
      "x-kubernetes-list-map-keys": own["x-kubernetes-list-map-keys"] ?? own["x-kubernetes-patch-merge-key"]?.split(","),
      ...(!isZero(fallback) && { default: fallback }),
      // A quantity and a port are text or a number.
      ...(oneOf && !own.type && { "x-kubernetes-int-or-string": true }),
      ...(own.type === "object" && !properties && !additionalProperties && anyObject),
      ...(properties && { properties: Object.fromEntries(kept.map(([key, field]) => [key, child(field)])) }),
      ...(items && { items: child(items) }),
      additionalProperties: typeof additionalProperties === "object" ? child(additionalProperties) : additionalProperties,
    };
  }
  const { metadata, ...properties } = definitions[definitionName]?.properties ?? {};
  return inline({ ...definitions[definitionName], properties }, [definitionName]);
}

const inlinedSchemas = new WeakMap<object, Schema>();

export function versionOfKind({ crd, openApi }: KindSchema, name: string): CrdVersion | undefined {
  if (crd) return crd.spec.versions.find((version) => version.name === name);
  if (openApi && !inlinedSchemas.has(openApi)) inlinedSchemas.set(openApi, inlined(openApi));
  return { name, served: true, storage: true, schema: { openAPIV3Schema: openApi ? inlinedSchemas.get(openApi) : anyObject } };
}

export function schemaOfKind(kind: KindSchema, version: string): Schema {
  return versionOfKind(kind, version)?.schema?.openAPIV3Schema ?? {};
}
