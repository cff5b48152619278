import { posix } from "node:path";
import { deepEqual } from "fast-equals";
import picomatch from "picomatch";
import type { Cluster, Clusters } from "@/lib/cluster/contract";
import { watchNamespaces, type NamespacesWatch } from "@/lib/cluster/watch-namespaces";
import { coversNamespace, type Environment } from "@/lib/config/platform-config";
import type { Resource } from "@/lib/model/resource";
import type { SyncerStatus } from "@/lib/model/status";
import type { LiveSource, SyncerKind } from "@/lib/syncers/contract";
import type { Syncing } from "./contract";

interface ResourceSample {
  object?: Resource;
  declared?: { resource: Resource; root: string };
}

export interface SyncerMatch extends Syncing {
  /** Whether the same syncer may also apply that other resource. */
  applies?(other: ResourceSample): boolean;
}

export interface SyncerIndex {
  /** Watches the clusters of these environments, and no others. */
  follow(environments: Environment[]): void;
  /** Finds the syncer that applies a folder. `sample` is a resource from it, whose tracking labels are better evidence than paths. */
  find(environment: Environment, root: string | undefined, sample: ResourceSample | undefined): SyncerMatch;
  stop(): Promise<void>;
}

interface SyncerWatch {
  cluster: Cluster;
  kind: SyncerKind;
  watch: NamespacesWatch<Resource>;
  sources: Map<string, LiveSource[]>;
}

interface SyncerParts {
  clusters: Clusters;
  kinds: SyncerKind[];
  /** The repository as `owner/name`. Applications that read another repository are ignored. */
  repositoryName?: string;
  onChange(): void;
}

const asDirectory = (path: string): string => posix.join("/", path, "/");

/** Zero if the source does not read the folder. Otherwise, the deeper the source's own path, the higher the score. */
function pathScore({ path, recurses, generates }: LiveSource, root: string): number {
  if (generates) return Number(picomatch.isMatch(root, generates.include.map(asDirectory), { ignore: generates.exclude.map(asDirectory) }));
  if (path === undefined) return 0;
  const directory = asDirectory(path);
  return directory === root || (recurses && root.startsWith(directory)) ? 1 + directory.length : 0;
}

function mayApply({ source, kind }: { source: LiveSource; kind: SyncerKind }, { object, declared }: ResourceSample): boolean {
  const trackingId = object && kind.trackingIdOf(object);
  return trackingId && source.trackingIds.includes(trackingId)
    ? true
    : declared !== undefined && pathScore(source, asDirectory(declared.root)) > 0;
}

export function createSyncerIndex({ clusters, kinds, repositoryName, onChange }: SyncerParts): SyncerIndex {
  let watches: SyncerWatch[] = [];

  function readsOurRepository({ repositoryUrl }: LiveSource): boolean {
    if (!repositoryName || !repositoryUrl) return true;
    const ownerAndName = repositoryUrl
      .replace(/(\.git)?\/*$/, "")
      .split(/[/:]/)
      .slice(-2)
      .join("/");
    return ownerAndName.toLowerCase() === repositoryName.toLowerCase();
  }

  function open(cluster: Cluster, kind: SyncerKind): SyncerWatch {
    const watch = watchNamespaces(cluster, kind.collection, [kind.usualNamespace]);
    const sources = new Map<string, LiveSource[]>();
    let state = watch.state();
    watch.subscribe(({ upserts, removals }) => {
      let changed = removals.length > 0 || state !== watch.state();
      state = watch.state();
      for (const { metadata } of removals) sources.delete(`${metadata.namespace}/${metadata.name}`);
      for (const object of upserts) {
        const key = `${object.metadata.namespace}/${object.metadata.name}`;
        const current = kind.sourcesOf(object).filter(readsOurRepository);
        changed ||= !deepEqual(sources.get(key), current);
        sources.set(key, current);
      }
      if (changed) onChange();
    });
    watch.start();
    return { cluster, kind, watch, sources };
  }

  return {
    follow(environments) {
      const before = watches;
      const wanted = new Set(environments.flatMap(({ cluster }) => clusters.get(cluster) ?? []));
      watches = [...wanted].flatMap((cluster) => {
        return kinds.map((kind) => before.find((each) => each.cluster === cluster && each.kind === kind) ?? open(cluster, kind));
      });
      for (const each of before) if (!watches.includes(each)) void each.watch.stop();
    },

    find(environment, root, { object, declared } = {}) {
      const home = clusters.get(environment.cluster);
      const folder = root === undefined ? undefined : asDirectory(root);
      let best: { score: number; status: SyncerStatus; source: LiveSource; kind: SyncerKind } | undefined;
      for (const { cluster, kind, watch, sources } of watches) {
        const onObject = object && kind.trackingIdOf(object);
        // Service owners set `app.kubernetes.io/instance` too. A label that is in Git must not reveal another team's Application.
        const trackingId = declared && kind.trackingIdOf(declared.resource) === onObject ? undefined : onObject;
        for (const source of [...sources.values()].flat()) {
          // One Argo CD often serves several clusters, so a syncer in another cluster counts if it has a remote destination.
          if (cluster !== home && !source.remote) continue;
          const isTracked = trackingId !== undefined && source.trackingIds.includes(trackingId);
          const byPath = folder === undefined ? 0 : pathScore(source, folder);
          const elsewhere = source.namespace !== undefined && !coversNamespace(environment, source.namespace);
          const score = (isTracked ? 10_000 : 0) + byPath * 4 - Number(elsewhere) * 2 - Number(cluster === home && source.remote);
          if (score <= (best?.score ?? 0)) continue;
          const lost = { state: "unknown", message: "Its cluster does not answer." } as const;
          best = { score, source, kind, status: watch.state() === "live" ? source.status : { ...source.status, ...lost } };
        }
      }
      if (best) return { seen: true, syncer: best.status, applies: (other) => mayApply(best, other) };
      // The portal can say that no syncer reads the folder only if it can list every syncer in the cluster.
      const local = watches
        .filter(({ cluster }) => cluster === home)
        .map(({ watch }) => (watch.isComplete() ? watch.state() : "forbidden"));
      // A CRD alone, or syncers of other repositories, leave open that something else applies this one.
      const isInUse = watches.some(({ cluster, sources }) => cluster === home && [...sources.values()].some(({ length }) => length > 0));
      return { seen: isInUse && local.every((state) => state === "live" || state === "absent") };
    },

    async stop() {
      await Promise.all(watches.map(({ watch }) => watch.stop()));
    },
  };
}
