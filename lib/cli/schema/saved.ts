import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { misconfigured } from "@/lib/config/check";
import { savedCrdFile, savedFormat, savedIndexFile, savedOpenApiFile, type SavedIndex } from "@/lib/config/saved-schemas";
import type { Crd } from "@/lib/model/crd";
import { writingTo } from "@/lib/model/errors";
import type { OpenApiDefinitions } from "@/lib/model/openapi";
import type { SchemaSource } from "./source";

const parts = ["openapi", "crds", "editor"];

export interface ClusterCopy {
  kubernetes: string;
  definitions: Map<string, OpenApiDefinitions>;
  crds: Crd[];
}

/** Undefined when the folder holds no saved schemas. */
export function savedSource(folder: string): SchemaSource | undefined {
  function read<Content>(file: string): Content {
    try {
      return JSON.parse(new TextDecoder().decode(readFileSync(join(folder, file)))) as Content;
    } catch {
      throw misconfigured(`${join(folder, file)} is missing or damaged.`, "Run `slipway schema` again.");
    }
  }
  if (!existsSync(join(folder, savedIndexFile))) return undefined;
  const index = read<SavedIndex>(savedIndexFile);
  if (index?.format !== savedFormat)
    throw misconfigured(`The schemas in ${folder} were saved by another version of Slipway.`, "Run `slipway schema` again.");
  return {
    apiVersions: index.apiVersions,
    definitions: async (apiVersion) => read(savedOpenApiFile(apiVersion)),
    // A CRD's name is its plural, a dot and its group.
    crdsOf: async (group) =>
      index.crds.filter((name) => name.slice(name.indexOf(".") + 1) === group).map((name) => read<Crd>(savedCrdFile(name))),
  };
}

/** Drops descriptions to keep the files small. A `description` that is an object is the schema of a field with that name, and stays. */
function withoutDescriptions(key: string, value: unknown): unknown {
  return key === "description" && typeof value === "string" ? undefined : value;
}

/** With a copy of a cluster, replaces all that was saved. Without one, only adds or rewrites editors' schemas. */
export function saveSchemas(folder: string, editorSchemas: Map<string, object>, copy?: ClusterCopy): void {
  const ours = existsSync(join(folder, savedIndexFile));
  const foreign = !ours && existsSync(folder) && readdirSync(folder).find((name) => parts.includes(name));
  if (foreign) throw misconfigured(`${join(folder, foreign)} exists, and Slipway did not write it.`, "Choose another folder with --dir.");

  function write(file: string, text: string): void {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writingTo(join(folder, file), () => writeFileSync(join(folder, file), `${text}\n`));
  }
  if (copy || !ours) {
    const index: SavedIndex = {
      format: savedFormat,
      kubernetes: copy?.kubernetes,
      apiVersions: [...(copy?.definitions.keys() ?? [])],
      crds: copy?.crds.map(({ metadata }) => metadata.name) ?? [],
    };
    write(savedIndexFile, JSON.stringify(index, null, 2));
  }
  if (copy) for (const part of parts) rmSync(join(folder, part), { recursive: true, force: true });
  for (const [apiVersion, definitions] of copy?.definitions ?? [])
    write(savedOpenApiFile(apiVersion), JSON.stringify(definitions, withoutDescriptions));
  for (const crd of copy?.crds ?? []) write(savedCrdFile(crd.metadata.name), JSON.stringify(crd));
  for (const [file, schema] of editorSchemas) write(join("editor", file), JSON.stringify(schema));
}
