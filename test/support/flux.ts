import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { parseAllDocuments } from "yaml";
import type { Resource } from "@/lib/model/resource";

/** What the real `flux build` makes of a Kustomization, without its tracking labels. It may write into `checkout`, and into `work`. */
export async function fluxBuild(checkout: string, kustomization: Resource, work: string): Promise<Resource[]> {
  const file = join(work, "kustomization.json");
  writeFileSync(file, JSON.stringify(kustomization));
  const { name, namespace = "flux-system" } = kustomization.metadata;
  const where = ["--namespace", namespace, "--path", String(kustomization.spec!.path), "--kustomization-file", file];
  const { stdout } = await execa("flux", ["build", "kustomization", name, ...where, "--dry-run"], {
    cwd: checkout,
    env: { KUBECONFIG: join(work, "none") },
  });
  // Flux quotes whatever text could be taken for another type. This library's YAML 1.1 would read a lone dot as a number.
  return parseAllDocuments(stdout)
    .flatMap((document) => document.toJS() ?? [])
    .map((resource) => {
      for (const key of ["name", "namespace"]) delete resource.metadata.labels[`kustomize.toolkit.fluxcd.io/${key}`];
      if (Object.keys(resource.metadata.labels).length === 0) delete resource.metadata.labels;
      return resource;
    });
}
