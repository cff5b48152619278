import type { Catalog } from "@/lib/catalog/contract";
import type { Clusters } from "@/lib/cluster/contract";
import type { Settings } from "@/lib/config/settings";
import { diagnose } from "@/lib/health/diagnosis";
import { assess } from "@/lib/health/health";
import { noWorkloads } from "@/lib/health/workloads";
import { PortalError } from "@/lib/model/errors";
import { isHelmValues } from "@/lib/model/helm-values";
import type { ResourceAddress } from "@/lib/model/links";
import { keyOf } from "@/lib/model/resource";
import { createEmitter, type Log, type Unsubscribe } from "@/lib/model/runtime";
import type { Declarations } from "@/lib/render/contract";
import { argoCd } from "@/lib/syncers/argo-cd";
import { flux } from "@/lib/syncers/flux";
import { createAccessViews } from "./access-view";
import type { Observation, StatusStore } from "./contract";
import { createDetails } from "./details";
import { stateOf, whyUnwatched } from "./environment-kinds";
import { createFeed } from "./feed";
import { entryMatcher } from "./filter";
import { createInventory, type Inventory } from "./inventory";
import { createOverviews } from "./overview";
import { createReleaseObserver } from "./release-arrival";
import { addressOfItem, assessAbsence, entryKey, type StatusEntry } from "./status-entry";
import { createSyncerIndex } from "./syncer-index";
import { createSyncerRedaction } from "./syncer-redaction";
import { createWorkloadReader, workloadRefreshMs } from "./workloads";

export interface StatusParts {
  catalog: Catalog;
  clusters: Clusters;
  declarations?: Declarations;
  /** `owner/name` of the GitOps repository. */
  repositoryName?: string;
  settings: Pick<Settings, "argoCdUrl">;
  log: Log;
}

const overviewSpacingMs = 250;

