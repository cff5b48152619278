import { isUtf8 } from "node:buffer";
import { structuredPatch } from "diff";
import type { FileEdit } from "@/lib/git/commit";
import type { FileChange, Tree, TreeEntry } from "@/lib/git/tree";
import { readManifests } from "@/lib/manifests/read";
import { valueAt } from "@/lib/model/resource";
import type { Plan, PlanItem } from "./contract";

const contextLines = 3;

function quoted(path: string): string {
  // eslint-disable-next-line no-control-regex -- Git wants exactly these escaped
  const escaped = path.replace(/[\x00-\x1f"\\\x7f]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`);
  return escaped === path ? path : `"${escaped}"`;
}

function hunks(before: string, after: string, context: number): string[] {
  // An empty side is numbered by the line before it.
  const range = (start: number, count: number): string => `${count === 0 ? start - 1 : start},${count}`;
  return structuredPatch("", "", before, after, "", "", { context }).hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
    ...lines,
  ]);
}

function fileDiff({ path, before, after }: FileChange, body: string[] | "binary"): string {
  const [from, to] = [quoted(`a/${path}`), quoted(`b/${path}`)];
  const side = (entry: TreeEntry | undefined, name: string): string => (entry ? name + (name.includes(" ") ? "\t" : "") : "/dev/null");
  const lines = [`diff --git ${from} ${to}`];
  if (!before || !after) lines.push(`${before ? "deleted" : "new"} file mode ${(before ?? after)!.mode}`);
  if (body === "binary") lines.push(`index ${before!.id}..${"0".repeat(before!.id.length)}`, `Binary files ${from} and /dev/null differ`);
  else if (body.length > 0) lines.push(`--- ${side(before, from)}`, `+++ ${side(after, to)}`, ...body);
  return `${lines.join("\n")}\n`;
}

/** A manifest or a patch with nothing in it but a target. */
export function isAllAbout(text: string, items: PlanItem[]): boolean {
  const { documents } = readManifests(text);
  return (
    documents.length === 1 &&
    (items.some(({ target }) => valueAt(documents[0]!.value, ["kind"]) === target.kind) || Array.isArray(documents[0]!.value))
  );
}

export async function describeEdits(
  tree: Tree,
  differences: FileChange[],
  items: PlanItem[],
): Promise<Pick<Plan, "edits" | "patch" | "preview">> {
  const described = { edits: [] as FileEdit[], patch: "", preview: "" };
  for (const difference of differences.toSorted((one, other) => (one.path < other.path ? -1 : 1))) {
    const { path, before, after } = difference;
    const [old, now] = await Promise.all([before, after].map(async (entry) => (entry ? tree.read(entry) : Buffer.alloc(0))));
    const isBinary = !after && (!isUtf8(old!) || old!.includes(0));
    const [oldText, newText] = [String(old), String(now)];
    const whole = isBinary ? "binary" : hunks(oldText, newText, contextLines);
    described.edits.push({ path, content: after ? now! : null, mode: (after ?? before)!.mode });
    described.patch += fileDiff(difference, whole);
    // Other files show only the lines that change, and nothing of what they held if they go with the target's directory.
    described.preview += fileDiff(difference, !before || isAllAbout(oldText, items) ? whole : after ? hunks(oldText, newText, 0) : []);
  }
  return described;
}

/** The paths in a diff from `describeEdits`, except those that Git has to quote. */
export function filesInPatch(patch: string): string[] {
  return [...patch.matchAll(/^diff --git a\/(.+) b\/\1$/gm)].map(([, path]) => path!);
}
