import type { CrdVersion } from "@/lib/model/crd";
import { valueAt, type Json, type Resource } from "@/lib/model/resource";
import type { ResourceItem } from "@/lib/model/status";

type Step = (value: Json) => Json[];

const stepPattern =
  /\.?\[\?\(\s*@(.*?)\s*(==|!=)\s*(["']?)(.*?)\3\s*\)\]|\.?\[(-?\d+)\]|\.?\[\*\]|\.\*|\.?\[["'](.*?)["']\]|\.((?:\\.|[^.[\\])+)/gy;
const present = (value: Json | undefined): Json[] => (value === undefined || value === null ? [] : [value]);
const children = (value: Json): Json[] => (typeof value === "object" ? Object.values(value ?? {}).flatMap(present) : []);

function stepFor([, tested, operator, , wanted, index, quoted, key]: RegExpMatchArray): Step {
  if (tested !== undefined) {
    const read = compilePath(tested);
    return (value) => children(value).filter((child) => read(child).some((found) => (String(found) === wanted) === (operator === "==")));
  }
  if (index !== undefined) return (value) => (Array.isArray(value) ? present(value.at(Number(index))) : []);
  const name = (quoted ?? key)?.replace(/\\(.)/g, "$1");
  return name === undefined ? children : (value) => present(valueAt(value, [name]));
}

/** The part of kubectl's JSONPath that columns use: keys, indexes, `*` and comparisons. Anything else finds nothing. */
function compilePath(path: string): Step {
  const matches = [...path.matchAll(stepPattern)];
  if (matches.map(([text]) => text).join("") !== path) return () => [];
  const steps = matches.map(stepFor);
  return (root) => steps.reduce((values, step) => values.flatMap(step), [root]);
}

/** Reads the columns of a plain `kubectl get`, except the age, which every item has. As in kubectl, a column shows its first match. */
export function columnReader({ additionalPrinterColumns = [] }: CrdVersion): (object: Resource) => ResourceItem["columns"] {
  const columns = additionalPrinterColumns
    .filter(({ priority, jsonPath }) => !priority && jsonPath !== ".metadata.creationTimestamp")
    .map(({ name, jsonPath }) => ({ name, read: compilePath(jsonPath) }));
  return (object) =>
    columns.map(({ name, read }) => {
      const [value = ""] = read(object as Json);
      return { name, value: typeof value === "string" ? value : JSON.stringify(value) };
    });
}
