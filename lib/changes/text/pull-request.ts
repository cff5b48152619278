import { narrowed } from "@/lib/manifests/value-changes";
import { flowText, toYaml } from "@/lib/manifests/write";
import { changePath } from "@/lib/model/links";
import type { FieldChange } from "@/lib/model/merge-patch";
import type { ChildManifest } from "@/lib/model/microservice";
import { formatPath, type Json } from "@/lib/model/resource";
import { filesInPatch } from "@/lib/plan/diff";
import { outcomesForComment, recordForCommit, withRecord } from "../record/format";
import { fieldsOf, type ChangeItem, type ChangeRecord, type ItemOutcomes, type Outcome } from "../record/record";
import { childSections } from "./children";
import { codeBlock, codeSpan, escapeTriggers, oneLine, prose, shortened } from "./escape";
import { titleOf } from "./title";

const mostRows = 40;
const mostLines = 20;
const mostCellCharacters = 200;
const mostTextCharacters = 24_000;

export interface Findings {
  checks: string[];
  warnings: string[];
  files: string[];
  children?: ChildManifest[];
}

export function requesterOf({ requester }: ChangeRecord): string {
  return requester.displayName ?? requester.name;
}

export function shortCommit(revision: string): string {
  return /^[0-9a-f]{40,}$/.test(revision) ? revision.slice(0, 7) : revision;
}

function requestInWords({ action, environment, origin = "", target }: ChangeItem): string {
  const what = `${target.kind} ${codeSpan(target.name)}${target.namespace && ` (namespace ${codeSpan(target.namespace)})`}`;
  const where = `**${prose(environment)}**`;
  const requests = {
    create: `create ${what} in ${where}`,
    update: `update ${what} in ${where}`,
    promote: `promote ${what} from ${prose(origin)} to ${where}`,
    rollback: `roll back ${what} in ${where} to how it was at ${codeSpan(shortCommit(origin))}`,
    delete: `**delete** ${what} from ${where}`,
  };
  return requests[action];
}

