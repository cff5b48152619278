// The parts of a `configMapGenerator` entry: literals, files of variables, and whole files.
import { posix } from "node:path";
import type { FieldChange } from "@/lib/model/merge-patch";
import { pathFrom } from "@/lib/model/paths";
import type { Json } from "@/lib/model/resource";
import { stringsAt } from "@/lib/render/kustomize/references";
import type { Layer } from "@/lib/render/renderer";
import type { Location } from "../edit/draft";
import { fieldOf, listedIn, type WrittenValue } from "./patches";
import type { Setter } from "./setters";
import type { UnitContext } from "./unit-context";

/** The key of `data` that a change is about. */
function keyIn({ path }: FieldChange): string | undefined {
  return path.length === 2 && path[0] === "data" ? String(path[1]) : undefined;
}

/** Kustomize takes one pair of quotes off a literal's value. */
export function literalFor(key: string, value: Json, old = ""): string {
  const quote = /^[^=]*=(["']).*\1$/s.exec(old)?.[1] ?? (/^(["']).*\1$/s.test(String(value)) ? '"' : "");
  return `${key}=${quote}${value}${quote}`;
}

/** A list of `KEY=value` with the change made. */
function withPair(lines: string[], change: FieldChange, write: typeof literalFor): string[] {
  const key = keyIn(change)!;
  const index = lines.findIndex((line) => line.trimStart().startsWith(`${key}=`));
  const line = change.after === undefined ? [] : [write(key, change.after, lines[index])];
  return index < 0 ? lines.toSpliced(lines.findLastIndex(Boolean) + 1, 0, ...line) : lines.toSpliced(index, 1, ...line);
}

const hasPair = (lines: string[], change: FieldChange): boolean => lines.some((line) => line.trimStart().startsWith(`${keyIn(change)}=`));
const common = { isDedicated: true, isShared: () => false };

function literalsSetter(entry: WrittenValue): Setter {
  return {
    ...common,
    location: fieldOf(entry, "literals").location,
    acceptsAnyField: true,
    sets: (change) => hasPair(stringsAt(entry.value, "literals"), change),
    revised: (list, change) =>
      keyIn(change) === undefined ? list : withPair(Array.isArray(list) ? list.map(String) : [], change, literalFor),
  };
}

async function fileSetters({ inputs: { tree } }: UnitContext, { directory }: Layer, entry: WrittenValue): Promise<Setter[]> {
  const setters: Setter[] = [];
  const locate = async (reference: string): Promise<Location> => {
    const { path } = await tree.find(pathFrom(directory, reference)!);
    return { file: path, document: 0, path: [], isText: true };
  };
  for (const reference of stringsAt(entry.value, "envs", "env")) {
    const location = await locate(reference);
    const text = String(await tree.read((await tree.find(location.file)).entry!));
    const lineBreak = text.includes("\r\n") ? "\r\n" : "\n";
    setters.push({
      ...common,
      location,
      acceptsAnyField: true,
      sets: (change) => hasPair(text.split(lineBreak), change),
      revised: (old, change) =>
        keyIn(change) === undefined
          ? old
          : withPair(String(old).split(lineBreak), change, (key, value) => `${key}=${value}`).join(lineBreak),
    });
  }
  for (const source of stringsAt(entry.value, "files")) {
    const reference = source.slice(source.indexOf("=") + 1);
    const key = source.includes("=") ? source.split("=")[0] : posix.basename(source);
    setters.push({
      ...common,
      location: await locate(reference),
      acceptsAnyField: false,
      sets: (change) => keyIn(change) === key,
      revised: (old, change) => (keyIn(change) === key && typeof change.after === "string" ? change.after : old),
    });
  }
  return setters;
}

/** The entries that generate the target, the innermost first. Layers further out may have added to its name. */
export function generatorsOf({ inputs, rendered }: UnitContext): { layer: Layer; entry: WrittenValue; name: string }[] {
  if (rendered?.kind !== "ConfigMap") return [];
  const all = inputs.layers
    .toReversed()
    .flatMap((layer) =>
      listedIn(layer, "configMapGenerator").map((entry) => ({ layer, entry, name: stringsAt(entry.value, "name").join() })),
    );
  const fitting = all.filter(({ name }) => rendered.metadata.name.includes(name));
  const longest = Math.max(...fitting.map(({ name }) => name.length));
  return fitting.filter(({ name }) => name.length === longest);
}

export async function generatorSetters(context: UnitContext): Promise<Setter[]> {
  const setters: Setter[] = [];
  for (const { layer, entry } of generatorsOf(context)) {
    const files = await fileSetters(context, layer, entry);
    // A new key goes where the entry's other keys are.
    const hasOnlyFiles = files.some(({ acceptsAnyField }) => acceptsAnyField) && stringsAt(entry.value, "literals").length === 0;
    setters.push(...(hasOnlyFiles ? [] : [literalsSetter(entry)]), ...files);
  }
  return setters;
}
