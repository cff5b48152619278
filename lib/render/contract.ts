import type { PlatformConfig } from "@/lib/config/platform-config";
import type { Crd } from "@/lib/model/crd";
import type { ReleaseOutline } from "@/lib/model/helm-values";
import type { Path, Resource, ResourceRef } from "@/lib/model/resource";
import type { Unsubscribe } from "@/lib/model/runtime";
import type { Revision } from "@/lib/model/status";
import type { SyncerRef } from "@/lib/syncers/contract";
import type { DefinitionProblem } from "./definition-problems";
import type { RenderFailure } from "./index/render-index";
import type { IndexedRepository } from "./repository";

/** A resource as an environment renders it. */
export interface Declared {
  environment: string;
  resource: Resource;
  /** The manifest it comes from, relative to the repository. */
  file: string;
  /** The directory that the syncer reads. */
  root: string;
  sourceKey?: string;
  /** What applies it, where that is known. */
  syncer?: SyncerRef;
  /** The fields whose values Git does not tell, such as those that take a variable from a Secret. */
  unknownFields?: Path[];
  /** For what a chart makes, the name of its release's HelmValues. */
  releaseName?: string;
  /** Only a HelmValues has this. */
  release?: ReleaseOutline;
  /** Its name ends in a hash of its content, so each change gives it a new one. */
  isGenerated?: boolean;
  /** Equal for a resource and its counterparts in other environments. */
  lineage: string;
}

/** What the repository says about the platform at one commit. */
export interface Definitions {
  commit: string;
  /** The last good one, when `configError` is set. */
  config?: PlatformConfig;
  configError?: string;
  crds: Crd[];
  /** The documents of the `policies` folders. */
  policyDocuments: Resource[];
  /** What is missing from `crds` and `policyDocuments`, because it cannot be read. */
  problems: DefinitionProblem[];
}

export interface IndexState {
  /** The commit that `all` describes; absent until the first index is complete. */
  commit?: string;
  progress?: { done: number; total: number };
  /** Directories that do not render. */
  failures: RenderFailure[];
}

/** What Git declares: an index of main that is updated by what each commit touched. */
export interface Declarations {
  /** The planner starts from its index. */
  repository: IndexedRepository;
  /** Moves to a commit of main. Calls coalesce, and each resolves once the index has reached that commit or a later one. */
  follow(commit: string): Promise<void>;
  /** Gives the syncers that run in each cluster, by kubeconfig context. They count for the directories that no syncer in Git reads. */
  useClusterSyncers(syncers: Record<string, Resource[]>): void;
  /** Resolves once the index is no longer being saved to disk. */
  flush(): Promise<unknown>;
  /** Ready before the index is. */
  definitions(): Definitions | undefined;
  /** Undefined where that commit has no good `slipway.yaml`. */
  configAt(commit: string): Promise<PlatformConfig | undefined>;
  state(): IndexState;
  all(): Iterable<Declared>;
  /** From the index. Like `find` and `history`, it finds a generated resource whichever hash its name ends in. */
  get(environment: string, ref: ResourceRef): Declared | undefined;
  /** At any commit. */
  find(environment: string, ref: ResourceRef, commit: string): Promise<(Declared & { generatedNames?: string[] }) | undefined>;
  /** The resource that a promotion from `source` to that environment would change. */
  counterpart(source: Declared, environment: string): Declared | undefined;
  /** Newest first, along main's first parents. With `since`, only the commits after that one. */
  history(environment: string, ref: ResourceRef, options?: { limit?: number; since?: string }): Promise<Revision[]>;
  /** Fires with empty lists when only the definitions or the progress changed. */
  subscribe(listener: (delta: { upserts: Declared[]; removals: Declared[] }) => void): Unsubscribe;
}
