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
  /** With this, any other kind but Secret may be changed too. It gives the kind's schema, or one that leaves it unchecked. */
  schemaOf?(apiVersion: string, kind: string): Promise<KindSchema>;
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
  /** The names there that end in a hash. */
  generatedNames?: string[];
}

export interface ResolvedItem extends PlanItem {
  kind: KindSchema;
  /** Where the resource is declared now. Absent for a creation. */
  existing?: RenderedResource;
  /** The same resource in the environment's other clusters. */
  copies?: { rendered: RenderedResource; resource: Resource }[];
  /** For a creation, the resource that it goes beside. */
  near?: RenderedResource;
  /** For a creation, the resource as it was given. It must render so, down to a namespace that the cluster would fill in or ignore. */
  given?: Resource;
  copied?: CopiedFields;
}

/** Requests whose targets and values are known. No file has been edited yet. */
export interface Resolution extends PlanSource {
  index: RenderIndex;
  items: ResolvedItem[];
}

/** A resource that a chart adds or changes, as a result of an item. */
export interface ChartOutput {
  environment: string;
  before?: Resource;
  after: Resource;
  /** The fields that the chart makes up anew in each render. */
  unknownFields?: Path[];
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
  /** Those of `checks` that the patch alone does not show: how far the proof reaches, and what a chart makes of the change. */
  notes: string[];
  /** For the caller to validate, as it has the items. */
  fromCharts?: ChartOutput[];
  /** The keys of the sources whose Applications an ApplicationSet removes, so that pruning does not come into it. */
  removedSyncers?: string[];
  /** What may keep a proven change from lasting, or was left out of the proof. */
  warnings: string[];
}
