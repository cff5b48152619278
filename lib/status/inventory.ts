import type { Clusters, WatchDelta } from "@/lib/cluster/contract";
import { coversNamespace } from "@/lib/config/platform-config";
import type { Declarations, Declared } from "@/lib/render/contract";
import { defaultNamespace, withEffectiveNamespace } from "@/lib/render/identity";
import { refOf, type Resource } from "@/lib/model/resource";
import type { Runnable, Unsubscribe } from "@/lib/model/runtime";
import { createEntry, entryKey, type StatusEntry } from "./entry";
import type { Catalog } from "@/lib/catalog/contract";
import { createScopes, type Scope, type Scopes } from "./scopes";
import { createTable, type Table } from "./table";

/** The join of what Git declares and what clusters run, kept current one change at a time. */
export interface Inventory extends Runnable {
  table: Table;
  scopes: Scopes;
}

interface Place {
  scope: Scope;
  namespace: string;
  name: string;
}

export function covers({ kind, environment }: Scope, namespace: string): boolean {
  return kind.namespaced ? namespace !== "" && coversNamespace(environment, namespace) : namespace === "";
}

export function createInventory(catalog: Catalog, clusters: Clusters, declarations?: Declarations): Inventory {
  const table = createTable();
  const scopes = createScopes(catalog, clusters, onClusterDelta);
  /** By entry key. Where a manifest leaves its namespace to the syncer and the environment has several, that part is empty. */
  const inGit = new Map<string, Declared>();
  let indexed = new Set<string>();
  /** `slipway.yaml` has changed, and the index is still of the one before. */
  let indexOutdated = false;
  let namespacePerEnvironment = false;
  let subscriptions: (Unsubscribe | undefined)[] = [];

  function locate(declared: Declared): Place | undefined {
    const scope = scopes.find({ ...refOf(declared.resource), environment: declared.environment });
    // The index cannot tell a kind's scope when its CRD is only in the cluster.
    return scope && { scope, ...refOf(withEffectiveNamespace(declared.resource, scope.environment, [scope.kind.crd])) };
  }

  /** Without Git to say, `todo-dev/web` and `todo-prod/web` are taken for one service, and `shop-dev/web` for another. */
  function lineageOf({ declared, item }: StatusEntry): string {
    if (declared) return `git ${item.group}/${item.kind} ${declared.lineage}`;
    const stem = namespacePerEnvironment
      ? ""
      : item.namespace
          .split("-")
          .filter((word) => word !== item.environment.toLowerCase())
          .join("-");
    return `live ${item.group}/${item.kind} ${stem}/${item.name}`;
  }

  const sharersOf = (scope: Scope): Scope[] => (scope.watch ? scopes.all().filter(({ watch }) => watch === scope.watch) : [scope]);

  /** Recomputes one name in the environments that share a cluster, which show a live object once between them. */
  function update(sharing: Scope[], namespace: string, name: string): void {
    const covering = sharing.filter((scope) => covers(scope, namespace));
    const object = covering[0]?.watch?.get(namespace, name);
    const declaredIn = covering.map(
      (scope) => inGit.get(entryKey(scope, namespace, name)) ?? (object && inGit.get(entryKey(scope, "", name))),
    );
    const home = declaredIn.some(Boolean) ? undefined : (covering.find(({ environment }) => environment.namespaces) ?? covering[0]);
    covering.forEach((scope, index) => {
      const key = entryKey(scope, namespace, name);
      const declared = declaredIn[index];
      const known = { indexed: indexed.has(scope.environment.name), lastHealth: table.get(key)?.item.health };
      const entry = (declared || scope === home) && createEntry({ scope, namespace, name, object, declared, ...known });
      if (entry) table.put(entry, lineageOf(entry));
      else table.remove(key);
    });
  }

  function updateAllOf(sharing: Scope[]): void {
    for (const { scope, item } of [...table.entries]) if (sharing.includes(scope)) update(sharing, item.namespace, item.name);
  }

  function onClusterDelta(sharing: Scope[], { upserts, removals }: WatchDelta<Resource>, stateChanged: boolean): void {
    if (stateChanged) updateAllOf(sharing);
    for (const { metadata } of [...removals, ...upserts]) update(sharing, metadata.namespace ?? "", metadata.name);
    table.publish(stateChanged);
  }

  /** A folder that does not render may declare anything, so its environment calls nothing unmanaged. */
  function indexedEnvironments(): Set<string> {
    const { commit, failures = [] } = declarations?.state() ?? {};
    indexOutdated &&= commit !== declarations?.definitions()?.commit;
    const names = commit && !indexOutdated ? catalog.config().environments.map(({ name }) => name) : [];
    return new Set(names.filter((name) => !failures.some(({ environment }) => environment === name)));
  }

  function rebuild(): void {
    indexed = indexedEnvironments();
    namespacePerEnvironment = catalog.config().environments.every(defaultNamespace);
    const places = new Map<string, Place>();
    const note = (place: Place): unknown => places.set(entryKey(sharersOf(place.scope)[0]!, place.namespace, place.name), place);
    inGit.clear();
    for (const declared of declarations?.all() ?? []) {
      const place = locate(declared);
      if (!place) continue;
      inGit.set(entryKey(place.scope, place.namespace, place.name), declared);
      note(place);
    }
    for (const { key, item } of [...table.entries]) {
      const scope = scopes.find(item);
      if (scope && covers(scope, item.namespace)) note({ scope, namespace: item.namespace, name: item.name });
      else table.remove(key);
    }
    for (const scope of scopes.all().filter((each) => sharersOf(each)[0] === each)) {
      for (const { metadata } of scope.watch?.all() ?? []) note({ scope, namespace: metadata.namespace ?? "", name: metadata.name });
    }
    for (const { scope, namespace, name } of places.values()) update(sharersOf(scope), namespace, name);
    table.publish(true);
  }

  function onGitDelta({ upserts, removals }: { upserts: Declared[]; removals: Declared[] }): void {
    if (upserts.length + removals.length > 0) scopes.refreshNamespaces();
    if ([...indexedEnvironments()].join() !== [...indexed].join()) return rebuild();
    const unplaced = new Set<Scope>();
    [...removals, ...upserts].forEach((declared, index) => {
      const place = locate(declared);
      if (!place) return;
      const { scope, namespace, name } = place;
      if (index < removals.length) inGit.delete(entryKey(scope, namespace, name));
      else inGit.set(entryKey(scope, namespace, name), declared);
      if (scope.kind.namespaced && !namespace) unplaced.add(scope);
      else update(sharersOf(scope), namespace, name);
    });
    for (const scope of unplaced) updateAllOf(sharersOf(scope));
    table.publish(false);
  }

  function onPlatformChange(): void {
    if (scopes.refresh()) {
      indexOutdated = true;
      rebuild();
    }
    scopes.refreshNamespaces();
  }

  return {
    table,
    scopes,
    start() {
      subscriptions = [catalog.subscribe(onPlatformChange), declarations?.subscribe(onGitDelta)];
      onPlatformChange();
    },
    async stop() {
      for (const unsubscribe of subscriptions) unsubscribe?.();
      await scopes.stop();
    },
  };
}
