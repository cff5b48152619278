import { join } from "node:path";
import { deepEqual } from "fast-equals";
import { groupOfEntry } from "@/lib/config/kind-entries";
import { defaultPlatformConfig, type PlatformConfig } from "@/lib/config/platform-config";
import { git } from "@/lib/git/git";
import type { Tree } from "@/lib/git/tree";
import { coalesce } from "@/lib/model/coalesce";
import type { ChartPuller } from "@/lib/model/helm-values";
import { kindSchemaOfCrd, type KindSchema } from "@/lib/model/kind-schema";
import { refOf, type ResourceRef } from "@/lib/model/resource";
import { createEmitter, type Log } from "@/lib/model/runtime";
import type { Declarations, Definitions, IndexState } from "./contract";
import { configName, FolderReader, readConfig } from "./definitions";
import type { DiscoveryOptions } from "./discovery/discovery";
import { ResourceHistory } from "./history";
import { hasIdentity, withEffectiveNamespace } from "./identity";
import { buildIndex } from "./index/build-index";
import { counterpartGroupOf, counterpartsOf } from "./index/counterparts";
import { DeclaredIndex, type Delta } from "./index/declared-index";
import { failuresOf, resourcesIn } from "./index/render-index";
import { SavedIndex } from "./index/saved-index";
import { OwnRepository, type OwnRepositoryOptions } from "./own-repository";
import { IndexedRepository } from "./repository";
import { createWorkspace } from "./workspace";

const mostConfigVersionsTried = 50;
const progressEveryMs = 250;
/** A restart renders again what has changed since the index was saved, which is little within this time. */
const saveEveryMs = 10 * 60_000;

export interface DeclarationsOptions extends OwnRepositoryOptions {
  /** A bare repository or a checkout. Only its objects are read. */
  gitDir: string;
  cacheDir: string;
  /** A local file that stands in for the repository's `slipway.yaml`. */
  configFile?: string;
  /** A draft that stands in for a `slipway.yaml` that does not exist yet. */
  draft?: PlatformConfig;
  kustomizeRemotes: string[];
  pullChart?: ChartPuller;
  log: Log;
}

