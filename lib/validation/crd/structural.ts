// A structural schema gives every field a type, and declares nothing inside allOf, anyOf, oneOf or not.
import { deepEqual } from "fast-equals";
import { regexes } from "@/lib/cel/check";
import type { Schema } from "@/lib/model/crd";
import type { FieldError } from "@/lib/model/verdict";
import { forbidden, invalid, required } from "../errors";
import { childPath, formatField, toPath, type FieldPath } from "../field-path";
import { propertySchema } from "../schema-tree";
import { isCombination, isResource, lineageOf, propertyPath, type SchemaNode } from "./schema-nodes";

const [preserves, embedded, intOrString] = [
  "x-kubernetes-preserve-unknown-fields",
  "x-kubernetes-embedded-resource",
  "x-kubernetes-int-or-string",
] as const;

/** The keywords that only a declaration may have, by what the server says that they must be elsewhere. */
const declaringKeywords = {
  empty: ["type", "title", "description", "x-kubernetes-list-map-keys", "x-kubernetes-validations"],
  undefined: ["default", "additionalProperties", "x-kubernetes-list-type", "x-kubernetes-map-type"],
  false: ["nullable", preserves, embedded, intOrString],
};

/** The server leaves examples and links out of the schema that it examines. */
function keywordsOf(schema: Schema): string[] {
  return Object.entries(schema).flatMap(([keyword, value]) =>
    value === undefined || /^(example|externalDocs)$/.test(keyword) ? [] : keyword,
  );
}

/** `anyOf: [{type: integer}, {type: string}]` is allowed on a declaration, and in the first item of its `allOf`. */
function isIntOrStringChoice({ via, parent }: SchemaNode): boolean {
  if (via !== "anyOf" || (parent!.isNested && (parent!.parent!.isNested || parent!.parent!.schema.allOf?.[0] !== parent!.schema)))
    return false;
  // The server compares these strictly: an empty list of names counts, though `additionalProperties: false` does not.
  const isBare = (choice: Schema): boolean =>
    keywordsOf({ ...choice, additionalProperties: choice.additionalProperties || undefined }).length === 1 &&
    !["required", "properties", "x-kubernetes-list-map-keys"].some((keyword) => keyword in choice);
  const choices = parent!.schema.anyOf!.map((choice) => isBare(choice) && choice.type);
  return deepEqual(choices, ["integer", "string"]);
}

function nestedErrors(node: SchemaNode): FieldError[] {
  const { schema, at } = node;
  // A nested additionalProperties is refused as a whole.
  const isInRefused = lineageOf(node).some(({ via, isNested }) => via === "additionalProperties" && isNested);
  if (isInRefused || isIntOrStringChoice(node)) return [];
  const combination = lineageOf(node).find(isCombination)!.via;
  const errors = Object.entries(declaringKeywords).flatMap(([state, keywords]) =>
    keywords
      .filter((keyword) => schema[keyword] !== undefined && schema[keyword] !== false)
      .map((keyword) => {
        const other = keyword === "type" ? ` For a number or text, use ${intOrString}: true instead.` : "";
        return forbidden(childPath(at, keyword), `must be ${state} to be structural`, `Move ${keyword} out of ${combination}.${other}`);
      }),
  );
  if (!propertySchema(schema, "metadata")) return errors;
  const plain = `A field called metadata cannot be named inside ${combination}. Use a rule in x-kubernetes-validations.`;
  return [...errors, forbidden(propertyPath(at, "metadata"), "must not be specified in a nested context", plain)];
}

function typeErrors(node: SchemaNode): FieldError[] {
  const { schema, via, parent } = node;
  const [at, { type }] = [childPath(node.at, "type"), schema];
  const plain = "A resource must have type: object.";
  if (schema[embedded] && type !== "object") {
    const detail = `must be object if ${embedded} is true`;
    return [type ? invalid(at, type, detail, plain) : required(at, detail, plain)];
  }
  if (!parent && type && type !== "object") return [invalid(at, type, "must be object at the root", plain)];
  if (type || schema[intOrString] || schema[preserves]) return [];
  if (!parent) return [required(at, "must not be empty at the root", plain)];
  const likely = schema.properties || schema.additionalProperties ? "object" : schema.items && "array";
  const mend = likely
    ? `Add type: ${likely} to ${node.location}.`
    : `Give ${node.location} a type, or ${preserves}: true to allow any value.`;
  return [required(at, `must not be empty for specified ${via === "items" ? "array items" : "object fields"}`, mend)];
}

