// A request is resolved (resolve/), then validated by the caller, and then edited and proven (plan.ts).
import type { PlatformConfig } from "@/lib/config/platform-config";
import type { FileEdit } from "@/lib/git/commit";
import type { KindSchema } from "@/lib/model/kind-schema";
import type { Path, Resource, ResourceRef } from "@/lib/model/resource";
import type { RenderedResource, RenderIndex } from "@/lib/render/index/render-index";
import type { IndexedRepository } from "@/lib/render/repository";

/** What requests are resolved against. */
export interface PlanSource {
  repository: IndexedRepository;
  commit: string;
  config: PlatformConfig;
  /** The kinds that may be changed. */
  kinds: KindSchema[];
}

/** One resource in one environment, as it renders before a change and as it is to render after. */
export interface PlanItem {
  environment: string;
  target: ResourceRef;
  /** The directory that the syncer reads. */
  root: string;
  /** Absent for a creation. */
  before?: Resource;
  /** Absent for a deletion. */
  after?: Resource;
}

/** The fields that a promotion or a rollback copies, and the resource that it takes them from. */
export interface CopiedFields {
  resource: Resource;
  paths: Path[];
}

export interface ResolvedItem extends PlanItem {
  kind: KindSchema;
  /** Where the resource is declared now. Absent for a creation. */
  existing?: RenderedResource;
  /** For a creation, the resource as it was given. It must render so, down to a namespace that the cluster would fill in or ignore. */
  given?: Resource;
  copied?: CopiedFields;
}

/** Requests whose targets and values are known. No file has been edited yet. */
export interface Resolution extends PlanSource {
  index: RenderIndex;
  items: ResolvedItem[];
}

/** A proven change: applied to `base`, each item renders as its `after`, and nothing else differs. */
export interface Plan {
  base: string;
  items: PlanItem[];
  /** Empty when there is nothing to change. */
  edits: FileEdit[];
  /** For `git apply`. */
  patch: string;
  /** The same diff without context from neighbouring documents. */
  preview: string;
  /** What was proven, in words. */
  checks: string[];
}
