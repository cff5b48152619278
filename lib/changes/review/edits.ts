// The differences between two renders, as lines that people read.
import { diffLines } from "diff";
import { changesBetween } from "@/lib/manifests/value-changes";
import { toYaml } from "@/lib/manifests/write";
import type { FieldChange } from "@/lib/model/merge-patch";
import { formatPath, type Json } from "@/lib/model/resource";
import type { ResourceChange } from "@/lib/render/diff";

const mostValueLength = 200;
/** Finding the fewest changed lines takes the square of their number, so past this many a value is shown as replaced whole. */
const mostLinesMatched = 1_000;

export const nothingChanges = "Nothing that is deployed changes.";

/** The same edit, in every environment that it reaches. */
export interface Edit {
  heading: string;
  environments: string[];
  /** Each starts with `-`, `+` or a space, as in a diff. */
  lines: string[];
}

function shown(value: Json): string {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text.length > mostValueLength ? `${text.slice(0, mostValueLength)}…` : text;
}

function fieldLines({ path, before, after }: FieldChange): string[] {
  const field = formatPath(path);
  const isLong = (value: Json | undefined): boolean =>
    typeof value === "string" ? value.includes("\n") : typeof value === "object" && value !== null;
  if (![before, after].some(isLong))
    return [
      ...(before === undefined ? [] : [`- ${field}: ${shown(before)}`]),
      ...(after === undefined ? [] : [`+ ${field}: ${shown(after)}`]),
    ];
  const [old, now] = [before, after].map((value) => (value === undefined ? "" : typeof value === "string" ? value : toYaml(value)));
  const whole = [
    { added: false, removed: true, value: old! },
    { added: true, removed: false, value: now! },
  ];
  const changed = (diffLines(old!, now!, { maxEditLength: mostLinesMatched }) ?? whole).filter(
    ({ added, removed, value }) => value && (added || removed),
  );
  return [
    `  ${field}:`,
    ...changed.flatMap(({ added, value }) =>
      value
        .replace(/\n$/, "")
        .split("\n")
        .map((line) => `${added ? "+" : "-"}   ${shown(line)}`),
    ),
  ];
}

export function editsOf(changes: ResourceChange[]): Edit[] {
  const edits = new Map<string, Edit>();
  for (const { environment, target, before, after, derived } of changes.toSorted(
    (one, other) => Number(one.derived ?? 0) - Number(other.derived ?? 0),
  )) {
    const heading = `${!before ? "Creates" : after ? "Changes" : "Deletes"} ${target.kind} ${target.name}${derived ? ", as a result," : ""}`;
    const added =
      after && !before && !derived
        ? toYaml(after)
            .trimEnd()
            .split("\n")
            .map((line) => `+ ${shown(line)}`)
        : [];
    const lines = before && after ? changesBetween(before as Json, after as Json).flatMap(fieldLines) : added;
    // A long value is shown cut, so edits that read the same may still differ.
    const key = JSON.stringify([heading, lines, before && after && changesBetween(before as Json, after as Json)]);
    if (!edits.has(key)) edits.set(key, { heading, environments: [], lines });
    edits.get(key)!.environments.push(target.namespace ? `${environment} (${target.namespace})` : environment);
  }
  return [...edits.values()];
}
