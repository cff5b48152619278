import { flowText, toYaml } from "@/lib/manifests/write";
import { changePath } from "@/lib/model/links";
import type { FieldChange } from "@/lib/model/merge-patch";
import { formatPath, type Json } from "@/lib/model/resource";
import { filesInPatch } from "@/lib/plan/diff";
import { outcomesForComment, recordForCommit, withRecord } from "../record/format";
import { fieldsOf, type ChangeItem, type ChangeRecord, type ItemOutcomes, type Outcome } from "../record/record";
import { codeBlock, codeSpan, escapeTriggers, oneLine, prose, shortened } from "./escape";

const mostRows = 40;
const mostCellCharacters = 200;
const mostTextCharacters = 24_000;

export interface Findings {
  checks: string[];
  warnings: string[];
  files: string[];
}

export function requesterOf({ requester }: ChangeRecord): string {
  return requester.displayName ?? requester.name;
}

export function shortCommit(revision: string): string {
  return /^[0-9a-f]{40,}$/.test(revision) ? revision.slice(0, 7) : revision;
}

/** `image to 1.4.2`, where that is the whole change, and otherwise the fields' names. */
function summaryOfFields(fields: FieldChange[]): string {
  const names = [...new Set(fields.map(({ path }) => String(path.at(-1))))];
  const [{ before, after } = {}] = fields as Partial<FieldChange>[];
  if (fields.length > 1 || typeof after === "object") return names.length > 3 ? `${fields.length} fields` : names.join(", ");
  if (after === undefined) return `remove ${names[0]}`;
  // An image's repository is left out when it stays the same, so that the tag fits in the title.
  const repository = /^[^@\s]+(?=:[\w.-]+(@|$))/.exec(String(after))?.[0];
  const newPart =
    repository?.includes("/") && String(before).startsWith(`${repository}:`) ? String(after).slice(repository.length + 1) : String(after);
  return `${names[0]} to ${shortened(newPart.replace(/(@sha256:[0-9a-f]{12})[0-9a-f]+$/, "$1"), 60)}`;
}

function itemTitleOf(item: ChangeItem): string {
  const { action, environment, origin, target } = item;
  const name = `${target.kind === "Microservice" ? "" : `${target.kind} `}${shortened(target.name, 70)}`;
  const summary = summaryOfFields(fieldsOf(item));
  const titles = {
    create: `Create ${name} in ${environment}`,
    update: `Update ${name} in ${environment}: ${summary}`,
    promote: `Promote ${name} from ${origin} to ${environment}: ${summary}`,
    rollback: `Roll back ${name} in ${environment}: ${summary}`,
    delete: `Delete ${name} from ${environment}`,
  };
  return titles[action];
}

export function titleOf({ items }: ChangeRecord): string {
  return oneLine(shortened(items.map(itemTitleOf).join("; "), 200));
}

function summaryOf({ requester }: ChangeRecord, { action, environment, origin = "", target }: ChangeItem): string {
  const who =
    requester.displayName && requester.displayName !== requester.name ? `${requester.displayName} (${requester.name})` : requester.name;
  const what = `${target.kind} ${codeSpan(target.name)}${target.namespace && ` (namespace ${codeSpan(target.namespace)})`}`;
  const where = `**${prose(environment)}**`;
  const requests = {
    create: `create ${what} in ${where}`,
    update: `update ${what} in ${where}`,
    promote: `promote ${what} from ${prose(origin)} to ${where}`,
    rollback: `roll back ${what} in ${where} to how it was at ${codeSpan(shortCommit(origin))}`,
    delete: `**delete** ${what} from ${where}`,
  };
  return `${codeSpan(shortened(who, 300))} asks to ${requests[action]}.`;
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
  return items.length > 0
    ? [
        `### ${heading}\n\n${items
          .slice(0, 20)
          .map((item) => `- ${prose(shortened(item, 400))}`)
          .join("\n")}`,
      ]
    : [];
}

const linkTo = (url: string): string => `[Follow this change in Slipway](${url})`;

/** A pull request has no number until it is opened, so its first body links to the list of changes. */
export function withTimelineLink(body: string, id: number, publicUrl: string): string {
  return body.replace(linkTo(`${publicUrl}/changes`), () => linkTo(publicUrl + changePath(id)));
}

function filesLine(files: string[]): string {
  return `Files: ${files.slice(0, 10).map(codeSpan).join(", ")}${files.length > 10 ? " and more" : ""}`;
}

/** A change that is planned again may edit other files than its description lists. */
export function withFilesOf(body: string, { patch }: ChangeRecord): string {
  const files = filesInPatch(patch);
  return files.length > 0 ? body.replace(/^Files: `.*$/m, () => filesLine(files)) : body;
}

export function bodyOf(record: ChangeRecord, { checks, warnings, files }: Findings, publicUrl: string, replaces?: number): string {
  const sections = [
    record.items.map((item) => summaryOf(record, item)).join(" ") + (replaces ? ` It replaces #${replaces}.` : ""),
    ...(record.reason ? [`### Why\n\n${codeBlock(record.reason)}`] : []),
    ...listUnder("Before you merge", warnings),
    "### What changes",
    ...record.items.flatMap((item) => fieldTable(fieldsOf(item))),
    filesLine(files),
    ...listUnder("Checks passed", checks),
  ];
  let room = mostTextCharacters;
  const fitting = sections.map((section) =>
    section.length < room ? ((room -= section.length), section) : "_Left out for its length: see the diff._",
  );
  return withRecord([...fitting, linkTo(`${publicUrl}/changes`)].join("\n\n"), record);
}

export function commitMessageOf(record: ChangeRecord): string {
  // The reason is indented, so that Git reads none of its lines as a trailer.
  const reason = record.reason ? [escapeTriggers(record.reason).replace(/^(?=.)/gm, "  ")] : [];
  return [titleOf(record), ...reason, `Requested-by: ${oneLine(record.requester.name)}\n${recordForCommit(record)}`].join("\n\n");
}

function outcomeParagraphs({ action, environment, target }: ChangeItem, outcome: Outcome): string[] {
  const [name, where] = [codeSpan(target.name), prose(environment)];
  const headlines = {
    ready: action === "delete" ? `**Gone.** ${name} is no longer in ${where}.` : `**Ready.** ${name} runs with this change in ${where}.`,
    failed: `**Failed.** ${name} is not ready in ${where}. This comment is updated if it recovers.`,
    superseded: `**Superseded.** A later commit changed ${name} before this change was seen ready in ${where}.`,
  };
  return [headlines[outcome.stage], ...(outcome.cause ? [codeBlock(outcome.cause)] : [])];
}

export function commentOf(id: number, { items }: ChangeRecord, outcomes: ItemOutcomes, publicUrl: string): string {
  const paragraphs = items.flatMap((item, position) => (outcomes[position] ? outcomeParagraphs(item, outcomes[position]) : []));
  return [...paragraphs, `[Timeline](${publicUrl}${changePath(id)})`, outcomesForComment(outcomes)].join("\n\n");
}
