// How the items of a change are named in sentences.
import type { PlanItem } from "@/lib/plan/contract";
import { shortened } from "./escape";

type Named = Pick<PlanItem, "environment" | "target">;

export const inWords = new Intl.ListFormat("en-GB");

export function nameOf({ target }: Named): string {
  return `${target.kind === "Microservice" ? "" : `${target.kind} `}${shortened(target.name, 70)}`;
}

/** `a, b and c`, or `a, b and 5 more`. */
export function someOf(names: string[]): string {
  const distinct = [...new Set(names)];
  return inWords.format(distinct.length > 3 ? [...distinct.slice(0, 2), `${distinct.length - 2} more`] : distinct);
}

export const labelOf = (item: Named): string => `${nameOf(item)} in ${item.environment}`;

/** Says which item a sentence is about, where a change has several. */
export function about(item: Named, among: readonly unknown[], sentence: string): string {
  return among.length > 1 ? `${labelOf(item)}: ${sentence}` : sentence;
}

/** Says each sentence once, with the items that it is about unless that is all of them. */
export function aboutEach(items: Named[], sentences: string[][]): string[] {
  return [...new Set(sentences.flat())].map((sentence) => {
    const concerned = items.filter((_, position) => sentences[position]!.includes(sentence));
    return concerned.length === items.length ? sentence : `${someOf(concerned.map(labelOf))}: ${sentence}`;
  });
}
