import type { Resource } from "@/lib/model/resource";
import type { SyncerStatus } from "@/lib/model/status";

/** One source of an Argo CD Application or ApplicationSet, or a Flux Kustomization. */
export interface Reader {
  /** Absent for a source that is not a folder, such as a Helm chart. */
  path?: string;
  recurses: boolean;
  /** In place of a path: globs of the folders that it will read once they exist. */
  generates?: { include: string[]; exclude: string[] };
  repositoryUrl?: string;
  /** Where it applies what names no namespace. */
  namespace?: string;
  /** It seems to apply to another cluster than the one it lives in. */
  remote: boolean;
  /** What it may be called on the objects that it applies. */
  marks: string[];
  status: SyncerStatus;
}

export interface SyncerTool {
  collection: { apiVersion: string; plural: string; trim?(object: Resource): Resource };
  /** Where to look when the portal may not look everywhere. */
  usualNamespace: string;
  readersIn(object: Resource): Reader[];
  /** The tool's mark on an object that it applied. */
  markOn(object: Resource): string | undefined;
}
