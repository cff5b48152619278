import { isAbsolute, relative } from "node:path";
import { formatPath, type ResourceRef } from "@/lib/model/resource";
import { holdsSecret } from "@/lib/manifests/holds-secret";
import { isField } from "@/lib/model/verdict";
import { firstFew } from "@/lib/model/words";
import { displayPath } from "../manifest-files";
import { counted, paint, print, printable, printJson, withCommas } from "../terminal";
import type { Finding, FileLocation } from "./findings";
import type { Summary } from "./validate-batch";

export type Format = "human" | "json" | "github";

const maxShown = 200;
const excerptWidth = 110;
const colours = { error: "red", warning: "yellow", unchecked: "cyan" } as const;
const severities = ["error", "warning", "unchecked"] as const;

/** A finding, with the like findings for other resources that are shown together with it. */
interface ReportItem extends Finding {
  others?: Finding[];
}

function nameOf({ kind, namespace, name }: ResourceRef): string {
  return [kind, name && [namespace, name].filter(Boolean).join("/")].filter(Boolean).join(" ");
}

function formatLocation({ file, location }: FileLocation): string {
  return displayPath(file.path) + (location ? `:${location.line}:${location.column}` : "");
}

/** A mistake in a base is found once for each environment, and a missing schema once for each resource. Each is reported once. */
function groupFindings(findings: Finding[], groupAlike: boolean): ReportItem[] {
  const items = new Map<string, ReportItem>();
  for (const finding of findings) {
    const { severity, reason, plain, source, resource, path, message, environments = [] } = finding;
    const isGeneral = groupAlike && (severity === "unchecked" || reason === "NoSchema");
    const key = JSON.stringify(
      isGeneral
        ? [severity, plain]
        : [severity, plain, source?.file.path, source?.location?.start, path, groupAlike || [message, resource]],
    );
    const first = items.get(key);
    if (!first) items.set(key, { ...finding });
    else if (isGeneral) (first.others ??= []).push(finding);
    else if (first.environments) first.environments = [...new Set([...first.environments, ...environments])];
  }
  const rank = ({ severity }: Finding): number => severities.indexOf(severity);
  const fileOf = ({ source }: Finding): string => source?.file.path ?? "";
  const startOf = ({ source }: Finding): number => source?.location?.start ?? 0;
  return [...items.values()].sort(
    (a, b) => rank(a) - rank(b) || (fileOf(a) < fileOf(b) ? -1 : fileOf(a) > fileOf(b) ? 1 : startOf(a) - startOf(b)),
  );
}

function sentenceOf({ plain, path, severity }: Finding): string {
  return path?.length && severity !== "unchecked" ? `${formatPath(path)}: ${plain}` : plain;
}

function describeResources(item: ReportItem): string {
  const label = ({ resource, source }: Finding): string => (resource ? nameOf(resource) : source ? displayPath(source.file.path) : "");
  if (item.others) return firstFew([...new Set([item, ...item.others].map(label))].filter(Boolean));
  return [item.resource && nameOf(item.resource), item.environments && `in ${item.environments.join(", ")}`].filter(Boolean).join(" ");
}

function excerptOf({ file: { text }, location }: FileLocation, colour: (typeof colours)[Finding["severity"]]): string[] {
  if (!location || location.end === 0) return [];
  const skipped = Math.max(location.column - 1 - excerptWidth / 2, 0);
  const before = location.column - 1 - skipped;
  const line = text.slice(location.start - before, location.start - before + excerptWidth).split(/[\r\n]/)[0]!;
  const gutter = String(location.line);
  const marks = "^".repeat(Math.max(Math.min(location.end - location.start, line.length - before), 1));
  return [
    `  ${paint("dim", `${gutter} |`)} ${printable(line.replaceAll("\t", "→"))}`,
    `  ${paint("dim", `${" ".repeat(gutter.length)} |`)} ${" ".repeat(before)}${paint(colour, marks)}`,
  ];
}

