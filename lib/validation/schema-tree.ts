import type { Schema } from "@/lib/model/crd";

/** Reads own properties only, so a key such as `constructor` is just a key. */
export function propertySchema({ properties }: Schema, key: string): Schema | undefined {
  return properties && Object.hasOwn(properties, key) ? properties[key] : undefined;
}

export function mapValueSchema({ additionalProperties }: Schema): Schema | undefined {
  return typeof additionalProperties === "object" ? additionalProperties : undefined;
}

export function fieldSchema(schema: Schema, key: string): Schema | undefined {
  return propertySchema(schema, key) ?? mapValueSchema(schema);
}

export function childSchemas(schema: Schema): Schema[] {
  return [...Object.values(schema.properties ?? {}), mapValueSchema(schema), schema.items].filter((child) => child !== undefined);
}

/** Every node, those of `allOf` and its kin included, parents first. */
export function allSchemas(root: Schema): Schema[] {
  const found = [root];
  for (const schema of found) {
    const { allOf = [], anyOf = [], oneOf = [], not } = schema;
    found.push(...childSchemas(schema), ...allOf, ...anyOf, ...oneOf, ...(not ? [not] : []));
  }
  return found;
}