function introductionOf({ requester: { name, displayName }, items, reverts }: ChangeRecord, replaces: number | undefined): string {
  const who = codeSpan(shortened(displayName && displayName !== name ? `${displayName} (${name})` : name, 300));
  const deletions = items.filter(({ after }) => !after).length;
  return [
    `${who} asks to ${items.length > 1 ? `change ${items.length} resources together` : requestInWords(items[0]!)}.`,
    items.length > 1 && deletions > 0 && `It **deletes** ${deletions} of them.`,
    reverts && `It undoes #${reverts}.`,
    replaces && `It replaces #${replaces}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function valueText(value: Json): string {
  return typeof value === "string" && /^[a-z]\S*[:/]\S+$/i.test(value) ? value : flowText(value);
}

function fieldTable(fields: FieldChange[]): string[] {
  const code = (text: string): string =>
    codeSpan(shortened(text, mostCellCharacters)).replace(/\\?\|/g, (pipe) => (pipe === "|" ? "\\|" : "\\\u200b\\|"));
  const cell = (value: Json | undefined): string => (value === undefined ? "_not set_" : code(valueText(value)));
  const shown = fields.slice(0, mostRows);
  const rows = shown.map(({ path, before, after }) => `| ${code(formatPath(path))} | ${cell(before)} | ${cell(after)} |`);
  const isLong = (value: Json | undefined): boolean => value !== undefined && valueText(value).length > mostCellCharacters;
  const inFull = shown
    .filter(({ before, after }) => isLong(before) || isLong(after))
    .map(({ path, before, after }) => {
      return `${codeSpan(formatPath(path))} in full:\n\n${codeBlock(shortened(toYaml({ before, after }), 4_000), "yaml")}`;
    });
  const rest = fields.length > mostRows ? [`${fields.length - mostRows} more fields are in the diff.`] : [];
  return [["| Field | Before | After |", "| --- | --- | --- |", ...rows].join("\n"), ...rest, ...inFull];
}

function listUnder(heading: string, items: string[]): string[] {
  // The last line stays, since it is often the conclusion.
  const shown =
    items.length > mostLines ? [...items.slice(0, mostLines - 2), `${items.length - mostLines + 1} more`, items.at(-1)!] : items;
  return shown.length > 0 ? [`### ${heading}\n\n${shown.map((item) => `- ${prose(shortened(item, 400))}`).join("\n")}`] : [];
}

/** As many of the sections as fit in a description or a comment, beside what the portal stores there. */
function fitting(sections: string[], leftOut: string): string[] {
  let room = mostTextCharacters;
  return sections
    .map((section) => (section.length < room ? ((room -= section.length), section) : leftOut))
    .filter((section, index, all) => section !== leftOut || all[index - 1] !== leftOut);
}

function itemSections({ items }: ChangeRecord): string[] {
  if (items.length === 1) return fieldTable(narrowed(fieldsOf(items[0]!)));
  // A heading and its table are one section, so that neither is left out alone.
  return items.map((item, position) => {
    const heading = requestInWords(item).replace(/[a-z]/, (first) => first.toUpperCase());
    return [`#### ${position + 1}. ${heading}`, ...fieldTable(narrowed(fieldsOf(item)))].join("\n\n");
  });
}

/** A pull request has no number until it is opened. Editing one in afterwards would cost a write, and start some workflows again. */
const linkTo = (publicUrl: string, { id }: ChangeRecord): string =>
  `[Follow this change in Slipway](${publicUrl}/changes?${new URLSearchParams({ record: id })})`;

function filesLine(files: string[]): string {
  return `Files: ${files.slice(0, 10).map(codeSpan).join(", ")}${files.length > 10 ? " and more" : ""}`;
}

/** A change that is planned again may edit other files than its description lists. */
export function withFilesOf(body: string, { patch }: ChangeRecord): string {
  const files = filesInPatch(patch);
  return files.length > 0 ? body.replace(/^Files: `.*$/m, () => filesLine(files)) : body;
}

export function bodyOf(
  record: ChangeRecord,
  { checks, warnings, files, children = [] }: Findings,
  publicUrl: string,
  replaces?: number,
): string {
  const sections = [
    introductionOf(record, replaces),
    ...(record.reason ? [`### Why\n\n${codeBlock(record.reason)}`] : []),
    ...listUnder("Before you merge", warnings),
    "### What changes",
    ...itemSections(record),
    filesLine(files),
    ...listUnder("Checks passed", checks),
    ...childSections(children),
  ];
  return withRecord([...fitting(sections, "_Left out for its length: see the diff._"), linkTo(publicUrl, record)].join("\n\n"), record);
}

export function commitMessageOf(record: ChangeRecord): string {
  // The reason is indented, so that Git reads none of its lines as a trailer.
  const reason = record.reason ? [escapeTriggers(record.reason).replace(/^(?=.)/gm, "  ")] : [];
  return [titleOf(record), ...reason, `Requested-by: ${oneLine(record.requester.name)}\n${recordForCommit(record)}`].join("\n\n");
}

function outcomeSection({ action, environment, target }: ChangeItem, outcome: Outcome | undefined, showsKind: boolean): string {
  const [name, where] = [`${showsKind ? `${prose(target.kind)} ` : ""}${codeSpan(target.name)}`, prose(environment)];
  if (!outcome) return `**Waiting.** ${name} is not ready in ${where} yet.`;
  const headlines = {
    ready: action === "delete" ? `**Gone.** ${name} is no longer in ${where}.` : `**Ready.** ${name} runs with this change in ${where}.`,
    failed: `**Failed.** ${name} is not ready in ${where}. This comment is updated if it recovers.`,
    superseded: `**Superseded.** A later commit changed ${name} before this change was seen ready in ${where}.`,
  };
  return [headlines[outcome.stage], ...(outcome.cause ? [codeBlock(outcome.cause)] : [])].join("\n\n");
}

export function commentOf(id: number, { items }: ChangeRecord, outcomes: ItemOutcomes, publicUrl: string): string {
  const showsKind = new Set(items.map(({ target }) => target.kind)).size > 1;
  const hasFailed = (position: number): number => Number(outcomes[position]?.stage === "failed");
  const sections = [...items.keys()]
    .sort((one, other) => hasFailed(other) - hasFailed(one))
    .map((position) => outcomeSection(items[position]!, outcomes[position], showsKind));
  const paragraphs = fitting(sections, "_Left out for its length: see the timeline._");
  return [
    ...paragraphs,
    `[Timeline](${publicUrl}${changePath(id)})`,
    ...(outcomes.some(Boolean) ? [outcomesForComment(outcomes)] : []),
  ].join("\n\n");
}
