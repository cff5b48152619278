import { deepEqual } from "fast-equals";
import type { Tree } from "@/lib/git/tree";
import { refOf, valueAt, type Json, type Path, type Resource } from "@/lib/model/resource";
import type { RenderedCheckout, RenderedDocument } from "@/lib/render/checkout";
import type { Unit } from "@/lib/render/index/render-index";
import { matchOrigins, originsIn } from "@/lib/render/origins";
import { readInputs } from "@/lib/render/render";
import type { Source } from "@/lib/render/source";
import type { Workspace } from "@/lib/render/workspace";
import { locationBelow, syncerFile, type Location } from "../edit/draft";
import { settingsOf } from "./patches";
import { settersOf, type Setter } from "./setters";
import type { UnitContext } from "./unit-context";

/** The settings of a kustomization that decide a resource's identity, which no setter does. */
const identitySettings: Record<string, string[]> = { "metadata.namespace": ["namespace"], "metadata.name": ["namePrefix", "nameSuffix"] };

function lastSetterOf(setters: Setter[], field: Path, value: Json | undefined): Setter | undefined {
  return setters.findLast((each) => each.sets({ path: field, before: value, after: value }));
}

/** One of the syncer's settings is located no closer than its file. */
function inFile({ inputs: { overrides, source } }: UnitContext, location: Location | undefined): Location | undefined {
  if (location?.file !== syncerFile) return location;
  const file = overrides.at(-1)?.file ?? source.sync?.declaration?.file;
  return file === undefined ? undefined : { file, document: -1, path: [] };
}

/** Where a rendered field gets its value: in the last setter that sets it, or else in the resource's manifest. */
export async function locateField(context: UnitContext, field: Path): Promise<Location | undefined> {
  const value = valueAt(context.rendered, field);
  for (const layer of context.origin?.source.chain.toReversed() ?? []) {
    const setting = identitySettings[field.join(".")]?.find((name) => layer.settings[name]);
    if (setting) return inFile(context, settingsOf(layer, setting).at(-1)!.location);
  }
  const setters = await settersOf(context, {});
  const isOwnValue = value === undefined || field.length === 0 || deepEqual(valueAt(context.origin?.written, field), value);
  const setter = (isOwnValue ? undefined : lastSetterOf(setters, field, value)) ?? setters[0];
  return setter && inFile(context, locationBelow(setter.location, ...(setter.pathTo?.(field) ?? [])));
}

/** The setter that has the last word on each field, even where it only repeats the manifest's value. */
export async function winningLocations(context: UnitContext, fields: Path[]): Promise<(Location | undefined)[]> {
  const setters = await settersOf(context, {});
  return fields.map((field) => inFile(context, lastSetterOf(setters, field, valueAt(context.rendered, field))?.location));
}

/** Reads a unit's files, and answers a function that gives the context of any resource that it renders. */
export async function readUnit(
  workspace: Workspace,
  tree: Tree,
  source: Source,
  { path, resources }: Unit,
): Promise<(rendered: Resource) => UnitContext> {
  const inputs = await readInputs(workspace, tree, source, path);
  const [origins, all] = [await originsIn(workspace, inputs), resources.map(({ resource }) => resource)];
  const matched = matchOrigins(all, origins);
  return (rendered) => {
    const neighbours = all.filter((other) => other !== rendered);
    return { workspace, inputs, origins, rendered, neighbours, origin: matched.get(rendered), target: refOf(rendered), generatedNames: [] };
  };
}

/** Locates the fields of a checkout's rendered resources. Each unit's files are read once, however many fields are asked about. */
export function createFieldLocator({
  workspace,
  tree,
}: RenderedCheckout): (document: RenderedDocument, field: Path) => Promise<Location | undefined> {
  const units = new Map<Unit, ReturnType<typeof readUnit>>();
  return async ({ source, unit, rendered }, field) => {
    if (!units.has(unit)) units.set(unit, readUnit(workspace, tree, source, unit));
    return locateField((await units.get(unit)!)(rendered), field);
  };
}
