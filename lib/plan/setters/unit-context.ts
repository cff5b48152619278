import type { Resource, ResourceRef } from "@/lib/model/resource";
import type { Origin } from "@/lib/render/origins";
import type { Inputs } from "@/lib/render/renderer";
import type { Workspace } from "@/lib/render/workspace";

/** One resource, in the unit that renders it. */
export interface UnitContext {
  workspace: Workspace;
  inputs: Inputs;
  target: ResourceRef;
  /** The documents that the unit's files declare. */
  origins: Origin[];
  /** The target, exactly as rendered. */
  rendered?: Resource;
  origin?: Origin;
  /** The unit's other resources. */
  neighbours: Resource[];
}