function serverMessage({ field, message, plain, reason }: Finding): string | undefined {
  if (!message || plain.includes(message)) return undefined;
  return `API server: ${isField(field) && reason !== "UnknownField" ? `${field}: ` : ""}${message}`;
}

function humanLines(item: ReportItem): string[] {
  const { severity, source, others } = item;
  const isGeneral = others !== undefined || severity === "unchecked" || item.reason === "NoSchema";
  const heading = `${source ? `${paint("bold", printable(formatLocation(source)))}: ` : ""}${paint(colours[severity], `${severity}:`)} ${printable(sentenceOf(item))}`;
  const excerpt = source && !isGeneral && !holdsSecret(source.file) ? excerptOf(source, colours[severity]) : [];
  const notes = [others || item.resource || item.environments ? describeResources(item) : "", serverMessage(item) ?? ""].filter(Boolean);
  return [
    heading,
    ...excerpt,
    ...notes.map((note) => `  ${paint("dim", printable(note.length > 600 ? `${note.slice(0, 600)}…` : note))}`),
    "",
  ];
}

function annotationOf(item: ReportItem): string {
  const escape = (text: string, signs: RegExp): string => text.replace(signs, encodeURIComponent);
  const { source, severity } = item;
  const { line, column, start = 0, end = 0 } = source?.location ?? {};
  // GitHub resolves the path against the repository, whichever folder the step runs in.
  const file = source && isAbsolute(source.file.path) ? relative(process.env.GITHUB_WORKSPACE ?? ".", source.file.path) : undefined;
  const width = source?.file.text.slice(start, end).split(/[\r\n]/)[0]!.length;
  const properties = {
    file,
    line: file && line,
    col: file && column,
    endColumn: file && column && width ? column + width : undefined,
    title: describeResources(item),
  };
  const listed = Object.entries(properties).flatMap(([name, value]) => (value ? [`${name}=${escape(String(value), /[%\r\n:,]/g)}`] : []));
  const message = [sentenceOf(item), serverMessage(item)].filter(Boolean).join("\n");
  return `::${severity === "unchecked" ? "notice" : severity}${listed.length ? ` ${listed.join(",")}` : ""}::${escape(message, /[%\r\n]/g)}`;
}

function summaryLines({ valid, invalid, unchecked, definitions, structureOnly }: Summary, items: ReportItem[]): string[] {
  const [errors, warnings] = severities.map((severity) => items.filter((item) => item.severity === severity).length);
  const verdicts = Object.entries({ valid, invalid, unchecked }).flatMap(([word, count]) =>
    count ? [`${withCommas(count)} ${word}`] : [],
  );
  const problems = [errors && counted(errors, "error"), warnings && counted(warnings, "warning")].filter(Boolean);
  const line = `${counted(valid + invalid + unchecked, "resource")}${verdicts.length ? `: ${verdicts.join(", ")}` : ""}.${problems.length ? ` ${problems.join(", ")}.` : ""}`;
  return [
    ...(structureOnly
      ? [
          `${counted(structureOnly, "resource")} checked against OpenAPI, which covers structure only: the API server has further rules for such kinds.`,
        ]
      : []),
    ...(definitions
      ? [`${counted(definitions, "definition")} (CRDs, policies and what they read) used, but not checked against a schema.`]
      : []),
    paint(errors ? "red" : "green", line),
  ];
}

export function report(findings: Finding[], summary: Summary, format: Format): void {
  const items = groupFindings(findings, format !== "json");
  if (format === "json") {
    const listed = items.map(({ source, message, ...finding }) => {
      return {
        ...finding,
        message: message ?? finding.plain,
        file: source && displayPath(source.file.path),
        line: source?.location?.line,
        column: source?.location?.column,
      };
    });
    return printJson({ version: 1, valid: !items.some(({ severity }) => severity === "error"), summary, findings: listed });
  }
  const shown = items.slice(0, maxShown);
  const rest = items.length > maxShown ? [`… and ${items.length - maxShown} more. --output json lists them all.`] : [];
  print([...(format === "github" ? shown.map(annotationOf) : shown.flatMap(humanLines)), ...rest, ...summaryLines(summary, items)]);
}
