// The Go types into which the API server decodes a CRD. OpenAPI cannot say what `items` and `additionalProperties` hold.

/** A pointer keeps its zero value, so `maxItems: 0` is not the same as no `maxItems`. */
export type GoType =
  | "any"
  | `${"*" | ""}${"string" | "boolean" | "integer" | "number"}`
  | "bytes"
  | "schema"
  | "schema or list"
  | "schema or boolean"
  | { list: GoType }
  | { map: GoType }
  | { fields: Record<string, GoType> };

function alike(names: string, type: GoType): Record<string, GoType> {
  return Object.fromEntries(names.split(" ").map((name) => [name, type]));
}

const texts: GoType = { list: "string" };
const rule = { ...alike("rule message messageExpression fieldPath", "string"), reason: "*string", optionalOldSelf: "*boolean" } as const;

export const schemaFields: Record<string, GoType> = {
  ...alike("type description title format pattern id $schema", "string"),
  ...alike("$ref x-kubernetes-list-type x-kubernetes-map-type", "*string"),
  ...alike("default example", "any"),
  ...alike("maximum minimum multipleOf", "*number"),
  ...alike("maxLength minLength maxItems minItems maxProperties minProperties", "*integer"),
  ...alike("exclusiveMaximum exclusiveMinimum uniqueItems nullable x-kubernetes-embedded-resource x-kubernetes-int-or-string", "boolean"),
  ...alike("required x-kubernetes-list-map-keys", texts),
  ...alike("allOf anyOf oneOf", { list: "schema" }),
  ...alike("properties patternProperties definitions", { map: "schema" }),
  ...alike("additionalProperties additionalItems", "schema or boolean"),
  enum: { list: "any" },
  items: "schema or list",
  not: "schema",
  dependencies: { map: "any" },
  externalDocs: { fields: alike("description url", "string") },
  "x-kubernetes-preserve-unknown-fields": "*boolean",
  "x-kubernetes-validations": { list: { fields: rule } },
};

const names: GoType = { fields: { ...alike("plural singular kind listKind", "string"), shortNames: texts, categories: texts } };

const version: GoType = {
  fields: {
    name: "string",
    ...alike("served storage deprecated", "boolean"),
    deprecationWarning: "*string",
    schema: { fields: { openAPIV3Schema: "schema" } },
    subresources: {
      fields: { status: { fields: {} }, scale: { fields: alike("specReplicasPath statusReplicasPath labelSelectorPath", "string") } },
    },
    additionalPrinterColumns: { list: { fields: { ...alike("name type format description jsonPath", "string"), priority: "integer" } } },
    selectableFields: { list: { fields: { jsonPath: "string" } } },
  },
};

const service: GoType = { fields: { ...alike("namespace name path", "string"), port: "*integer" } };
const clientConfig: GoType = { fields: { url: "*string", caBundle: "bytes", service } };
const conversion: GoType = { fields: { strategy: "string", webhook: { fields: { clientConfig, conversionReviewVersions: texts } } } };
const condition: GoType = {
  fields: { ...alike("type status lastTransitionTime reason message", "string"), observedGeneration: "integer" },
};

export const crdType: GoType = {
  fields: {
    ...alike("apiVersion kind", "string"),
    metadata: "any",
    spec: {
      fields: { ...alike("group scope", "string"), names, versions: { list: version }, conversion, preserveUnknownFields: "boolean" },
    },
    status: { fields: { acceptedNames: names, conditions: { list: condition }, storedVersions: texts, observedGeneration: "integer" } },
  },
};
