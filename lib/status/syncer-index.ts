import { posix } from "node:path";
import { deepEqual } from "fast-equals";
import picomatch from "picomatch";
import type { Cluster, Clusters } from "@/lib/cluster/contract";
import { watchNamespaces, type NamespacesWatch } from "@/lib/cluster/watch-namespaces";
import { coversNamespace, type Environment } from "@/lib/config/platform-config";
import { keyOf, refOf, type Resource } from "@/lib/model/resource";
import type { SyncerStatus } from "@/lib/model/status";
import type { Declared } from "@/lib/render/contract";
import { annotationsRead } from "@/lib/syncers/argo-cd/application";
import type { LiveSource, RepositoryRef, SyncerKind, SyncerRef } from "@/lib/syncers/contract";
import { gitRepositories } from "@/lib/syncers/flux";
import { repositoryOfSource } from "@/lib/syncers/flux/kustomization";
import { isSyncer, repositoryNameOf } from "@/lib/syncers/kinds";
import type { Syncing } from "./contract";

interface ResourceSample {
  object?: Resource;
  declared?: Pick<Declared, "resource" | "root" | "syncer">;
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
  /** The Application that applies to the environment under that name, while its cluster answers. */
  application(environment: Environment, ref: SyncerRef): Resource | undefined;
  /** The Applications and Kustomizations that read this repository, by kubeconfig context. Undefined while some are still loading. */
  running(environments: Environment[]): Record<string, Resource[]> | undefined;
  stop(): Promise<void>;
}

interface SyncerWatch {
  cluster: Cluster;
  kind: SyncerKind;
  watch: NamespacesWatch<Resource>;
  sources: Map<string, LiveSource[]>;
  /** Without their status, which changes all the time. */
  objects: Map<string, Resource>;
}

