import { join } from "node:path";
import { deepEqual } from "fast-equals";
import { defaultPlatformConfig, type PlatformConfig } from "@/lib/config/platform-config";
import { refOf, type ResourceRef } from "@/lib/model/resource";
import { createEmitter, type Log } from "@/lib/model/runtime";
import type { Declarations, Definitions, IndexState } from "./contract";
import { counterpartsOf, familyOf } from "./index/counterparts";
import { DeclaredIndex, type Delta } from "./index/declared-index";
import { configName, FolderReader, readConfig } from "./definitions";
import { git } from "@/lib/git/git";
import { ResourceHistory } from "./history";
import { groupOfCrd, hasIdentity, withEffectiveNamespace } from "./identity";
import { plan } from "@/lib/plan/plan";
import { failuresOf, resourcesIn, buildIndex } from "./index/render-index";
import { createWorkspace } from "./workspace";
import { Repository } from "./repository";
import type { Tree } from "@/lib/git/tree";

const mostConfigVersionsTried = 50;
const progressEveryMs = 250;

export interface DeclarationsOptions {
  /** A bare repository or a checkout. Only its objects are read. */
  gitDir: string;
  cacheDir: string;
  /** A local file that stands in for the repository's `slipway.yaml`. */
  configFile?: string;
  kustomizeRemotes: string[];
  log: Log;
}

export function createDeclarations({ gitDir, cacheDir, configFile, kustomizeRemotes, log }: DeclarationsOptions): Declarations {
  const repository = new Repository(gitDir, createWorkspace(join(cacheDir, "render"), kustomizeRemotes));
  const folders = new FolderReader(repository.workspace);
  const index = new DeclaredIndex();
  const signal = createEmitter<Delta>();
  const fallback = defaultPlatformConfig();
  let definitions: Definitions | undefined;
  let state: IndexState = { failures: [] };
  let running: Promise<unknown> = Promise.resolve();
  let next: { commit: string; reached: Promise<void> } | undefined;

  const announce = (): void => signal.emit({ upserts: [], removals: [] });

  async function lastGoodConfig(commit: string): Promise<PlatformConfig | undefined> {
    if (definitions || configFile) return definitions?.config;
    const versions = await git(gitDir, ["rev-list", "--first-parent", `-n${mostConfigVersionsTried}`, commit, "--", configName]);
    for (const version of versions.split("\n").filter(Boolean)) {
      const { config } = await readConfig(await repository.objects.treeAt(version));
      if (config) return config;
    }
    return undefined;
  }

  async function define(commit: string, tree: Tree): Promise<Definitions> {
    const reading = await readConfig(tree, configFile);
    const found = reading.config ?? (await lastGoodConfig(commit));
    // Others key their caches by these objects.
    const config = deepEqual(found, definitions?.config) ? definitions?.config : found;
    const configError = reading.configError ?? (config && !reading.config ? `${configName} was removed. Restore it.` : undefined);
    return { commit, config, configError, ...(await folders.read(tree, config)) };
  }

  async function moveTo(commit: string): Promise<void> {
    if (commit === state.commit && !repository.latest?.hasPassingFailure) return;
    const startedAt = Date.now();
    const tree = await repository.objects.treeAt(commit);
    definitions = await define(commit, tree);
    announce();

    const { environments, kinds } = definitions.config ?? fallback;
    const groups = [...new Set(kinds.map(({ crd }) => groupOfCrd(crd)))];
    let announcedAt = 0;
    const onProgress = (progress: IndexState["progress"]): void => {
      // An everyday commit is indexed before anyone could read about it.
      if (state.commit && Date.now() - startedAt < 4 * progressEveryMs) return;
      state = { ...state, progress };
      if (Date.now() - announcedAt < progressEveryMs) return;
      announcedAt = Date.now();
      announce();
    };
    try {
      const surveyed = await buildIndex(repository.workspace, { tree, environments, groups, previous: repository.latest, onProgress });
      const move = await index.prepare(surveyed, groups, definitions.crds);
      repository.latest = surveyed;
      state = { commit, failures: failuresOf(surveyed) };
      const delta = move();
      log.debug(
        { commit, changed: delta.upserts.length + delta.removals.length, milliseconds: Date.now() - startedAt },
        "indexed the repository",
      );
      signal.emit(delta);
    } finally {
      state = { commit: state.commit, failures: state.failures };
    }
  }

  function follow(commit: string): Promise<void> {
    if (next) next.commit = commit;
    else {
      const reached = running.then(() => {
        const latest = next!.commit;
        next = undefined;
        return moveTo(latest);
      });
      next = { commit, reached };
      running = reached.catch(() => {});
      if (!state.commit) repository.warming = running;
    }
    return next.reached;
  }

  async function trailOf(name: string, ref: ResourceRef): Promise<ResourceHistory | undefined> {
    await repository.warming;
    const environment = (definitions?.config ?? fallback).environments.find((each) => each.name === name);
    return environment && new ResourceHistory(repository, environment, ref, definitions?.crds ?? []);
  }

  return {
    follow,
    definitions: () => definitions,
    state: () => state,
    all: () => index.all(),
    get: (environment, ref) => index.get(environment, ref),

    async find(environment, ref, commit) {
      const placed = await (await trailOf(environment, ref))?.at(commit);
      return (
        placed && {
          environment,
          resource: placed.resource,
          file: placed.file,
          root: placed.root,
          lineage: index.get(environment, ref)?.lineage ?? familyOf(placed),
        }
      );
    },

    counterpart(source, name) {
      const [from, to] = [source.environment, name].map((wanted) =>
        repository.latest?.environments.find(({ environment }) => environment.name === wanted),
      );
      if (!from || !to) return undefined;
      const crds = definitions?.crds ?? [];
      const [placed] = resourcesIn([from.roots.get(source.root)], ({ resource }) =>
        hasIdentity(resource, refOf(source.resource), from.environment, crds),
      );
      const found = placed ? counterpartsOf(placed, from, to) : [];
      return found.length === 1 ? index.get(name, refOf(withEffectiveNamespace(found[0]!.resource, to.environment, crds))) : undefined;
    },

    async history(environment, ref, options = {}) {
      const trail = await trailOf(environment, ref);
      return trail && state.commit ? trail.revisions(state.commit, options) : [];
    },

    plan: (request, context) => plan(repository, request, context),
    subscribe: signal.subscribe,
  };
}
