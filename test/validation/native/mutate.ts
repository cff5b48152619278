// Changes a native object at random, along its schema, so that every field of the kind can be reached.
import { builtInKind } from "@/lib/config/built-in-kinds";
import { referenceOf, type OpenApiDefinitions, type OpenApiSchema } from "@/lib/model/openapi";
import { groupOf, isJsonObject, type Json, type JsonObject, type Resource } from "@/lib/model/resource";
import type { Random } from "../differential/random";
import { entriesFor, numbers, portsAndShares, quantities, textsFor } from "./texts";

const kinds = new Map<string, NonNullable<ReturnType<typeof builtInKind>>>();

export function kindOf({ apiVersion, kind }: Resource) {
  const type = `${apiVersion} ${kind}`;
  if (!kinds.has(type)) kinds.set(type, builtInKind({ group: groupOf(apiVersion), kind, version: apiVersion.split("/").at(-1) })!);
  return kinds.get(type)!;
}

function generator(random: Random, definitions: OpenApiDefinitions, favoured?: RegExp) {
  function resolve(node: OpenApiSchema) {
    const name = referenceOf(node);
    const [schema, type] = [name ? definitions[name]! : node, name?.split(".").at(-1) ?? ""];
    const keys = type === "ObjectMeta" ? ["name", "labels", "annotations", "finalizers"] : Object.keys(schema.properties ?? {});
    const fixed = schema["x-kubernetes-group-version-kind"] ? ["apiVersion", "kind", "status"] : [];
    return { schema, type, keys: keys.filter((key) => !fixed.includes(key)) };
  }

  function entry(schema: OpenApiSchema, field: string): JsonObject {
    const [keys, values] = entriesFor(field);
    return { [random.pick(keys)]: values ? random.pick(values) : create(schema.additionalProperties as OpenApiSchema, field) };
  }

  function create(node: OpenApiSchema, field: string): Json {
    const { schema, type, keys } = resolve(node);
    if (type === "Quantity") return random.pick(quantities);
    if (type === "IntOrString") return random.pick(portsAndShares);
    if (schema.type === "boolean") return random.chance(0.6);
    if (schema.type === "integer") return random.pick(numbers);
    if (schema.type === "string")
      return random.chance(0.04) ? "" : random.pick(schema.enum && random.chance(0.9) ? schema.enum : textsFor(field));
    if (schema.items) return random.times(random.chance(0.1) ? 0 : 1, random.pick([1, 1, 2]), () => create(schema.items!, field));
    if (!schema.properties) return schema.additionalProperties ? Object.assign({}, ...random.times(1, 2, () => entry(schema, field))) : {};
    const chosen = keys.filter((key) =>
      random.chance(schema.required?.includes(key) || key === "name" || key === "image" ? 0.9 : Math.min(0.5, 1.2 / keys.length)),
    );
    return Object.fromEntries(chosen.map((key) => [key, create(schema.properties![key]!, `${type}.${key}`)]));
  }

  /** Undefined removes the field. */
  function change(value: Json | undefined, node: OpenApiSchema, field: string): Json | undefined {
    const { schema, type, keys } = resolve(node);
    if (value === undefined || value === null) return create(node, field);
    if (random.chance(typeof value === "object" ? 0.03 : 0.2)) return undefined;
    if (Array.isArray(value)) {
      const index = random.between(0, value.length - 1);
      if (value.length > 0 && random.chance(0.75))
        return value.with(index, change(value[index], schema.items!, field)!).filter((item) => item !== undefined);
      return [...value, value.length > 0 && random.chance(0.3) ? value[index]! : create(schema.items!, field)];
    }
    if (!isJsonObject(value)) return create(node, field);
    if (!schema.properties) return { ...value, ...entry(schema, field) };
    const present = keys.filter((key) => value[key] !== undefined && (key !== "metadata" || random.chance(0.3)));
    const liked = keys.filter((key) => favoured?.test(key));
    const wraps = keys.includes("spec") && random.chance(0.9);
    const key = random.pick(
      wraps ? ["spec"] : liked.length > 0 && random.chance(0.9) ? liked : present.length > 0 && random.chance(0.6) ? present : keys,
    );
    return { ...value, [key]: change(value[key], schema.properties[key]!, `${type}.${key}`) };
  }
  return change;
}

/** Makes one change. Fields whose names match `favoured` are chosen more often. */
export function mutated(random: Random, resource: Resource, favoured?: RegExp): Resource {
  const { definitions, definitionName } = kindOf(resource).openApi;
  const changed = generator(random, definitions, favoured)(resource as JsonObject, { $ref: definitionName }, "") ?? resource;
  return JSON.parse(JSON.stringify(changed));
}
