import { locationOfField } from "@/lib/cel/check/schema-types";
import type { Schema } from "@/lib/model/crd";
import { isJsonObject } from "@/lib/model/resource";
import { childPath, type FieldPath } from "../field-path";
import type { WrittenSchema } from "./contract";

/** One schema within a version's schema, with its place. */
export interface SchemaNode {
  schema: WrittenSchema;
  at: FieldPath;
  /** Where its values are in a resource, as in `spec.hosts[*].name`. */
  location: string;
  parent?: SchemaNode;
  /** The keyword of the parent that holds it. */
  via?: "properties" | "additionalProperties" | "items" | "allOf" | "anyOf" | "oneOf" | "not";
  /** For a property. */
  name?: string;
  /** It is inside `allOf`, `anyOf`, `oneOf` or `not`, where a schema can only narrow what is declared outside. */
  isNested: boolean;
  children: SchemaNode[];
}

export const propertyPath = (at: FieldPath, name: string): FieldPath => childPath(childPath(at, "properties"), name, true);

export function isCombination({ via }: SchemaNode): boolean {
  return via === "allOf" || via === "anyOf" || via === "oneOf" || via === "not";
}

/** Whether the schema describes a whole resource, with its own apiVersion, kind and metadata. */
export function isResource({ parent, schema }: SchemaNode): boolean {
  return !parent || schema["x-kubernetes-embedded-resource"] === true;
}

/** The node and those above it, nearest first. */
export function lineageOf(node: SchemaNode): SchemaNode[] {
  return node.parent ? [node, ...lineageOf(node.parent)] : [node];
}

/** Whether this is the apiVersion, kind or metadata of a resource. */
export function isResourceMeta({ parent, name }: SchemaNode): boolean {
  return (name === "apiVersion" || name === "kind" || name === "metadata") && isResource(parent!);
}

/** Every node of a schema, the root first and parents before their children. */
export function schemaNodes(root: Schema, rootPath: FieldPath): SchemaNode[] {
  const nodes: SchemaNode[] = [{ schema: root as WrittenSchema, at: rootPath, location: "", isNested: false, children: [] }];
  for (const parent of nodes) {
    const { schema, at, location } = parent;
    const add = (via: SchemaNode["via"], child: Schema, childAt: FieldPath, childLocation: string, name?: string): void => {
      const node: SchemaNode = {
        ...parent,
        schema: child as WrittenSchema,
        at: childAt,
        location: childLocation,
        parent,
        via,
        name,
        children: [],
      };
      node.isNested ||= isCombination(node);
      parent.children.push(node);
      nodes.push(node);
    };
    for (const [name, child] of Object.entries(schema.properties ?? {})) {
      add("properties", child, propertyPath(at, name), locationOfField(location, name), name);
    }
    for (const via of ["additionalProperties", "items"] as const) {
      if (isJsonObject(schema[via])) add(via, schema[via] as Schema, childPath(at, via), `${location}[*]`);
    }
    for (const via of ["allOf", "anyOf", "oneOf"] as const) {
      schema[via]?.forEach((child, index) => add(via, child, childPath(childPath(at, via), index), location));
    }
    if (schema.not) add("not", schema.not, childPath(at, "not"), location);
  }
  return nodes;
}
