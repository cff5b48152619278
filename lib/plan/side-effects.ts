// What else may differ once a change is made, because it follows from what was asked or is the means to it.
import { fieldChanges } from "@/lib/model/merge-patch";
import { keyOf, refOf } from "@/lib/model/resource";
import type { ComparedResource } from "@/lib/render/compare";
import { decidersOf, type Discovery } from "@/lib/render/discovery/discovery";
import { environmentIn, type RenderIndex } from "@/lib/render/index/render-index";
import { sourceOf, type Declaration, type Source, type Sync } from "@/lib/render/source";
import { controlsSyncing, isRenderSetting, isSyncer } from "@/lib/syncers/kinds";
import type { Goal } from "./goals";

export class SideEffects {
  /** The syncers and ConfigMaps of variables that decide the goals' fields. */
  private readonly deciders: Set<string>;
  private readonly parents: Set<string>;

  constructor(
    private readonly index: RenderIndex,
    private readonly goals: Goal[],
  ) {
    const declarations = goals.flatMap(({ environment, existing }) => {
      const root = existing && environmentIn(index, environment).roots.get(existing.sourceKey);
      return root ? decidersOf(root.source) : [];
    });
    this.deciders = new Set(declarations.map(({ source, ref }) => `${source.key} ${keyOf(ref)}`));
    this.parents = new Set(declarations.map(({ source }) => source.key));
  }

  /** Whether a goal is about the source's own syncer, as where Applications are among the kinds on offer. */
  isAskedOf(source: Source): boolean {
    const isGoal = ({ ref }: Declaration): boolean => this.goals.some(({ target }) => target.kind === ref.kind && target.name === ref.name);
    return decidersOf(source).some(isGoal);
  }

  allows(before: ComparedResource | undefined, after: ComparedResource | undefined): boolean {
    const { resource, sourceKey, isFromChart, environment } = (after ?? before)!;
    const ref = refOf(resource);
    if (isFromChart)
      return !controlsSyncing(ref) && this.goals.some((goal) => goal.environment === environment && goal.existing?.sourceKey === sourceKey);
    if (!before || !after || !this.deciders.has(`${sourceKey} ${keyOf(ref)}`)) return false;
    return fieldChanges(before.resource, after.resource).every(({ path }) =>
      isSyncer(resource) ? isRenderSetting(resource, path) || path[1] === "sources" : path[0] === "data",
    );
  }

  /** A syncer that is in no environment, and would get other settings. What that does to its resources cannot be seen. */
  unlistedChangeIn(discovery: Discovery): Sync | undefined {
    const { discovery: known, environments } = this.index;
    if (discovery.syncs === known.syncs) return undefined;
    const digests = new Map(discovery.syncs.map(sourceOf).map(({ key, digest }) => [key, digest]));
    return known.syncs.find((sync) => {
      const source = sourceOf(sync);
      const isSeen = this.parents.has(source.key) || environments.some(({ selection }) => selection.synced.has(source.key));
      return digests.get(source.key) !== source.digest && !isSeen && !this.isAskedOf(source);
    });
  }
}
