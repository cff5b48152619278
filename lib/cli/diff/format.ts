import { editsOf, nothingChanges } from "@/lib/changes/review/edits";
import type { RenderDiff } from "@/lib/render/diff";
import { paint, printable } from "../terminal";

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
