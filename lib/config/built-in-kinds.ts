// The schemas of Kubernetes' own kinds that ship in `schemas`, for when there is no cluster to ask. A file is read when it is first needed.
import { existsSync, readFileSync } from "node:fs";
import type { KindNames, OpenApiKindSchema } from "@/lib/model/kind-schema";
import { definitionsUsedBy, type OpenApiSchema } from "@/lib/model/openapi";
import { packageFile } from "./package-root";

/** One version of a built-in kind. */
export interface BuiltInKindNames extends KindNames {
  version: string;
  definitionName: string;
}

export interface BuiltInIndex {
  kubernetes: string;
  /** The versions of one kind are listed from oldest to newest. */
  kinds: BuiltInKindNames[];
}

/** Descriptions are most of a schema's size and only forms show them, so they have files of their own. */
export interface DefinitionHelp {
  description?: string;
  fields: Record<string, string | undefined>;
}

const files = new Map<string, unknown>();

function readShipped<Content>(name: string): Content {
  if (!files.has(name)) files.set(name, JSON.parse(readFileSync(packageFile("schemas", name), "utf8")));
  return files.get(name) as Content;
}

/** Definitions are stored by the Go package that declares them, so the kinds that hold a pod share one copy of it. */
export function goPackageOf(definitionName: string): string {
  return definitionName.slice(0, definitionName.lastIndexOf("."));
}

function definitionNamed(name: string): OpenApiSchema {
  return readShipped<Record<string, OpenApiSchema>>(`${goPackageOf(name)}.json`)[name]!;
}

function definitionWithHelp(name: string): OpenApiSchema {
  const [schema, file] = [definitionNamed(name), `${goPackageOf(name)}.help.json`];
  const help = existsSync(packageFile("schemas", file)) ? readShipped<Record<string, DefinitionHelp>>(file)[name] : undefined;
  if (!help) return schema;
  const fields = Object.entries(schema.properties ?? {}).map(([key, field]) => [key, { ...field, description: help.fields[key] }]);
  return { ...schema, description: help.description, ...(schema.properties && { properties: Object.fromEntries(fields) }) };
}

/** The Kubernetes version that the schemas came from, and the name, plural and scope of each of its kinds. This reads no schema. */
export function builtInIndex(): BuiltInIndex {
  return readShipped("index.json");
}

/**
 * The schema of a built-in kind, in its newest version unless one is named. It holds only the definitions that the kind uses, and with
 * `help` also their descriptions. Callers share parts of it, and must not modify it.
 */
export function builtInKind(
  wanted: { group: string; kind: string; version?: string },
  { help = false } = {},
): (OpenApiKindSchema & { version: string }) | undefined {
  const found = builtInIndex().kinds.findLast(
    ({ group, kind, version }) => group === wanted.group && kind === wanted.kind && version === (wanted.version ?? version),
  );
  if (!found) return undefined;
  const { definitionName, ...names } = found;
  const definitions = definitionsUsedBy([definitionName], help ? definitionWithHelp : definitionNamed);
  return { ...names, openApi: { definitions, definitionName } };
}
