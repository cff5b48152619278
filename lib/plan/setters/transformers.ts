// The built-in plugins under `transformers:`, which run after everything else in their layer.
import { valueAt } from "@/lib/model/resource";
import type { Layer } from "@/lib/render/renderer";
import type { PlanContext } from "../context";
import type { Draft, Location } from "../edit/draft";
import { documentsListed, listedIn, patchesOfEntry, removeItem, type Patch, type WrittenValue } from "./patches";
import type { UnitContext } from "./unit-context";

export interface Transformer extends WrittenValue {
  /** The item of `transformers:` that names it. */
  listing: Location;
  /** Empty unless it is a `PatchTransformer`. */
  patches: Patch[];
}

export async function transformersOf(context: UnitContext, layer: Layer): Promise<Transformer[]> {
  const transformers: Transformer[] = [];
  for (const item of listedIn(layer, "transformers")) {
    for (const plugin of await documentsListed(context, layer, item)) {
      const isPatch = valueAt(plugin.value, ["kind"]) === "PatchTransformer";
      transformers.push({ ...plugin, listing: item.location, patches: isPatch ? await patchesOfEntry(context, layer, plugin, true) : [] });
    }
  }
  return transformers;
}

/** Removes transformers, given in their order, with the files and entries that they leave empty. */
export async function removeTransformers(draft: Draft, { shared }: PlanContext, transformers: Transformer[]): Promise<void> {
  // Removing from the end keeps the indexes of the others valid.
  for (const { location, listing, patches } of transformers.toReversed()) {
    if (!location.inner) await draft.revise(location, () => undefined);
    if (location.inner || !(await draft.has(location.file))) await removeItem(draft, listing);
    for (const { location: body } of patches) if (!body.inner && !shared.has(body.file)) await draft.write(body.file, null);
  }
}
