// Whether a live object has the values that a change asked for, among all that the cluster and others add to it.
import { deepEqual } from "fast-equals";
import { mismatches, type ContainsOptions } from "@/lib/health/contains";
import { isNative, isRespelled } from "@/lib/health/stored-form";
import { couldBecome, hasVariable } from "@/lib/health/variables";
import { isJsonObject, valueAt, type Json, type Path, type Resource } from "@/lib/model/resource";

/** What the live object has to show. Without `after`, it has to be gone. */
export interface Goal {
  paths: Path[];
  /** Both as the API server would store them, with its defaults. */
  before?: Resource;
  after?: Resource;
}

/** Leaves out the named items that neither version has, such as a sidecar or a variable that a webhook or Reloader added. */
function withoutAddedItems(live: Json | undefined, declared: (Json | undefined)[]): Json | undefined {
  const within = (key: string): (Json | undefined)[] => declared.map((each) => valueAt(each, [key]));
  if (isJsonObject(live))
    return Object.fromEntries(Object.entries(live).map(([key, value]) => [key, withoutAddedItems(value, within(key))]));
  if (!Array.isArray(live)) return live;
  const items = declared.filter(Array.isArray).flat() as Json[];
  return live.flatMap((item) => {
    const name = valueAt(item, ["name"]);
    if (name === undefined) return [item];
    const isSame = (written: Json | undefined): boolean => written === name || (hasVariable(written) && couldBecome(written, name));
    const twins = items.filter((each) => isSame(valueAt(each, ["name"])));
    return twins.length > 0 ? [withoutAddedItems(item, twins)!] : [];
  });
}

export function hasChange(object: Resource, { paths, before, after }: Goal): boolean {
  const respelled = isNative(object) ? isRespelled : undefined;
  function isSubstituted(live: Json | undefined, declared: Json | undefined, path: Path): boolean {
    if (live === undefined || !hasVariable(declared)) return false;
    const wanted = valueAt(after, path);
    // Only a value that the change replaces can tell the two versions apart.
    return !before || valueAt(before, path) === wanted || (live !== wanted && couldBecome(declared, live));
  }
  const stored: ContainsOptions["alsoMatches"] = (...values) => respelled?.(...values) || isSubstituted(...values);
  return paths.every((path) => {
    const [found, old, wanted] = [object, before, after].map((side) => valueAt(side, path));
    const live = isNative(object) ? withoutAddedItems(found, [old, wanted]) : found;
    const has = (whole: Json | undefined, part: Json | undefined, alsoMatches: ContainsOptions["alsoMatches"]): boolean =>
      mismatches(whole, part, { alsoMatches }, path).length === 0;
    // A key that the change removes from a list's item would otherwise pass for a webhook's addition.
    const stillOld = old !== undefined && has(live, old, stored) && !has(wanted, old, respelled);
    return deepEqual(live, wanted) || (has(live, wanted, stored) && !stillOld);
  });
}