interface SyncerParts {
  clusters: Clusters;
  kinds: SyncerKind[];
  /** The repository as `owner/name`. Applications that read another repository are ignored. */
  repositoryName?: string;
  isMain(revision: string | undefined): boolean;
  /** `isRedeclared` is false when only the state of some syncer has changed. */
  onChange(isRedeclared: boolean): void;
  /** Called with the names of the Applications that changed in any way. */
  onApplications(names: string[]): void;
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

export function createSyncerIndex({ clusters, kinds, repositoryName, isMain, onChange, onApplications }: SyncerParts): SyncerIndex {
  let watches: SyncerWatch[] = [];

  /** A Flux Kustomization's address and revision are in its GitRepository. */
  function repositoryOf(cluster: Cluster, source: LiveSource): RepositoryRef {
    const repositories = source.gitRepository && watches.find((each) => each.cluster === cluster && each.kind === gitRepositories);
    const found = repositories && repositories.objects.get(source.gitRepository!);
    return found ? repositoryOfSource(found) : source;
  }

  function ownSourcesOf({ cluster, sources }: SyncerWatch): LiveSource[] {
    return [...sources.values()].flat().filter((source) => {
      const { repositoryUrl } = repositoryOf(cluster, source);
      return !repositoryName || !repositoryUrl || repositoryNameOf(repositoryUrl) === repositoryName.toLowerCase();
    });
  }

  function open(cluster: Cluster, kind: SyncerKind): SyncerWatch {
    const watch = watchNamespaces(cluster, kind.collection, [kind.usualNamespace]);
    const sources = new Map<string, LiveSource[]>();
    const objects = new Map<string, Resource>();
    let state = watch.state();
    watch.subscribe(({ upserts, removals }) => {
      let isRedeclared = removals.length > 0 || state !== watch.state();
      let changed = false;
      const touched = state === watch.state() ? [...removals, ...upserts] : [...removals, ...watch.all()];
      state = watch.state();
      for (const { metadata } of removals) for (const each of [sources, objects]) each.delete(`${metadata.namespace}/${metadata.name}`);
      for (const object of upserts) {
        const key = `${object.metadata.namespace}/${object.metadata.name}`;
        const current = kind.sourcesOf(object);
        const {
          apiVersion,
          metadata: { name, namespace, ownerReferences, finalizers },
          spec,
        } = object;
        const metadata = { name, namespace, ownerReferences, finalizers, annotations: annotationsRead(object) };
        const declared = { apiVersion, kind: object.kind, metadata, spec };
        changed ||= !deepEqual(sources.get(key), current);
        isRedeclared ||= !deepEqual(objects.get(key), declared);
        objects.set(key, declared);
        sources.set(key, current);
      }
      if (changed || isRedeclared) onChange(isRedeclared);
      if (kind.collection.plural === "applications") onApplications(touched.map(({ metadata }) => metadata.name));
    });
    watch.start();
    return { cluster, kind, watch, sources, objects };
  }

  return {
    follow(environments) {
      const before = watches;
      const wanted = new Set(environments.flatMap(({ cluster }) => clusters.get(cluster) ?? []));
      watches = [...wanted].flatMap((cluster) => {
        return [...kinds, gitRepositories].map(
          (kind) => before.find((each) => each.cluster === cluster && each.kind === kind) ?? open(cluster, kind),
        );
      });
      for (const each of before) if (!watches.includes(each)) void each.watch.stop();
    },

    find(environment, root, { object, declared } = {}) {
      const home = clusters.get(environment.cluster);
      const folder = root === undefined ? undefined : asDirectory(root);
      let best: { score: number; status: SyncerStatus; source: LiveSource; kind: SyncerKind } | undefined;
      for (const each of watches) {
        const { cluster, kind, watch } = each;
        const onObject = object && kind.trackingIdOf(object);
        // Service owners set `app.kubernetes.io/instance` too. A label that is in Git must not reveal another team's Application.
        const trackingId = declared && kind.trackingIdOf(declared.resource) === onObject ? undefined : onObject;
        for (const source of ownSourcesOf(each)) {
          // One Argo CD often serves several clusters, so a syncer in another cluster counts if it has a remote destination.
          if (cluster !== home && !source.remote) continue;
          const isTracked = trackingId !== undefined && source.trackingIds.includes(trackingId);
          const byPath = folder === undefined ? 0 : pathScore(source, folder);
          const elsewhere = source.namespace !== undefined && !coversNamespace(environment, source.namespace);
          // Two syncers may read one folder, of which one is pinned to a release. It is the other that a merge reaches.
          const isPinned = !isMain(repositoryOf(cluster, source).revision);
          const isDeclared =
            source.trackingIds.length > 0 && declared?.syncer?.name === source.status.name && declared.syncer.tool === source.status.tool;
          const penalty = Number(isPinned) * 4 + Number(elsewhere) * 2 + Number(cluster === home && source.remote);
          const score = (isTracked ? 100_000 : 0) + (isDeclared && !elsewhere ? 50_000 : 0) + byPath * 8 - penalty;
          if (score <= (best?.score ?? 0)) continue;
          const lost = { state: "unknown", message: "Its cluster does not answer." } as const;
          best = { score, source, kind, status: watch.state() === "live" ? source.status : { ...source.status, ...lost } };
        }
      }
      if (best) return { seen: true, syncer: best.status, applies: (other) => mayApply(best, other) };
      // The portal can say that no syncer reads the folder only if it can list every syncer in the cluster.
      const local = watches
        .filter(({ cluster, kind }) => cluster === home && kind !== gitRepositories)
        .map(({ watch }) => (watch.isComplete() ? watch.state() : "forbidden"));
      // A CRD alone, or syncers of other repositories, leave open that something else applies this one.
      const isInUse = watches.some((each) => each.cluster === home && ownSourcesOf(each).length > 0);
      return { seen: isInUse && local.every((state) => state === "live" || state === "absent") };
    },

    application(environment, { namespace, name }) {
      const home = clusters.get(environment.cluster);
      const found = watches.flatMap(({ cluster, kind, watch, sources }) => {
        const place = namespace || kind.usualNamespace;
        const isLive = kind.collection.plural === "applications" && watch.stateIn(place) === "live";
        const isForHere = sources.get(`${place}/${name}`)?.some(({ remote }) => remote !== (cluster === home));
        return (isLive && isForHere && watch.get(place, name)) || [];
      });
      // Of two with one name that both apply to other clusters, it is not known which is this environment's.
      return found.length === 1 ? found[0] : undefined;
    },

    running(environments) {
      if (watches.some(({ watch }) => watch.state() === "loading")) return undefined;
      const byContext = [...new Set(environments.map(({ cluster }) => cluster))].map((context): [string, Resource[]] => {
        const local = watches.filter(({ cluster }) => cluster === clusters.get(context));
        // An ApplicationSet's Applications are in the cluster themselves.
        const objects = local.flatMap(({ objects }) => [...objects.values()]).filter(({ kind }) => kind !== "ApplicationSet");
        return [context ?? "", objects.sort((one, other) => (keyOf(refOf(one)) < keyOf(refOf(other)) ? -1 : 1))];
      });
      return Object.fromEntries(byContext.filter(([, objects]) => objects.some(isSyncer)));
    },

    async stop() {
      await Promise.all(watches.map(({ watch }) => watch.stop()));
    },
  };
}
