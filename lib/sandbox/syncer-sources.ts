import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { execa } from "execa";
import { glob } from "tinyglobby";
import { parseAllDocuments } from "yaml";
import { pathsOf, type PlatformConfig } from "@/lib/config/platform-config";
import { isCrd } from "@/lib/model/crd";
import type { JsonObject, Resource } from "@/lib/model/resource";

// This deliberately does not use the portal's renderer, so that a bug in the renderer cannot be hidden by the same bug here.

/** A directory that Argo CD would sync as one Application. */
export interface Source {
  path: string;
  render(): Promise<Resource[]>;
}

function resourcesIn(text: string): Resource[] {
  const documents = parseAllDocuments(text, {
    version: "1.1",
    customTags: (tags) => tags.filter((tag) => !JSON.stringify(tag).includes("timestamp")),
  });
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) throw error;
  return documents
    .flatMap((document) => document.toJS()?.items ?? document.toJS())
    .filter((resource) => resource?.kind && resource.metadata?.name);
}

async function render(directory: string, recurse: boolean): Promise<Resource[]> {
  if (["kustomization.yaml", "kustomization.yml", "Kustomization"].some((name) => existsSync(join(directory, name)))) {
    const { failed, stdout, stderr, shortMessage } = await execa("kustomize", ["build", directory], { timeout: 120_000, reject: false });
    if (failed) throw new Error(stderr || shortMessage);
    return resourcesIn(stdout);
  }
  const files = await glob(`${recurse ? "**/" : ""}*.{yaml,yml,json}`, { cwd: directory, absolute: true });
  return (await Promise.all(files.sort().map((file) => readFile(file, "utf8")))).flatMap(resourcesIn);
}

type Application = Resource<{
  source?: { path?: string; helm?: { releaseName?: string; valueFiles?: string[]; valuesObject?: JsonObject } };
  destination?: { namespace?: string };
}>;

/** Argo CD also reads `values`, `parameters` and several sources, which the sandbox's Applications do not use. */
async function renderRelease(checkout: string, { metadata, spec }: Application): Promise<Resource[]> {
  const { path = "", helm: { releaseName = metadata.name, valueFiles = [], valuesObject = {} } = {} } = spec!.source!;
  const { namespace = "default" } = spec!.destination ?? {};
  const [chart, ...files] = [`/${path}`, ...valueFiles].map((file) => join(checkout, file.startsWith("/") ? "" : path, file));
  if ([chart!, ...files].some((file) => relative(checkout, file).startsWith("..")))
    throw new Error("It names a file outside the repository.");
  const args = [
    "template",
    chart!,
    `--name-template=${releaseName}`,
    `--namespace=${namespace}`,
    ...[...files, "-"].map((file) => `--values=${file}`),
  ];
  const { failed, stdout, stderr, shortMessage } = await execa("helm", args, {
    input: JSON.stringify(valuesObject),
    timeout: 120_000,
    reject: false,
  });
  if (failed) throw new Error(stderr || shortMessage);
  return resourcesIn(stdout).map((resource) => ({ ...resource, metadata: { namespace, ...resource.metadata } }));
}

/** Each file of `argocd/` gives the Helm releases of its Applications. The Applications themselves are not applied. */
async function releasesIn(checkout: string): Promise<Source[]> {
  return (await glob("argocd/*.{yaml,yml}", { cwd: checkout })).sort().map((path) => ({
    path,
    async render() {
      const applications = resourcesIn(await readFile(join(checkout, path), "utf8")) as Application[];
      const releases = applications.filter(({ kind, spec }) => kind === "Application" && spec?.source?.helm);
      return (await Promise.all(releases.map((release) => renderRelease(checkout, release)))).flat();
    },
  }));
}

/** Returns the sources in the order that they are applied: CRDs, policies, each environment's directories, then Helm releases. */
export async function sourcesIn(checkout: string, { crds, policies, environments }: PlatformConfig): Promise<Source[]> {
  const sources: Source[] = [
    ...crds.map((path) => ({ path, render: async () => (await render(join(checkout, path), true)).filter(isCrd) })),
    ...policies.map((path) => ({ path, render: () => render(join(checkout, path), true) })),
  ];
  for (const { pattern, recurse } of environments.flatMap((each) => pathsOf(each).map((pattern) => ({ ...each, pattern })))) {
    const paths = pattern.includes("*")
      ? await glob(pattern, { cwd: checkout, onlyDirectories: true, expandDirectories: false })
      : [pattern];
    sources.push(...paths.sort().map((path) => ({ path, render: () => render(join(checkout, path), recurse) })));
  }
  return [...sources, ...(await releasesIn(checkout))];
}
