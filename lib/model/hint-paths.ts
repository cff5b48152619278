// slipway.yaml names a field by a dotted path with no list indexes, such as `spec.template.spec.containers.image`.
import { valueAt, type Path } from "./resource";

/**
 * The paths that the hint stands for in the first resource: one for each item of a list on the way. A key may itself hold dots, as a
 * label's does, so the resources decide where it ends.
 */
export function pathsOfHint(hint: string, resources: unknown[], path: Path = []): Path[] {
  if (hint === "") return [path];
  const [words, here] = [hint.split("."), valueAt(resources[0], path)];
  if (Array.isArray(here)) return here.flatMap((_item, index) => pathsOfHint(hint, resources, [...path, index]));
  const keys = words.map((_word, index) => words.slice(0, index + 1).join("."));
  const key = keys.find((each) => resources.some((resource) => valueAt(resource, [...path, each]) !== undefined)) ?? keys[0]!;
  return pathsOfHint(hint.slice(key.length + 1), resources, [...path, key]);
}