export function createDeclarations({
  gitDir,
  cacheDir,
  configFile,
  draft,
  kustomizeRemotes,
  pullChart,
  log,
  ...own
}: DeclarationsOptions): Declarations {
  const repository = new IndexedRepository(
    createWorkspace(new OwnRepository(gitDir, own), join(cacheDir, "render"), kustomizeRemotes, pullChart),
  );
  const folders = new FolderReader(repository.workspace);
  const index = new DeclaredIndex();
  const changed = createEmitter<Delta>();
  const fallback = defaultPlatformConfig();
  let definitions: Definitions | undefined;
  let state: IndexState = { failures: [] };
  let wanted = "";
  /** Until the clusters have answered, those that the saved index had. */
  let clusterSyncers: DiscoveryOptions["clusterSyncers"] | undefined;
  const saved = new SavedIndex(repository.workspace, cacheDir);
  let savedAt = 0;
  let saving: Promise<unknown> = Promise.resolve();

  const knownKinds = (): KindSchema[] => definitions?.crds.map(kindSchemaOfCrd) ?? [];
  const announce = (): void => changed.emit({ upserts: [], removals: [] });

  async function configIn(tree: Tree): Promise<Pick<Definitions, "config" | "configError">> {
    return { config: draft, ...(await readConfig(tree, configFile)) };
  }

  async function lastGoodConfig(commit: string): Promise<PlatformConfig | undefined> {
    if (definitions || configFile) return definitions?.config;
    const versions = await git(gitDir, ["rev-list", "--first-parent", `-n${mostConfigVersionsTried}`, commit, "--", configName]);
    for (const version of versions.split("\n").filter(Boolean)) {
      const { config } = await readConfig(await repository.objects.treeAt(version));
      if (config) return config;
    }
    return undefined;
  }

  async function readDefinitions(commit: string, tree: Tree): Promise<Definitions> {
    const reading = await configIn(tree);
    const found = reading.config ?? (await lastGoodConfig(commit));
    // Others key their caches by these objects.
    const config = deepEqual(found, definitions?.config) ? definitions?.config : found;
    const configError = reading.configError ?? (config && !reading.config ? `${configName} was removed. Restore it.` : undefined);
    return { commit, config, configError, ...(await folders.read(tree, config)) };
  }

  async function moveTo(commit: string): Promise<void> {
    const hasOtherSyncers = clusterSyncers !== undefined && !deepEqual(clusterSyncers, repository.latest?.discovery.options.clusterSyncers);
    if (commit === state.commit && !hasOtherSyncers && !repository.latest?.hasTransientFailure) return;
    const startedAt = Date.now();
    const tree = await repository.objects.treeAt(commit);
    definitions = await readDefinitions(commit, tree);
    announce();

    const layout = definitions.config ?? fallback;
    const groups = [...new Set(layout.kinds.map(groupOfEntry))];
    let announcedAt = 0;
    const onProgress = (progress: IndexState["progress"]): void => {
      // An ordinary commit is indexed so quickly that showing its progress would only flicker.
      if (state.commit && Date.now() - startedAt < 4 * progressEveryMs) return;
      state = { ...state, progress };
      if (Date.now() - announcedAt < progressEveryMs) return;
      announcedAt = Date.now();
      announce();
    };
    try {
      const previous = repository.latest ?? (await saved.load());
      const rendered = await buildIndex(repository.workspace, {
        tree,
        layout,
        groups,
        clusterSyncers,
        previous,
        onProgress,
      });
      const move = await index.prepare(rendered, groups, knownKinds());
      repository.latest = rendered;
      if (hasOtherSyncers) repository.forget();
      state = { commit, failures: failuresOf(rendered) };
      const delta = move();
      log.debug(
        { commit, changed: delta.upserts.length + delta.removals.length, milliseconds: Date.now() - startedAt },
        "indexed the repository",
      );
      changed.emit(delta);
      if (Date.now() - savedAt < saveEveryMs && Date.now() - startedAt < 5_000) return;
      savedAt = Date.now();
      saving = saved.save(commit, rendered).catch((error: unknown) => log.warn({ err: error }, "the index could not be saved"));
    } finally {
      state = { commit: state.commit, failures: state.failures };
    }
  }

  const moveToWanted = coalesce(() => moveTo(wanted));

  function follow(commit: string): Promise<void> {
    wanted = commit;
    const reached = moveToWanted();
    if (!state.commit) repository.warming = reached.catch(() => {});
    return reached;
  }

  async function historyOf(name: string, ref: ResourceRef): Promise<ResourceHistory | undefined> {
    await repository.warming;
    const layout = definitions?.config ?? fallback;
    const environment = layout.environments.find((each) => each.name === name);
    return environment && new ResourceHistory(repository, layout, environment, ref, knownKinds());
  }

  return {
    repository,
    follow,
    useClusterSyncers(syncers) {
      if (deepEqual(syncers, clusterSyncers)) return;
      clusterSyncers = syncers;
      if (wanted) follow(wanted).catch((error: unknown) => log.warn({ err: error }, "the clusters' syncers could not be followed"));
    },
    flush: () => saving,
    definitions: () => definitions,
    configAt: async (commit) => (await configIn(await repository.objects.treeAt(commit))).config,
    state: () => state,
    all: () => index.all(),
    get: (environment, ref) => index.get(environment, ref),

    async find(environment, ref, commit) {
      const found = await (await historyOf(environment, ref))?.at(commit);
      return (
        found && {
          environment,
          resource: found.resource,
          file: found.file,
          root: found.root,
          ...(found.generatedNames && { generatedNames: found.generatedNames }),
          ...(found.release && { release: found.release }),
          lineage: index.get(environment, ref)?.lineage ?? counterpartGroupOf(found),
        }
      );
    },

    counterpart(source, name) {
      const [from, to] = [source.environment, name].map((wanted) =>
        repository.latest?.environments.find(({ environment }) => environment.name === wanted),
      );
      if (!from || !to) return undefined;
      const kinds = knownKinds();
      const [found] = resourcesIn([from.roots.get(source.sourceKey ?? source.root)], ({ resource }) =>
        hasIdentity(resource, refOf(source.resource), from.environment, kinds),
      );
      const counterparts = found ? counterpartsOf(found, from, to) : [];
      return counterparts.length === 1
        ? index.get(name, refOf(withEffectiveNamespace(counterparts[0]!.resource, to.environment, kinds)))
        : undefined;
    },

    async history(environment, ref, options = {}) {
      const history = await historyOf(environment, ref);
      return history && state.commit ? history.revisions(state.commit, options) : [];
    },

    subscribe: changed.subscribe,
  };
}
