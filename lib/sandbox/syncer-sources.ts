import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { glob } from "tinyglobby";
import { parseAllDocuments } from "yaml";
import { pathsOf, type PlatformConfig } from "@/lib/config/platform-config";
import { isCrd } from "@/lib/model/crd";
import type { Resource } from "@/lib/model/resource";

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

/** Returns the sources in the order that they are applied: CRDs, policies, then each environment's directories. */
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
  return sources;
}
