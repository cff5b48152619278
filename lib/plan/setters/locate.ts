import { deepEqual } from "fast-equals";
import { refOf, valueAt, type Path, type Resource } from "@/lib/model/resource";
import type { RenderedCheckout, RenderedDocument } from "@/lib/render/checkout";
import type { Unit } from "@/lib/render/index/render-index";
import { matchOrigins, originsIn, type Origin } from "@/lib/render/origins";
import { readInputs } from "@/lib/render/render";
import type { Inputs } from "@/lib/render/renderer";
import { locationBelow, type Location } from "../edit/draft";
import { settingOf } from "./patches";
import { settersOf } from "./setters";
import type { UnitContext } from "./unit-context";

/** The settings of a kustomization that decide a resource's identity, which no setter does. */
const identitySettings: Record<string, string[]> = { "metadata.namespace": ["namespace"], "metadata.name": ["namePrefix", "nameSuffix"] };

/** Where a rendered field gets its value: in the last setter that sets it, or else in the resource's manifest. */
export async function locateField(context: UnitContext, field: Path): Promise<Location | undefined> {
  const value = valueAt(context.rendered, field);
  for (const layer of context.origin?.source.chain.toReversed() ?? []) {
    const setting = identitySettings[field.join(".")]?.find((name) => layer.settings[name]);
    if (setting) return settingOf(layer, setting).location;
  }
  const setters = await settersOf(context, {});
  const isOwnValue = value === undefined || field.length === 0 || deepEqual(valueAt(context.origin?.written, field), value);
  const setter =
    (isOwnValue ? undefined : setters.findLast((each) => each.sets({ path: field, before: value, after: value }))) ?? setters[0];
  return setter && locationBelow(setter.location, ...(setter.pathTo?.(field) ?? []));
}

/** Locates the fields of a checkout's rendered resources. Each unit's files are read once, however many fields are asked about. */
export function createFieldLocator({
  workspace,
  tree,
}: RenderedCheckout): (document: RenderedDocument, field: Path) => Promise<Location | undefined> {
  async function read({
    path,
    resources,
  }: Unit): Promise<{ inputs: Inputs; origins: Origin[]; all: Resource[]; matched: Map<Resource, Origin> }> {
    const inputs = await readInputs(workspace, tree, path);
    const [origins, all] = [await originsIn(workspace, inputs), resources.map(({ resource }) => resource)];
    return { inputs, origins, all, matched: matchOrigins(all, origins) };
  }
  const units = new Map<Unit, ReturnType<typeof read>>();
  return async ({ unit, rendered }, field) => {
    if (!units.has(unit)) units.set(unit, read(unit));
    const { inputs, origins, all, matched } = await units.get(unit)!;
    const neighbours = all.filter((other) => other !== rendered);
    return locateField({ workspace, inputs, origins, rendered, neighbours, origin: matched.get(rendered), target: refOf(rendered) }, field);
  };
}
