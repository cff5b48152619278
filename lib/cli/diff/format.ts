import { diffLines } from "diff";
import { changesBetween, type ValueChange } from "@/lib/manifests/value-changes";
import { toYaml } from "@/lib/manifests/write";
import { formatPath, type Json } from "@/lib/model/resource";
import type { RenderDiff, ResourceChange } from "@/lib/render/diff";
import { counted, paint, printable } from "../terminal";

const mostValueLength = 200;
const nothingChanges = "Nothing that is deployed changes.";

/** The same edit, in every environment that it reaches. */
interface Edit {
  heading: string;
  environments: string[];
  /** Each starts with `-`, `+` or a space, as in a diff. */
  lines: string[];
}

function shown(value: Json): string {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text.length > mostValueLength ? `${text.slice(0, mostValueLength)}…` : text;
}

function fieldLines({ path, before, after }: ValueChange): string[] {
  const field = formatPath(path);
  const isLong = (value: Json | undefined): boolean =>
    typeof value === "string" ? value.includes("\n") : typeof value === "object" && value !== null;
  if (![before, after].some(isLong))
    return [
      ...(before === undefined ? [] : [`- ${field}: ${shown(before)}`]),
      ...(after === undefined ? [] : [`+ ${field}: ${shown(after)}`]),
    ];
  const [old, now] = [before, after].map((value) => (value === undefined ? "" : typeof value === "string" ? value : toYaml(value)));
  const changed = diffLines(old!, now!).filter(({ added, removed }) => added || removed);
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

function editsOf(changes: ResourceChange[]): Edit[] {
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
    const key = JSON.stringify([heading, lines]);
    if (!edits.has(key)) edits.set(key, { heading, environments: [], lines });
    edits.get(key)!.environments.push(target.namespace ? `${environment} (${target.namespace})` : environment);
  }
  return [...edits.values()];
}

function failureLines({ failures }: RenderDiff): string[] {
  return failures.map(({ environment, root, message }) => `Not compared in ${environment}, because ${root} does not render: ${message}`);
}

/** Unlike `printable`, it keeps a line's indentation. */
const withoutControls = (line: string): string => line.replace(/\p{Cc}/gu, "\uFFFD");

export function textOf(diff: RenderDiff): string[] {
  const colours = { "+": "green", "-": "red" } as const;
  const painted = (line: string): string => (line[0] === "+" || line[0] === "-" ? paint(colours[line[0]], line) : line);
  const blocks = editsOf(diff.changes).flatMap(({ heading, environments, lines }) => [
    "",
    paint("bold", printable(`${heading} in ${environments.join(", ")}`)),
    ...lines.map((line) => `  ${painted(withoutControls(line))}`),
  ]);
  const all = [...blocks, ...failureLines(diff).flatMap((line) => ["", printable(line)])];
  return all.length > 0 ? all.slice(1) : [nothingChanges];
}

/** Names and values come from a branch, so they are all inside a fence that none of them can close. */
export function markdownOf(diff: RenderDiff): string[] {
  const edits = editsOf(diff.changes);
  const body = [
    ...edits.flatMap(({ heading, environments, lines }) => [
      printable(`@@ ${heading} in ${environments.join(", ")} @@`),
      ...lines.map(withoutControls),
    ]),
    ...failureLines(diff).map((line) => printable(`! ${line}`)),
  ];
  if (body.length === 0) return [nothingChanges];
  const fence = "`".repeat((body.join("\n").match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), 3));
  const environments = new Set(diff.changes.map(({ environment }) => environment.split("/")[0]));
  return [
    `**${counted(diff.changes.length, "resource")} would change in ${counted(environments.size, "environment")}.**`,
    "",
    `${fence}diff`,
    ...body,
    fence,
  ];
}