function resourceErrors({ schema, at, parent }: SchemaNode): FieldError[] {
  const errors = Object.entries({ apiVersion: "string", kind: "string", metadata: "object" }).flatMap(([name, wanted]) => {
    const { type = "" } = propertySchema(schema, name) ?? { type: wanted };
    return type === wanted ? [] : invalid(childPath(propertyPath(at, name), "type"), type, `must be ${wanted}`, `Must be "${wanted}".`);
  });
  if (schema.additionalProperties !== undefined) {
    const detail = parent ? `must not be used if ${embedded} is set` : "must not be used at the root";
    const plain = `A resource cannot have additionalProperties. Use ${preserves}: true to keep unknown fields.`;
    errors.push(forbidden(childPath(at, "additionalProperties"), detail, plain));
  }
  if (schema[embedded] && !schema[preserves] && !schema.properties) {
    const detail = `must not be empty if ${embedded} is true without ${preserves}`;
    errors.push(required(childPath(at, "properties"), detail, `Add the resource's properties, or ${preserves}: true.`));
  }
  const metadata = parent ? undefined : propertySchema(schema, "metadata");
  const [extra] = [
    ...keywordsOf(metadata ?? {}).flatMap((keyword) => (/^(type|default|properties)$/.test(keyword) ? [] : [[keyword]])),
    ...Object.keys(metadata?.properties ?? {}).flatMap((name) => (/^(name|generateName)$/.test(name) ? [] : [["properties", name]])),
  ];
  if (!extra) return errors;
  const detail = "must not specify anything other than name and generateName, but metadata is implicitly specified";
  const error = forbidden(
    propertyPath(at, "metadata"),
    detail,
    `Remove ${extra.at(-1)}. Of metadata, a CRD can only limit name and generateName.`,
  );
  return [...errors, { ...error, path: [...error.path, ...extra] }];
}

function declarationErrors(node: SchemaNode): FieldError[] {
  const { schema, at, location } = node;
  const errors = [...typeErrors(node), ...(isResource(node) ? resourceErrors(node) : [])];
  if (schema.type === "array" && !schema.items) {
    errors.push(required(childPath(at, "items"), "must be specified", `Add items to ${location}, with the schema of one item.`));
  }
  for (const keyword of schema[intOrString] ? [preserves, embedded].filter((other) => schema[other]) : []) {
    errors.push(invalid(childPath(at, keyword), true, `must be false if ${intOrString} is true`, `Remove this, or ${intOrString}.`));
  }
  return errors;
}

function patternErrors({ schema: { pattern }, at }: SchemaNode): FieldError[] {
  try {
    if (pattern) regexes.tester(pattern);
    return [];
  } catch (error) {
    const { message } = error as Error;
    const plain = `Write the pattern in RE2 syntax, which has no lookaround or backreferences (${message.replace("error parsing regexp: ", "")}).`;
    return [invalid(childPath(at, "pattern"), pattern, `must be a valid regular expression, but isn't: ${message}`, plain)];
  }
}

/** What a combination mentions must be declared outside it. The server checks this only for the combinations at the root. */
function undeclaredErrors(node: SchemaNode, declared: Schema | undefined, declaredAt: FieldPath): FieldError[] {
  if (!declared) {
    const plain = `Declare ${node.location} outside ${lineageOf(node).find(isCombination)!.via} too, with its type.`;
    return [{ ...required(declaredAt, `because it is defined in ${formatField(node.at)}`, plain), path: toPath(node.at) }];
  }
  return node.children.flatMap((child) => {
    if (isCombination(child)) return undeclaredErrors(child, declared, declaredAt);
    if (!node.isNested || child.via === "additionalProperties") return [];
    if (child.via === "items") return undeclaredErrors(child, declared.items, childPath(declaredAt, "items"));
    return undeclaredErrors(child, propertySchema(declared, child.name!), propertyPath(declaredAt, child.name!));
  });
}

export function structuralErrors(nodes: SchemaNode[]): FieldError[] {
  const root = nodes[0]!;
  const errors = nodes.flatMap((node) => [...(node.isNested ? nestedErrors(node) : declarationErrors(node)), ...patternErrors(node)]);
  return [...errors, ...undeclaredErrors(root, root.schema, root.at)];
}
