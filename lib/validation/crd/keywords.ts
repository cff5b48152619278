// The keywords that a CRD's schema may not use, or not in that place.
import type { FieldError } from "@/lib/model/verdict";
import { forbidden, invalid, unsupported } from "../errors";
import { childPath, toPath } from "../field-path";
import { plainEnum } from "../plain-messages";
import type { CrdError } from "./contract";
import { isResourceMeta, lineageOf, type SchemaNode } from "./schema-nodes";

const types = ["array", "boolean", "integer", "number", "object", "string"];
const preserves = "x-kubernetes-preserve-unknown-fields";

const unsupportedKeywords = {
  id: "Remove id.",
  $ref: "A CRD cannot have references. Write the schema out in its place.",
  definitions: "A CRD cannot have definitions. Write each schema out where it is used.",
  additionalItems: "Remove additionalItems, and give every item one schema in items.",
  patternProperties: "Use additionalProperties, and check the keys with a rule in x-kubernetes-validations.",
  dependencies: "Use a rule in x-kubernetes-validations, such as !has(self.a) || has(self.b).",
};

const allowedBesideStatus = new Set(
  (
    "description type format title maximum exclusiveMaximum minimum exclusiveMinimum maxLength minLength pattern maxItems minItems " +
    `uniqueItems multipleOf required items properties externalDocs example ${preserves} x-kubernetes-validations`
  ).split(" "),
);

function unsupportedErrors({ schema, at }: SchemaNode): FieldError[] {
  const errors = Object.entries(unsupportedKeywords)
    .filter(([keyword]) => schema[keyword] !== undefined)
    .map(([keyword, plain]) => forbidden(childPath(at, keyword), `${keyword} is not supported`, plain));
  if (Array.isArray(schema.items)) {
    const plain = "Must be one schema for all items. Remove the dash before it.";
    errors.push(forbidden(childPath(at, "items"), "items must be a schema object and not an array", plain));
  }
  if (schema[preserves] === false) errors.push(invalid(childPath(at, preserves), false, "must be true or undefined", "Remove this line."));
  return errors;
}

/** With any of these errors, the server cannot tell whether the schema is structural. */
export function unreadableErrors(nodes: SchemaNode[]): FieldError[] {
  const errors = nodes.flatMap(unsupportedErrors);
  const withDialect = nodes.find(({ schema }) => schema.$schema);
  if (errors.length > 0 || !withDialect) return errors;
  const error = invalid(nodes[0]!.at, "", "OpenAPIV3Schema 'schema' is not supported", "Remove $schema.");
  return [{ ...error, path: [...toPath(withDialect.at), "$schema"] }];
}

function metadataErrors(node: SchemaNode): FieldError[] {
  const { schema, at } = node;
  if (schema.default === undefined && !schema["x-kubernetes-embedded-resource"]) return [];
  const lineage = lineageOf(node);
  const depth = lineage.findLastIndex(isResourceMeta);
  if (depth < 0) return [];
  const errors: FieldError[] = [];
  const isInMap = lineage.slice(0, depth).some(({ via }) => via === "additionalProperties");
  const { name, parent } = lineage[depth]!;
  if (schema.default !== undefined && (isInMap || !parent!.parent)) {
    const where = isInMap ? "inside additionalProperties applying to object metadata" : `in top-level ${name}`;
    errors.push(forbidden(childPath(at, "default"), `must not be set ${where}`, `Remove this default. It cannot apply in ${name}.`));
  }
  if (schema["x-kubernetes-embedded-resource"]) {
    const plain = `Remove this. A resource cannot be embedded in ${name}.`;
    errors.push(forbidden(childPath(at, "x-kubernetes-embedded-resource"), "must not be used inside of resource meta", plain));
  }
  return errors;
}

export function keywordErrors(node: SchemaNode): CrdError[] {
  const { schema, at } = node;
  const { type, additionalProperties } = schema;
  const errors = metadataErrors(node);
  if (type && !types.includes(type)) {
    const plain = type === "null" ? "Name the type of its other values, and add nullable: true." : plainEnum(type, types);
    errors.push(unsupported(childPath(at, "type"), type, types, plain));
  }
  if (schema.uniqueItems) {
    const detail = "uniqueItems cannot be set to true since the runtime complexity becomes quadratic";
    errors.push(forbidden(childPath(at, "uniqueItems"), detail, "Use x-kubernetes-list-type: set instead."));
  }
  if (schema.properties && additionalProperties !== undefined && additionalProperties !== true) {
    const plain = additionalProperties
      ? "An object has either properties or additionalProperties. Remove one of them."
      : "Remove additionalProperties. Fields that are not in properties are dropped anyway.";
    errors.push(forbidden(childPath(at, "additionalProperties"), "additionalProperties and properties are mutual exclusive", plain));
  }
  return errors;
}

/** With the status subresource, the server validates the status alone, so the root may have nothing that spans its fields. */
export function rootErrors({ schema, at }: SchemaNode, hasStatus: boolean): FieldError[] {
  if (schema.nullable)
    return [forbidden(childPath(at, "nullable"), "nullable cannot be true at the root", "Remove nullable from the root.")];
  const keyword =
    hasStatus && (schema.type ?? "object") === "object" && Object.keys(schema).find((written) => !allowedBesideStatus.has(written));
  if (!keyword) return [];
  const detail = "only some fields are allowed at the root of the schema if the status subresource is enabled";
  const error = invalid(
    at,
    keyword,
    detail,
    `With the status subresource, the root cannot have ${keyword}. Move it down to spec, or use a rule.`,
  );
  return [{ ...error, path: [...error.path, keyword] }];
}
