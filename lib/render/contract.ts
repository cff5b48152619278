import type { PlatformConfig } from "@/lib/config/platform-config";
import type { FileEdit } from "@/lib/git/commit";
import type { ChangeRequest } from "@/lib/model/change-request";
import type { Crd } from "@/lib/model/crd";
import type { Resource, ResourceRef } from "@/lib/model/resource";
import type { Unsubscribe } from "@/lib/model/runtime";
import type { Revision } from "@/lib/model/status";

/** A resource as an environment renders it. */
export interface Declared {
  environment: string;
  resource: Resource;
  /** The manifest it comes from, relative to the repository. */
  file: string;
  /** The directory that the syncer reads. */
  root: string;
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
}

/** A proven change: applied to `base`, the target renders as `after` and nothing else differs. */
export interface Plan {
  base: string;
  environment: string;
  root: string;
  target: ResourceRef;
  before?: Resource;
  after?: Resource;
  /** Empty when there is nothing to change. */
  edits: FileEdit[];
  /** For `git apply`. */
  patch: string;
  /** The same diff without context from neighbouring documents. */
  preview: string;
  /** What was proven, in words. */
  checks: string[];
}

export interface PlanOptions {
  commit: string;
  config: PlatformConfig;
  /** The kinds that may be changed. */
  crds: Crd[];
  /** A created resource must render with nothing added. Otherwise it takes the labels and annotations that its overlay gives to all. */
  exact?: boolean;
  /** Called with the resolved values before any file is edited. It refuses by throwing. */
  judge(resolved: { target: ResourceRef; before?: Resource; after?: Resource }): Promise<void>;
}

export interface IndexState {
  /** The commit that `all` describes; absent until the first index is complete. */
  commit?: string;
  progress?: { done: number; total: number };
  /** Directories that do not render. */
  failures: { environment: string; root: string; message: string }[];
}

/** What Git declares: an index of main that is updated by what each commit touched, and the planner on top of it. */
export interface Declarations {
  /** Moves to a commit of main. Calls coalesce, and each resolves once the index has reached that commit or a later one. */
  follow(commit: string): Promise<void>;
  /** Ready before the index is. */
  definitions(): Definitions | undefined;
  state(): IndexState;
  all(): Iterable<Declared>;
  /** From the index. */
  get(environment: string, ref: ResourceRef): Declared | undefined;
  /** At any commit. */
  find(environment: string, ref: ResourceRef, commit: string): Promise<Declared | undefined>;
  /** The resource that a promotion from `source` to that environment would change. */
  counterpart(source: Declared, environment: string): Declared | undefined;
  /** Newest first, along main's first parents. With `since`, only the commits after that one. */
  history(environment: string, ref: ResourceRef, options?: { limit?: number; since?: string }): Promise<Revision[]>;
  /** Throws `name-taken`, `not-found`, `invalid` or `refused`. */
  plan(request: ChangeRequest, context: PlanOptions): Promise<Plan>;
  /** Fires with empty lists when only the definitions or the progress changed. */
  subscribe(listener: (delta: { upserts: Declared[]; removals: Declared[] }) => void): Unsubscribe;
}
