import type { Catalog } from "@/lib/catalog/contract";
import type { Clusters } from "@/lib/cluster/contract";
import { assess, type Assessment } from "@/lib/health/health";
import { isWorkload } from "@/lib/model/helm-values";
import { refOf, type Resource } from "@/lib/model/resource";
import type { Runnable, Unsubscribe } from "@/lib/model/runtime";
import type { Declarations, Declared } from "@/lib/render/contract";
import { defaultNamespace, withEffectiveNamespace } from "@/lib/render/identity";
import { createEarlierVersions } from "./earlier-versions";
import {
  covers,
  createEnvironmentKinds,
  type EnvironmentKind,
  type EnvironmentKinds,
  type ResourceLocation,
  type WatchEvent,
} from "./environment-kinds";
import { createReleases } from "./releases";
import { createRollouts } from "./rollouts";
import { createEntry, entryKey, type StatusEntry } from "./status-entry";
import type { SyncerIndex } from "./syncer-index";
import { createTable, type Table } from "./table";
import type { WorkloadReader } from "./workloads";

/** Joins what Git declares with what the clusters run, and updates the result as either changes. */
export interface Inventory extends Runnable {
  table: Table;
  envKinds: EnvironmentKinds;
  /** True until the index of Git is complete for the kinds and environments on offer. Until then, entries and declarations are missing. */
  isReadingGit(): boolean;
  /** Completes an entry's drift with the fields that Git removed before the portal started. */
  compareWithHistory(entry: StatusEntry): Promise<void>;
  /** Judges the Helm releases of those Applications again. */
  updateReleasesOf(applications: string[]): void;
}

interface InventoryParts {
  catalog: Catalog;
  clusters: Clusters;
  declarations?: Declarations;
  syncers: Pick<SyncerIndex, "application">;
  workloads: WorkloadReader;
}

