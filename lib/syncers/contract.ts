import type { Resource } from "@/lib/model/resource";
import type { SyncerStatus } from "@/lib/model/status";

/** What one source of an Argo CD Application, or a Flux Kustomization, reads and where it applies it. */
export interface SyncSource {
  /** Relative to the repository's root, which is ".". It is absent for a source that is not a folder, such as a Helm chart. */
  path?: string;
  recurses: boolean;
  repositoryUrl?: string;
  /** The namespace of the resources that name none or, with `overridesNamespace`, of all of them. */
  namespace?: string;
  overridesNamespace?: boolean;
  /** Whether it appears to apply to another cluster than the one that it runs in. */
  remote: boolean;
  /** That other cluster's name or address, where the syncer gives one. */
  remoteCluster?: string;
}

/** A source of a syncer that runs in a cluster, with the syncer's state. */
export interface LiveSource extends SyncSource {
  /** An ApplicationSet has these in place of a path: globs of the folders that it will read once they exist. */
  generates?: { include: string[]; exclude: string[] };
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
