// The built-in plugins under `transformers:`, which run after everything else in their layer.
import { valueAt } from "@/lib/model/resource";
import type { Layer } from "@/lib/render/kustomize/inputs";
import type { Draft, Site } from "../edit/draft";
import { documentsListed, itemsOf, patchesOfEntry, removeItem, settingOf, type Patch, type Written } from "./patches";
import type { PlanContext } from "../context";

export interface Transformer extends Written {
  /** The item of `transformers:` that names it. */
  listing: Site;
  /** Empty unless it is a `PatchTransformer`. */
  patches: Patch[];
}

export async function transformersOf(scene: PlanContext, layer: Layer): Promise<Transformer[]> {
  const transformers: Transformer[] = [];
  for (const item of itemsOf(settingOf(layer, "transformers"))) {
    for (const plugin of await documentsListed(scene, layer, item)) {
      const isPatch = valueAt(plugin.value, ["kind"]) === "PatchTransformer";
      transformers.push({ ...plugin, listing: item.site, patches: isPatch ? await patchesOfEntry(scene, layer, plugin, true) : [] });
    }
  }
  return transformers;
}

/** Removes transformers, given in their order, with the files and entries that they leave empty. */
export async function removeTransformers(draft: Draft, { shared }: PlanContext, transformers: Transformer[]): Promise<void> {
  // Last first, so that the indexes of the others hold.
  for (const { site, listing, patches } of transformers.toReversed()) {
    if (!site.inner) await draft.revise(site, () => undefined);
    if (site.inner || !(await draft.has(site.file))) await removeItem(draft, listing);
    for (const { site: body } of patches) if (!body.inner && !shared.has(body.file)) await draft.write(body.file, null);
  }
}