export function createInventory({ catalog, clusters, declarations, syncers, workloads }: InventoryParts): Inventory {
  const table = createTable();
  const envKinds = createEnvironmentKinds(catalog, clusters, onClusterEvent);
  const rollouts = createRollouts(workloads, ({ cluster, watch }, { metadata }) => {
    const upserts = [watch!.get(metadata.namespace ?? "", metadata.name) ?? []].flat();
    const sharing = envKinds.all().filter((envKind) => envKind.watch === watch);
    onClusterEvent({ cluster: cluster!, sharing, releases: [], upserts, removals: [], stateChanged: false });
  });
  const releases = createReleases(rollouts, syncers);
  /** Keyed like the entries. The key's namespace is empty where a manifest leaves it to the syncer and the environment has several. */
  const inGit = new Map<string, Declared>();
  const earlierVersions = createEarlierVersions(declarations);
  let indexed = new Set<string>();
  /** True when `slipway.yaml` has changed and the Git index still reflects the previous one. */
  let indexOutdated = false;
  let namespacePerEnvironment = false;
  let subscriptions: (Unsubscribe | undefined)[] = [];

  function locate(declared: Declared): ResourceLocation | undefined {
    const envKind = envKinds.find({ ...refOf(declared.resource), environment: declared.environment });
    // The index does not know whether a kind is namespaced when its CRD is only in the cluster.
    return envKind && { envKind, ...refOf(withEffectiveNamespace(declared.resource, envKind.environment, [envKind.kind])) };
  }

  /**
   * Entries with the same id share a dashboard row. For resources that are not in Git, `todo-dev/web` and `todo-prod/web` are taken to be
   * one service, and `shop-dev/web` another.
   */
  function rowIdOf({ declared, item }: StatusEntry): string {
    if (declared) return `git ${item.group}/${item.kind} ${declared.lineage}`;
    const stem = namespacePerEnvironment
      ? ""
      : item.namespace
          .split("-")
          .filter((word) => word !== item.environment.toLowerCase())
          .join("-");
    return `live ${item.group}/${item.kind} ${stem}/${item.name}`;
  }

  const sharingWatchWith = (envKind: EnvironmentKind): EnvironmentKind[] =>
    envKind.watch ? envKinds.all().filter(({ watch }) => watch === envKind.watch) : [envKind];

  const isOffered = ({ group, kind }: { group: string; kind: string }): boolean => catalog.findKind(kind, group) !== undefined;

  /** The pods of a workload that has an owner are for that owner's controller to judge. */
  function assessObject(envKind: EnvironmentKind, object: Resource): Assessment {
    const isOwnRollout = isWorkload(object) && !envKind.healthRule && !object.metadata.ownerReferences?.length;
    return isOwnRollout ? rollouts.assess(envKind, object) : assess(object, envKind.healthRule);
  }

  function entryOf(location: ResourceLocation, object: Resource | undefined, declared: Declared | undefined): StatusEntry | undefined {
    const { envKind, namespace, name } = location;
    const release = releases.read(location, object, declared);
    return createEntry({
      envKind,
      namespace,
      name,
      object,
      declared,
      release,
      assessment: release?.assessment ?? (object && assessObject(envKind, object)),
      isOffered,
      earlier: declared ? earlierVersions.of(declared) : [],
      indexed: indexed.has(envKind.environment.name),
      lastHealth: table.get(entryKey(envKind, namespace, name))?.item.health,
    });
  }

  /** Recomputes one resource in all the environments that share a cluster. If none of them declares it, only one shows it. */
  function update(sharing: EnvironmentKind[], namespace: string, name: string): void {
    const covering = sharing.filter((envKind) => covers(envKind, namespace));
    const object = covering[0]?.watch?.get(namespace, name);
    const declaredIn = covering.map(
      (envKind) => inGit.get(entryKey(envKind, namespace, name)) ?? (object && inGit.get(entryKey(envKind, "", name))),
    );
    const fallback = declaredIn.some(Boolean) ? undefined : (covering.find(({ environment }) => environment.namespaces) ?? covering[0]);
    covering.forEach((envKind, index) => {
      const key = entryKey(envKind, namespace, name);
      const declared = declaredIn[index];
      const entry = (declared || envKind === fallback) && entryOf({ envKind, namespace, name }, object, declared);
      if (entry) table.put(entry, rowIdOf(entry));
      else table.remove(key);
    });
  }

  function updateAllOf(sharing: EnvironmentKind[]): void {
    for (const { envKind, item } of [...table.entries]) if (sharing.includes(envKind)) update(sharing, item.namespace, item.name);
  }

  function updateEach(locations: ResourceLocation[]): void {
    for (const { envKind, namespace, name } of new Set(locations)) update(sharingWatchWith(envKind), namespace, name);
  }

  function onClusterEvent(event: WatchEvent): void {
    const { cluster, sharing, upserts, removals, stateChanged } = event;
    const isOfWorkloads = [...upserts, ...removals].slice(0, 1).some(isWorkload);
    const touched = isOfWorkloads ? releases.withWorkloads(cluster.name, event) : [];
    if (stateChanged) updateAllOf(sharing);
    for (const envKind of stateChanged ? event.releases : []) updateAllOf(sharingWatchWith(envKind));
    for (const { metadata } of [...removals, ...upserts]) update(sharing, metadata.namespace ?? "", metadata.name);
    updateEach(touched);
    table.publish(stateChanged);
  }

  /** A folder that fails to render could declare anything, so nothing in its environment is reported as unmanaged. */
  function indexedEnvironments(): Set<string> {
    const { commit, failures = [] } = declarations?.state() ?? {};
    indexOutdated &&= commit !== declarations?.definitions()?.commit;
    const names = commit && !indexOutdated ? catalog.config().environments.map(({ name }) => name) : [];
    return new Set(names.filter((name) => !failures.some(({ environment }) => environment === name)));
  }

  function rebuild(): void {
    indexed = indexedEnvironments();
    namespacePerEnvironment = catalog.config().environments.every(defaultNamespace);
    const locations = new Map<string, ResourceLocation>();
    const include = (location: ResourceLocation): unknown =>
      locations.set(entryKey(sharingWatchWith(location.envKind)[0]!, location.namespace, location.name), location);
    inGit.clear();
    releases.clear();
    for (const declared of declarations?.all() ?? []) {
      const location = locate(declared);
      if (!location) continue;
      inGit.set(entryKey(location.envKind, location.namespace, location.name), declared);
      include(location);
    }
    for (const { key, item } of [...table.entries]) {
      const envKind = envKinds.find(item);
      if (envKind && covers(envKind, item.namespace)) include({ envKind, namespace: item.namespace, name: item.name });
      else table.remove(key);
    }
    for (const envKind of envKinds.all().filter((each) => sharingWatchWith(each)[0] === each)) {
      for (const { metadata } of envKind.watch?.all() ?? []) include({ envKind, namespace: metadata.namespace ?? "", name: metadata.name });
    }
    updateEach([...locations.values()]);
    table.publish(true);
  }

  function onGitDelta({ upserts, removals }: { upserts: Declared[]; removals: Declared[] }): void {
    if (upserts.length + removals.length > 0) envKinds.refreshNamespaces();
    for (const declared of upserts) {
      const location = locate(declared);
      const previous = location && inGit.get(entryKey(location.envKind, location.namespace, location.name));
      if (previous && previous !== declared) earlierVersions.replace(previous, declared);
    }
    if ([...indexedEnvironments()].join() !== [...indexed].join()) return rebuild();
    const withoutNamespace = new Set<EnvironmentKind>();
    [...removals, ...upserts].forEach((declared, index) => {
      const location = locate(declared);
      if (!location) return;
      const { envKind, namespace, name } = location;
      if (index < removals.length) inGit.delete(entryKey(envKind, namespace, name));
      else inGit.set(entryKey(envKind, namespace, name), declared);
      if (envKind.kind.namespaced && !namespace && envKind.watch) withoutNamespace.add(envKind);
      else update(sharingWatchWith(envKind), namespace, name);
    });
    for (const envKind of withoutNamespace) updateAllOf(sharingWatchWith(envKind));
    table.publish(false);
  }

  function onPlatformChange(): void {
    if (envKinds.refresh()) {
      indexOutdated = true;
      rebuild();
    }
    envKinds.refreshNamespaces();
  }

  return {
    table,
    envKinds,
    isReadingGit: () => declarations !== undefined && (indexOutdated || !declarations.state().commit),
    async compareWithHistory({ envKind, item, declared, object }) {
      if (!declared || !object) return;
      const known = earlierVersions.of(declared);
      await earlierVersions.readHistory(declared);
      if (envKinds.find(item) !== envKind || earlierVersions.of(declared).length === known.length) return;
      update(sharingWatchWith(envKind), item.namespace, item.name);
      table.publish(false);
    },
    updateReleasesOf(applications) {
      const locations = applications.flatMap(releases.ofApplication);
      updateEach(locations);
      if (locations.length > 0) table.publish(false);
    },
    start() {
      subscriptions = [catalog.subscribe(onPlatformChange), declarations?.subscribe(onGitDelta)];
      onPlatformChange();
    },
    async stop() {
      for (const unsubscribe of subscriptions) unsubscribe?.();
      await Promise.all([envKinds.stop(), rollouts.stop()]);
    },
  };
}
