// A review as a comment. Whatever comes from the branch is escaped, or inside a fence that it cannot close.
import { placeOfFinding, type Finding } from "@/lib/model/change";
import { groupedBy } from "@/lib/model/grouped-by";
import { counted } from "@/lib/model/words";
import type { PlanItem } from "@/lib/plan/contract";
import { codeSpan, prose, shortened, unlinked, verbatimBlock } from "../text/escape";
import { inWords, labelOf, nameOf, someOf } from "../text/items";
import { findingsOf, type TreeReview } from "./contract";
import { editsOf, nothingChanges } from "./edits";

/** GitHub takes 65,536 characters in a comment, and the portal adds a link and a marker. */
const mostReviewCharacters = 60_000;
const mostListed = 25;
const mostLinesPerEdit = 120;
const mostLineCharacters = 500;

const headings = { error: "Errors", warning: "Before you merge", unchecked: "Not checked" };

/** One sentence, which is also the description of the commit status. */
export function summaryOfReview(review: TreeReview): string {
  const { changes, findings, hasFailure } = review;
  const environments = someOf(changes.map(({ item }) => item.environment));
  if (changes.length > 0)
    return `${counted(changes.length, "resource")} would change in ${environments}${hasFailure ? ", and more may" : ""}.`;
  return hasFailure || findings.some(({ severity }) => severity === "error") ? "What it would change is not known." : nothingChanges;
}

function subjectOf(items: PlanItem[]): string {
  const [name, another] = new Set(items.map(nameOf));
  return another ? someOf(items.map(labelOf)) : `${name} in ${inWords.format(new Set(items.map(({ environment }) => environment)))}`;
}

/** Says each finding once, with all the resources that it is about. */
function sectionOf({ changes, findings }: TreeReview, severity: Finding["severity"]): string[] {
  const all: { finding: Finding; item?: PlanItem }[] = [
    ...changes.flatMap(({ item, findings }) => findings.map((finding) => ({ finding, item }))),
    ...findings.map((finding) => ({ finding })),
  ].filter(({ finding }) => finding.severity === severity);
  const groups = [...groupedBy(all, ({ finding }) => JSON.stringify(finding)).values()];
  const lines = groups.slice(0, mostListed).map((group) => {
    const [{ finding }] = group as [(typeof all)[number]];
    const [place, items] = [placeOfFinding(finding), group.flatMap(({ item }) => item ?? [])];
    const subject = items.length > 0 && `**${unlinked(prose(shortened(subjectOf(items), 200)))}**`;
    const lead = [subject, place && codeSpan(shortened(place, 200))].filter(Boolean).join(", ");
    return `- ${lead || "**Repository**"}: ${unlinked(prose(shortened(finding.message, 400)))}`;
  });
  const rest = groups.length > mostListed ? [`- And ${groups.length - mostListed} more.`] : [];
  return lines.length > 0 ? [`### ${headings[severity]}\n\n${[...lines, ...rest].join("\n")}`] : [];
}

/** The edits in a fence of at most that many characters. Every heading comes before any edit's lines, so a long one hides no other. */
export function diffBlockOf({ changes }: TreeReview, most: number): string {
  const cut = (line: string): string => shortened(line.replace(/\p{Cc}/gu, "\ufffd").replace(/`{20,}/g, "`…"), mostLineCharacters);
  const edits = editsOf(changes).map(({ heading, environments, lines }) => ({
    heading: `@@ ${cut(`${heading} in ${environments.join(", ")}`)} @@`,
    lines,
  }));
  // Escaping adds up to a quarter to a line, and an edit may need one more line to say what is left out.
  const costOf = (line: string): number => line.length + line.split("<!--").length;
  let room = most - 200;
  const shown = edits.filter(({ heading }) => (room -= costOf(heading) + 30) > 0);
  const blocks = shown.flatMap(({ heading, lines }) => {
    const kept = lines
      .slice(0, mostLinesPerEdit)
      .map(cut)
      .filter((line) => (room -= costOf(line)) > 0);
    return [heading, ...kept, ...(kept.length < lines.length ? [`  … ${counted(lines.length - kept.length, "more line")}`] : [])];
  });
  const rest = edits.length > shown.length ? [`… ${counted(edits.length - shown.length, "more edit")}`] : [];
  return verbatimBlock([...blocks, ...rest].join("\n"), "diff");
}

export function markdownOf(review: TreeReview): string {
  const errors = new Set(findingsOf(review).flatMap((finding) => (finding.severity === "error" ? [JSON.stringify(finding)] : [])));
  const verdict =
    errors.size > 0
      ? ` **Do not merge this as it is:** it has ${counted(errors.size, "error")}.`
      : review.changes.length > 0
        ? " No schema or policy that could be checked refuses it."
        : "";
  let room = mostReviewCharacters * 0.6;
  const sections = (["error", "warning", "unchecked"] as const)
    .flatMap((severity) => sectionOf(review, severity))
    .map((section) => {
      // Whole lines are dropped from the end, so that no code span is left open.
      const lines = section.split("\n");
      const kept = lines.filter((line, index) => (room -= line.length + 1) > 0 || index < 2);
      return [...kept, ...(kept.length < lines.length ? ["- More is left out for its length."] : [])].join("\n");
    });
  const text = [`**${prose(summaryOfReview(review))}**${verdict}`, ...sections].join("\n\n");
  if (review.changes.length === 0) return text;
  return `${text}\n\n### What changes\n\n${diffBlockOf(review, mostReviewCharacters - text.length - 30)}`;
}
