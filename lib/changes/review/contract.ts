import type { ChangeToReview } from "@/lib/catalog/add-ons";
import type { Environment, PlatformConfig } from "@/lib/config/platform-config";
import type { Finding } from "@/lib/model/change";
import type { Resource } from "@/lib/model/resource";
import type { PlanItem, ResolvedItem } from "@/lib/plan/contract";
import type { PolicyResult } from "@/lib/policy/engine";
import type { Definitions } from "@/lib/render/contract";
import type { ResourceChange } from "@/lib/render/diff";
import type { RenderIndex } from "@/lib/render/index/render-index";
import type { Workspace } from "@/lib/render/workspace";
import type { ValidateChange } from "@/lib/validation/change";

/** What a resource is checked against. */
export interface Rules extends Pick<ChangeToReview, "kind" | "admission" | "platform"> {
  validate: ValidateChange;
  /** What these rules are known to lack. */
  caveat?: string;
}

/** `namespaces` are those that the environment renders, as far as they are at hand. */
export type RulesFor = (environment: Environment, resource: Resource, namespaces: Resource[]) => Promise<Rules>;

/** Everything that a review takes from main. Nothing in it comes from the tree that is reviewed. */
export interface ReviewContext {
  workspace: Workspace;
  index: RenderIndex;
  config: PlatformConfig;
  definitions: Pick<Definitions, "crds" | "policyDocuments" | "problems">;
  /** For the items of one review. */
  rulesOf(items: PlanItem[]): RulesFor;
  /** The syncer that a cluster says applies the item, for a directory that no syncer in Git reads. */
  liveSyncerOf?(item: PlanItem): Promise<{ tool: string; name: string; prunes: boolean } | undefined>;
  /** Further checks on an item that the API server would admit. `items` are all that are checked. */
  checkFurther?(item: ResolvedItem, items: ResolvedItem[]): PolicyResult | undefined;
  /** Past any of these, the review throws `too-large`. */
  limits?: ReviewLimits;
}

export interface ReviewLimits {
  /** Changed files and folders, and the size of the files. */
  entries: number;
  fileBytes: number;
  /** Kustomizations, charts and plain files that have to be rendered. */
  units: number;
  resources: number;
}

/** One resource that would change. It holds no Secret's values. */
export interface ReviewedChange extends ResourceChange {
  /** The same as an item, whose environment has no cluster after its name. */
  item: PlanItem;
  findings: Finding[];
}

export interface UncomparedDirectory extends Pick<PlanItem, "environment" | "root"> {
  action: "create" | "update" | "delete";
  /** It would not render after the merge, through its own fault. */
  isBroken: boolean;
}

/** What merging a tree into main would do, and what its reviewers should know. */
export interface TreeReview {
  changes: ReviewedChange[];
  /** What main renders from the directories that would no longer render. */
  broken: PlanItem[];
  /** The directories that do not render on one side, and of which no resource is known. */
  uncompared: UncomparedDirectory[];
  /** Those that are about no one resource. */
  findings: Finding[];
  /** Whether any environment reads a file that differs. */
  isRead: boolean;
  /** The files that differ. */
  paths: string[];
  /** The units that read them, and every file of those units. Main changes the review only by changing one of these, or `paths`. */
  units: string[];
  inputs: string[];
  /** Something did not render, perhaps for want of a file, so any commit to main may change the review. */
  hasFailure: boolean;
}

export function findingsOf({ changes, findings }: TreeReview): Finding[] {
  return [...changes.flatMap((change) => change.findings), ...findings];
}
