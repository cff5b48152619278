import type { Schema } from "@/lib/model/crd";
import { mapValueSchema, propertySchema } from "../schema-tree";

const step = /\.([^.[\]]+)|\['((?:\\[abfnrtv'\\]|[^'\\])*)'\]/gy;
const controls: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** Follows a path such as `.spec['a.b']` through a schema. It cannot enter a list. The problem is in the API server's words. */
export function followJsonPath(path: string, root: Schema): { keys: string[]; schema: Schema } | { problem: string } {
  const keys: string[] = [];
  let [schema, read] = [root, 0];
  for (const [text, plain, quoted] of path.matchAll(step)) {
    const key = plain ?? quoted!.replace(/\\(.)/g, (_, character: string) => controls[character] ?? character);
    const isOpen = !schema.properties && schema.additionalProperties !== undefined;
    const field = isOpen ? (mapValueSchema(schema) ?? {}) : propertySchema(schema, key);
    if (!field) return { problem: "does not refer to a valid field" };
    keys.push(key);
    [schema, read] = [field, read + text.length];
  }
  if (read === path.length) return { keys, schema };
  const rest = path.slice(read);
  return { problem: rest === "." ? "unexpected end of JSON path" : `expected [ or . but got: ${rest.split(/[.[\]]/)[0]}` };
}
