// The one comment that the portal keeps on a pull request that it did not open.
import { changePath } from "@/lib/model/links";
import { counted } from "@/lib/model/words";
import { reviewMarkForComment } from "../record/format";
import { unwatchedFailure } from "../track/outcome";
import type { ChangeState } from "../track/state";
import { prose, shortened, unlinked } from "./escape";
import { commentOf, shortCommit } from "./pull-request";

const mostCommentCharacters = 65_000;
const mostFailuresNamed = 5;

/** It names no commit of main, so that it is written again only when the review reads otherwise. */
export function reviewCommentOf(markdown: string, commit: string, url: string | undefined): string {
  const link = url ? ` [Follow this change in Slipway](${url})` : "";
  return [markdown, `Slipway reviewed ${shortCommit(commit)} against today's main.${link}`, reviewMarkForComment({ commit })].join("\n\n");
}

export function linkToChange(publicUrl: string, id: number): string {
  return publicUrl + changePath(id);
}

/** The items that the portal watches come first in the record, so their outcomes keep their positions. */
export function mergedCommentOf(change: ChangeState, publicUrl: string): string {
  const { pull, record, items, review } = change;
  const watched = record.items.filter(({ unwatched }) => !unwatched);
  const outcomes = watched.map((_, position) => items[position]!.outcome);
  const others = items.length - watched.length;
  const failures = new Set(items.flatMap((_, position) => unwatchedFailure(change, position)?.cause ?? []));
  const parts = [
    ...[...failures].slice(0, mostFailuresNamed).map((cause) => `**Failed.** ${unlinked(prose(shortened(cause, 400)))}`),
    commentOf(pull.number, { ...record, items: watched }, outcomes, publicUrl),
    ...(others > 0 ? [`The portal does not watch ${counted(others, watched.length > 0 ? "other item" : "item")}.`] : []),
    reviewMarkForComment({ commit: review!.commit, items: record.digest }),
  ];
  const diff = review!.merge!.diff && `<details><summary>What it changed</summary>\n\n${review!.merge!.diff}\n\n</details>`;
  const fits = parts.join("\n\n").length + diff.length < mostCommentCharacters;
  return (diff && fits ? parts.toSpliced(-1, 0, diff) : parts).join("\n\n");
}
