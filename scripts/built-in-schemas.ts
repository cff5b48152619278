// Writes `schemas` from the OpenAPI of the pinned kube-apiserver. Run it after moving to another Kubernetes version.
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { clusterSource, openCluster } from "@/lib/cli/schema/cluster-source";
import { goPackageOf, type BuiltInIndex, type DefinitionHelp } from "@/lib/config/built-in-kinds";
import { packageFile } from "@/lib/config/package-root";
import { kindSchemasOfOpenApi } from "@/lib/model/kind-schema";
import { definitionsUsedBy, referenceOf, type OpenApiDefinitions, type OpenApiSchema } from "@/lib/model/openapi";
import { versionOf } from "@/lib/model/resource";
import { startControlPlane } from "@/lib/sandbox/control-plane";
import { usePrograms } from "@/test/support/programs";

const folder = packageFile("schemas");

/** Drops the description, and writes a reference as the bare name of its definition. */
function compact(schema: OpenApiSchema): OpenApiSchema {
  const { description: _description, allOf: _allOf, properties, items, additionalProperties, ...rest } = schema;
  return {
    ...rest,
    $ref: referenceOf(schema),
    properties: properties && Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, compact(field)])),
    items: items && compact(items),
    additionalProperties: typeof additionalProperties === "object" ? compact(additionalProperties) : additionalProperties,
  };
}

function helpOf({ description, properties = {} }: OpenApiSchema): DefinitionHelp {
  return { description, fields: Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, field.description])) };
}

/** One entry on each line, so that a new Kubernetes version gives a diff that can be read. */
function writeEntries(file: string, entries: [string, unknown][]): void {
  const lines = entries.map(([name, value]) => `${JSON.stringify(name)}:${JSON.stringify(value)}`);
  if (lines.length > 0) writeFileSync(join(folder, file), `{\n${lines.join(",\n")}\n}\n`);
}

async function readServer(): Promise<{ index: BuiltInIndex; all: OpenApiDefinitions }> {
  usePrograms();
  const directory = mkdtempSync(join(tmpdir(), "slipway-schemas-"));
  const plane = await startControlPlane(directory);
  try {
    process.env.KUBECONFIG = plane.kubeconfig;
    const source = await clusterSource(openCluster(undefined));
    const index: BuiltInIndex = { kubernetes: source.version, kinds: [] };
    const all: OpenApiDefinitions = {};
    for (const apiVersion of source.apiVersions) {
      const definitions = await source.definitions(apiVersion);
      for (const { openApi, ...names } of kindSchemasOfOpenApi(definitions, apiVersion).filter(({ plural }) => plural)) {
        index.kinds.push({ ...names, version: versionOf(apiVersion), definitionName: openApi.definitionName });
        Object.assign(
          all,
          definitionsUsedBy([openApi.definitionName], (name) => definitions[name]),
        );
      }
    }
    return { index, all };
  } finally {
    await plane.stop();
    rmSync(directory, { recursive: true });
  }
}

const { index, all } = await readServer();
const withoutStatus = (name: string): OpenApiSchema => ({ ...all[name], properties: { ...all[name]!.properties, status: {} } });
const roots = index.kinds.map(({ definitionName }) => definitionName);
// Nobody fills in a status, so what only a status uses needs no help.
const editable = definitionsUsedBy(roots, (name) => (roots.includes(name) ? withoutStatus(name) : all[name]));

for (const file of readdirSync(folder)) if (file.endsWith(".json")) rmSync(join(folder, file));
const kindLines = index.kinds.map((kind) => JSON.stringify(kind)).join(",\n");
writeFileSync(join(folder, "index.json"), `{"kubernetes":${JSON.stringify(index.kubernetes)},"kinds":[\n${kindLines}\n]}\n`);
for (const goPackage of new Set(Object.keys(all).map(goPackageOf))) {
  const names = Object.keys(all)
    .filter((name) => goPackageOf(name) === goPackage)
    .sort();
  writeEntries(
    `${goPackage}.json`,
    names.map((name) => [name, compact(all[name]!)]),
  );
  writeEntries(
    `${goPackage}.help.json`,
    names.filter((name) => name in editable).map((name) => [name, helpOf(all[name]!)]),
  );
}
console.log(`Wrote the schemas of ${index.kinds.length} kinds of Kubernetes ${index.kubernetes}.`);
