import { join } from "node:path";
import { Option, type Command } from "commander";
import { isApiError } from "@/lib/cluster/api-error";
import { readKubeconfig } from "@/lib/cluster/kubeconfig";
import { isCrd, type Crd } from "@/lib/model/crd";
import { groupOf } from "@/lib/model/resource";
import { builtInCrd } from "@/lib/config/built-in-crd";
import { defaultSchemaFolder } from "@/lib/config/saved-schemas";
import { renderDefinitions } from "../checkout";
import { checkoutAround, displayPath } from "../manifest-files";
import { counted, print, repeatable } from "../terminal";
import { readDefinitions } from "../validate/files";
import { clusterSource, openCluster } from "./cluster-source";
import { customEditorSchema, editorFile, nativeEditorSchema } from "./editor-schema";
import { definitionNamesByKind } from "@/lib/model/openapi";
import { saveSchemas, type ClusterCopy } from "./saved";

interface Options {
  dir?: string;
  crds?: string[];
  context?: string;
  offline?: boolean;
}

async function copyCluster(context: string | undefined, notes: string[]): Promise<ClusterCopy> {
  const cluster = openCluster(context);
  const source = await clusterSource(cluster);
  const copy: ClusterCopy = { kubernetes: source.version, definitions: new Map(), crds: source.crds ?? [] };
  const ofCrds = new Set(copy.crds.map(({ spec }) => spec.group));
  for (const apiVersion of source.apiVersions.filter((each) => !ofCrds.has(groupOf(each)))) {
    try {
      copy.definitions.set(apiVersion, await source.definitions(apiVersion));
    } catch (error) {
      // One aggregated API that is down, such as a metrics server, should not stop the others from being saved.
      if (!isApiError(error, 404, 500, 503)) throw error;
      notes.push(`Left out ${apiVersion}, which the cluster lists but does not serve at the moment.`);
    }
  }
  notes.push(
    `Saved ${counted(copy.definitions.size, "API version")} and ${counted(copy.crds.length, "CRD")} of ${cluster.name} (Kubernetes ${source.version}).`,
  );
  notes.push(
    source.crds
      ? "Native kinds whose rules Slipway lacks are checked for structure only."
      : "You may not list CRDs there, so custom kinds too are checked for structure only.",
  );
  return copy;
}

function editorSchemas(crds: Crd[], copy: ClusterCopy | undefined): Map<string, object> {
  const schemas = new Map<string, object>();
  for (const [apiVersion, definitions] of copy?.definitions ?? []) {
    for (const [kind, name] of definitionNamesByKind(definitions, apiVersion))
      schemas.set(editorFile(apiVersion, kind), nativeEditorSchema(apiVersion, kind, name, definitions));
  }
  for (const { spec } of crds) {
    for (const { name, served, schema } of spec.versions) {
      const apiVersion = `${spec.group}/${name}`;
      if (served && schema?.openAPIV3Schema)
        schemas.set(editorFile(apiVersion, spec.names.kind), customEditorSchema(apiVersion, spec.names.kind, schema.openAPIV3Schema));
    }
  }
  return schemas;
}

export function define(command: Command): void {
  command
    .option("--dir <folder>", `where to save them, if not in ${defaultSchemaFolder} of the checkout`)
    .option("--crds <path>", "a file or folder of further CRDs for editors; may be repeated", repeatable)
    .option("--context <name>", "the kubeconfig context, if not the current one")
    .addOption(new Option("--offline", "contact no cluster, and write only editors' schemas for the CRDs at hand").conflicts("context"))
    .action(async ({ dir, crds = [], context, offline }: Options) => {
      const root = checkoutAround(".");
      const folder = dir ?? join(root ?? process.cwd(), defaultSchemaFolder);
      const localCrds = [
        ...(root ? (await renderDefinitions(root)).definitions.crds : []),
        ...((await readDefinitions(crds)).documents as unknown[]).filter(isCrd),
      ];
      const notes: string[] = [];
      const copy = !offline && (context || readKubeconfig(process.env)) ? await copyCluster(context, notes) : undefined;
      if (!copy && !offline) notes.push("There is no kubeconfig, so no cluster's schemas were saved.");
      // A later CRD replaces an earlier one, so this gives the same precedence as in `validate`.
      const schemas = editorSchemas([builtInCrd(), ...(copy?.crds ?? []), ...localCrds], copy);
      saveSchemas(folder, schemas, copy);
      const example = join(displayPath(folder), "editor", editorFile("platform.example.io/v1alpha1", "Microservice"));
      print([
        ...notes,
        `Wrote ${counted(schemas.size, "schema")} for editors. All is in ${displayPath(folder)}${copy ? "; commit it, so that CI needs no cluster" : ""}.`,
        "",
        "To use one in an editor, start a manifest with a line like this, giving the path from that file:",
        `  # yaml-language-server: $schema=${example}`,
      ]);
    });
}
