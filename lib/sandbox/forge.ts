import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PortalError } from "@/lib/model/errors";
import type { Gitea } from "./gitea";
import type { GiteaAccount, GiteaRepository } from "./gitea-api";
import { pushSampleImages, registryOf } from "./sample-images";
import { seedFiles } from "./seed";

export interface SandboxForge {
  repository: GiteaRepository;
  /** An account that may approve and merge, separate from the portal's own. */
  reviewer: GiteaAccount;
  /** The variables for `slipway serve`. */
  portalVariables: Record<string, string>;
}

/** Runs `work` the first time that this Gitea starts, and returns the saved result on later starts. */
export async function onFirstStart<Result>({ home }: Gitea, name: string, work: () => Promise<Result>): Promise<Result> {
  const file = join(home, `sandbox-${name}.json`);
  if (existsSync(file)) {
    const { result } = JSON.parse(await readFile(file, "utf8"));
    if (result) return result;
    throw new PortalError("misconfigured", {
      message: "An earlier start was cut short while it filled Gitea.",
      remedy: "Start again with --reset.",
    });
  }
  await writeFile(file, JSON.stringify({ version: 1 }), { mode: 0o600 });
  const result = await work();
  await writeFile(file, JSON.stringify({ version: 1, result }));
  return result;
}

/** Creates the GitOps repository, its reviewer and the sample images. */
export async function seedForge(gitea: Gitea): Promise<SandboxForge> {
  const { created, reviewer } = await onFirstStart(gitea, "seed", async () => {
    const created = await gitea.createRepository("gitops", seedFiles(registryOf(gitea)));
    const reviewer = await gitea.addUser("reviewer");
    await gitea.request("PUT", `/repos/${created.repository}/collaborators/${reviewer.name}`, { permission: "write" });
    await pushSampleImages(gitea);
    return { created, reviewer };
  });
  // Gitea's port may differ from the first start's.
  const repository = { ...created, url: `${gitea.url}/${created.repository}` };
  const portalVariables = {
    SLIPWAY_REPOSITORY: repository.url,
    SLIPWAY_FORGE: "gitea",
    SLIPWAY_FORGE_TOKEN: repository.token,
    SLIPWAY_REGISTRIES: gitea.url,
  };
  return { repository, reviewer, portalVariables };
}