/** A cursor is the last key of its page, so it stays valid while resources come and go, and works on any replica. */
function keyAfter(cursor: string | undefined): string {
  const key = Buffer.from(cursor ?? "", "base64url").toString();
  if (cursor === undefined || / .* .+\//.test(key)) return key;
  throw new PortalError("bad-request", {
    message: "The cursor is not one that this portal gave.",
    remedy: "Pass the `next` of the previous page.",
  });
}

export function createStatusStore({ catalog, clusters, declarations, repositoryName, settings, log }: StatusParts): StatusStore {
  const changed = createEmitter<ResourceAddress[] | undefined>();
  const overviewChanged = createEmitter();
  const syncers = createSyncerIndex({
    clusters,
    kinds: [...argoCd(settings.argoCdUrl), flux],
    repositoryName,
    isMain: (revision) => declarations?.repository.workspace.repository.isMain(revision) ?? true,
    onChange(isRedeclared) {
      const running = isRedeclared && syncers.running(catalog.config().environments);
      if (running) declarations?.useClusterSyncers(running);
      changed.emit(undefined);
    },
    onApplications: (names) => inventory.updateReleasesOf(names),
  });
  const workloads = createWorkloadReader(log);
  const inventory: Inventory = createInventory({ catalog, clusters, declarations, syncers, workloads });
  const { table, envKinds } = inventory;
  const observeRelease = declarations && createReleaseObserver(declarations, log, ({ item }) => changed.emit([addressOfItem(item)]));
  const accessViewOf = createAccessViews(catalog, inventory);
  const redactSyncing = createSyncerRedaction(inventory, accessViewOf);
  const overviewPage = createOverviews(table);
  let unsubscribe: Unsubscribe | undefined;
  let overviewTimer: NodeJS.Timeout | undefined;
  let overviewNotifiedAt = 0;

  function notifyOverviews(): void {
    [overviewTimer, overviewNotifiedAt] = [undefined, Date.now()];
    overviewChanged.emit();
  }

  table.subscribe(({ changes, stateChanged }) => {
    overviewTimer ??= setTimeout(notifyOverviews, Math.max(0, overviewNotifiedAt + overviewSpacingMs - Date.now()));
    // Those who follow a generated resource know it by the name that it had before.
    if (stateChanged || changes.some(({ after }) => after?.declared?.isGenerated)) changed.emit(undefined);
    else if (changes.length > 0) changed.emit(changes.map(({ before, after }) => addressOfItem((after ?? before)!.item)));
  });

  /** Only a HelmValues, and only while its cluster answers. */
  function releaseAt(address: ResourceAddress): StatusEntry | undefined {
    const envKind = isHelmValues(address) ? envKinds.find(address) : undefined;
    const entry = envKind && table.get(entryKey(envKind, address.namespace, address.name));
    return entry?.release && stateOf(entry.envKind, address.namespace) === "live" ? entry : undefined;
  }

  function observe(address: ResourceAddress): Observation {
    const envKind = envKinds.find(address);
    if (!envKind)
      return {
        connection: "unreachable",
        health: "unknown",
        observed: false,
        cause: `${address.kind} is not offered in ${address.environment}.`,
      };
    const namespace = envKind.kind.namespaced ? address.namespace : "";
    const release = releaseAt(address);
    if (release) return observeRelease!(release);
    const state = stateOf(envKind, namespace);
    const connection = state === "live" ? "live" : "unreachable";
    const name = declarations?.get(address.environment, address)?.resource.metadata.name ?? address.name;
    const [object, entry] = [envKind.watch?.get(namespace, name), table.get(entryKey(envKind, namespace, name))];
    const assessment = !object
      ? assessAbsence(envKind, state)
      : entry?.object === object
        ? entry.assessment
        : assess(object, envKind.healthRule);
    const cause = object ? diagnose(object, assessment, noWorkloads)?.cause : assessment.message;
    return {
      connection,
      unwatchedBecause: whyUnwatched(envKind, state),
      object,
      health: assessment.health,
      observed: assessment.observed,
      cause,
    };
  }

  return {
    ...createDetails({ catalog, inventory, syncers, redactSyncing, declarations, workloads, log }),
    observe,
    subscribe: changed.subscribe,
    subscribeToOverview: overviewChanged.subscribe,
    feed: (user, filter) => createFeed(table, filter, () => accessViewOf(user, filter)),

    async list(user, filter, { limit, cursor }) {
      const after = keyAfter(cursor);
      const view = await accessViewOf(user, filter);
      const passes = entryMatcher(filter);
      const page: StatusEntry[] = [];
      let total = 0;
      for (const entry of table.entriesFor(filter.q)) {
        if (!passes(entry) || !view.sees(entry)) continue;
        total++;
        if (page.length <= limit && entry.key > after) page.push(entry);
      }
      const next = page.length > limit ? Buffer.from(page[limit - 1]!.key).toString("base64url") : null;
      return { items: page.slice(0, limit).map(({ item }) => item), total, next, stale: view.incomplete };
    },

    async overview(user, filter, page) {
      const view = await accessViewOf(user, filter);
      const names = catalog.config().environments.map(({ name }) => name);
      const shown = names.filter((name) => filter.environment === undefined || name === filter.environment);
      return overviewPage(view, filter, page, {
        environments: shown.map((name) => ({
          name,
          stale: view.staleEnvironments.has(name),
          unwatched: view.unwatched.filter(({ environment }) => environment === name).map(({ why }) => why),
        })),
        loading: view.loading,
        indexing: declarations?.state().progress ?? (inventory.isReadingGit() ? { done: 0, total: 0 } : undefined),
      });
    },

    async syncerOf(user, about, root) {
      const name = about.environment;
      const environment = catalog.config().environments.find((each) => each.name === name);
      const applied = table.entries.find(({ declared, object }) => object && declared?.root === root && declared.environment === name);
      return environment ? redactSyncing(user, about, syncers.find(environment, root, applied)) : { seen: false };
    },

    subscribeToDetail(address, listener) {
      const isSameResource = (other: ResourceAddress): boolean => other.name === address.name && keyOf(other) === keyOf(address);
      const unsubscribeListener = changed.subscribe((addresses) => (addresses?.some(isSameResource) ?? true) && listener());
      const timer = setInterval(listener, workloadRefreshMs);
      return () => {
        unsubscribeListener();
        clearInterval(timer);
      };
    },

    start() {
      const followSyncers = (): void => syncers.follow(catalog.config().environments);
      unsubscribe = catalog.subscribe(followSyncers);
      followSyncers();
      inventory.start();
    },

    async stop() {
      unsubscribe?.();
      await Promise.all([inventory.stop(), syncers.stop()]);
      clearTimeout(overviewTimer);
    },
  };
}
