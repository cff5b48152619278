import type { JsonObject, Path, Resource } from "@/lib/model/resource";
import type { SyncerStatus } from "@/lib/model/status";

export interface SyncerRef {
  tool: "Argo CD" | "Flux";
  kind: string;
  namespace: string;
  name: string;
}

export interface RepositoryRef {
  repositoryUrl?: string;
  /** A branch, a tag or a commit. Without one, the repository's default branch is read. */
  revision?: string;
}

/** What one source of an Argo CD Application, or a Flux Kustomization, reads and where it applies it. */
export interface SyncSource extends RepositoryRef {
  /** Relative to the repository's root, which is ".". It is absent for a source that is not a folder, such as a Helm chart. */
  path?: string;
  recurses: boolean;
  /** The namespace of the resources that name none or, with `overridesNamespace`, of all of them. */
  namespace?: string;
  overridesNamespace?: boolean;
  /** Whether it appears to apply to another cluster than the one that it runs in. */
  remote: boolean;
  /** That other cluster's name or address, where the syncer gives one. */
  remoteCluster?: string;
}

/** A source with all that its syncer adds to the files. */
export interface SyncInstructions extends SyncSource {
  syncer: SyncerRef;
  /** The members of the syncer's object that change what is rendered, as it spells them. */
  settings: JsonObject;
  /** Where the object has `settings`. */
  settingsPath: Path;
  /** A chart from a Helm repository or a registry, which `repositoryUrl` and `revision` then describe. */
  chart?: string;
  /** Tells apart the Helm releases of an Application that has several. */
  releaseSuffix?: string;
  /** The Application's other sources that value files can name as `$ref/…`. */
  refs?: Record<string, RepositoryRef>;
  /** Argo CD does not sync to nothing by itself unless it is told that it may. */
  refusesEmpty?: boolean;
  /** Whether it removes from the cluster, unasked, what is removed from Git. */
  prunes?: boolean;
  /** Whether what it applied is deleted with it, which does not depend on `prunes`. */
  cascades?: boolean;
  hasImageUpdater?: boolean;
}

/** A source of a syncer that runs in a cluster, with the syncer's state. */
export interface LiveSource extends SyncSource {
  /** An ApplicationSet has these in place of a path: globs of the folders that it will read once they exist. */
  generates?: { include: string[]; exclude: string[] };
  /** For Flux, the `namespace/name` of the GitRepository that it reads. */
  gitRepository?: string;
  /** The names under which the syncer may appear in the tracking labels and annotations of what it applies. */
  trackingIds: string[];
  status: SyncerStatus;
}

/** One kind of Argo CD or Flux object, as the portal watches it. */
export interface SyncerKind {
  collection: { apiVersion: string; plural: string; trim?(object: Resource): Resource };
  /** Where to look when the portal may not list the kind in every namespace. */
  usualNamespace: string;
  sourcesOf(syncer: Resource): LiveSource[];
  /** Which syncer applied an object, according to the object's tracking labels or annotation. */
  trackingIdOf(object: Resource): string | undefined;
}
