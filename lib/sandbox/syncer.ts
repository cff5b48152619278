import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { resourceOfEntry } from "@/lib/config/kind-entries";
import { parsePlatformConfig } from "@/lib/config/platform-config";
import { git } from "@/lib/git/git";
import { explain } from "@/lib/model/errors";
import type { Resource } from "@/lib/model/resource";
import type { Runnable } from "@/lib/model/runtime";
import type { AdminApi } from "./admin-api";
import { undefinedIfNotFound, type GiteaApi, type GiteaRepository } from "./gitea-api";
import { clusterRoles } from "./roles";
import { sourcesIn } from "./syncer-sources";

export interface Syncer extends Runnable {
  /** The last commit that was synced, even if the cluster refused part of it. */
  revision(): string | undefined;
  /** Nothing that reaches main after this call is applied until `resume`. */
  pause(): void;
  resume(): void;
}

export interface SyncerOptions {
  directory: string;
  cluster: Pick<AdminApi, "apply" | "request" | "pathOf">;
  gitea: Pick<GiteaApi, "request">;
  repository: Pick<GiteaRepository, "repository" | "url">;
  log(line: string): void;
}

/** Maps each object's API path to the source that declared it and its last applied content. */
type Inventory = Map<string, { source: string; applied?: string }>;

const pollMs = 500;
const retryMs = 5_000;

/** While this file exists, the syncer of that sandbox directory does nothing. */
export const pauseFileIn = (directory: string): string => join(directory, "syncer.paused");

/** A stand-in for Argo CD or Flux. It applies what changed on main and prunes what left it, but does not undo edits made in the cluster. */
export function createSyncer({ directory, cluster, gitea, repository, log }: SyncerOptions): Syncer {
  const checkout = join(directory, "syncer", "checkout");
  const inventoryFile = join(directory, "syncer", "inventory.json");
  const saved: [string, string][] = existsSync(inventoryFile) ? JSON.parse(readFileSync(inventoryFile, "utf8")).objects : [];
  const inventory: Inventory = new Map(saved.map(([path, source]) => [path, { source }]));
  const stopping = new AbortController();
  let last: { commit: string; errors: string[]; at: number } | undefined;
  let running: Promise<void> | undefined;

  async function sync(commit: string): Promise<string[]> {
    const config = parsePlatformConfig(readFileSync(join(checkout, "slipway.yaml"), "utf8"));
    // This does the job of the platform engineer who would add a newly offered kind to the chart's values.
    const roles = { path: "roles", render: async () => clusterRoles(config.kinds.map((entry) => resourceOfEntry(entry, []))) };
    const limit = pLimit(4);
    const renderings = [roles, ...(await sourcesIn(checkout, config))].map(({ path, render }) => ({
      source: path,
      outcome: limit(() => (stopping.signal.aborted ? Promise.reject(stopping.signal.reason) : render())).catch(explain),
    }));
    const errors = new Map<string, string>();
    const declared = new Set<string>();

    async function apply(source: string, resource: Resource): Promise<void> {
      const [path, applied] = [await cluster.pathOf(resource), JSON.stringify(resource)];
      declared.add(path);
      if (inventory.get(path)?.applied !== applied) await cluster.apply(resource);
      inventory.set(path, { source, applied });
    }

    for (const { source, outcome } of renderings) {
      const resources = await outcome;
      if (typeof resources === "string") errors.set(source, resources);
      else for (const resource of resources) await apply(source, resource).catch((error: unknown) => errors.set(source, explain(error)));
    }
    for (const [path, { source }] of inventory) {
      // Do not prune from a source that failed, because its contents are unknown. Never prune a CRD, which would delete its resources too.
      if (declared.has(path) || errors.has(source) || path.includes("/customresourcedefinitions/")) continue;
      await cluster.request("DELETE", path).catch(undefinedIfNotFound);
      inventory.delete(path);
    }
    writeFileSync(
      inventoryFile,
      JSON.stringify({ version: 1, commit, objects: [...inventory].map(([path, { source }]) => [path, source]) }),
    );
    return [...errors].map(([source, problem]) => `${source}: ${problem}`);
  }

  async function poll(): Promise<void> {
    const {
      commit: { id: commit },
    } = await gitea.request<{ commit: { id: string } }>("GET", `/repos/${repository.repository}/branches/main`);
    const due = commit !== last?.commit || (last.errors.length > 0 && Date.now() - last.at > retryMs);
    if (!due || existsSync(pauseFileIn(directory))) return;
    const plain = { env: { GIT_CONFIG_GLOBAL: "/dev/null", no_proxy: "127.0.0.1" } };
    if (!existsSync(join(checkout, ".git"))) await git(checkout, ["init", "--quiet"], plain);
    await git(checkout, ["fetch", "--quiet", `${repository.url}.git`, "main"], plain);
    await git(checkout, ["checkout", "--quiet", "--force", "--detach", commit], plain);
    const errors = await sync(commit).catch((error: unknown) => [explain(error)]);
    const isNew = commit !== last?.commit || String(errors) !== String(last.errors);
    if (isNew && !stopping.signal.aborted)
      log([`Stand-in syncer: applied ${commit.slice(0, 7)}${errors.length > 0 ? ", except:" : ""}`, ...errors].join("\n  "));
    last = { commit, errors, at: Date.now() };
  }

  async function run(): Promise<void> {
    mkdirSync(checkout, { recursive: true });
    let reported: string | undefined;
    while (!stopping.signal.aborted) {
      const problem = await poll().then(() => undefined, explain);
      if (problem && problem !== reported && !stopping.signal.aborted) log(`Stand-in syncer: cannot read main: ${problem}`);
      reported = problem;
      await sleep(pollMs, undefined, { signal: stopping.signal }).catch(() => undefined);
    }
  }

  return {
    revision: () => last?.commit,
    pause: () => writeFileSync(pauseFileIn(directory), ""),
    resume: () => rmSync(pauseFileIn(directory), { force: true }),
    start: () => void (running ??= run()),
    async stop() {
      stopping.abort();
      await running;
    },
  };
}
