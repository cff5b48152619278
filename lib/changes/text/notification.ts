// What the outgoing webhook says, in the form that Slack takes.
import { changePath } from "@/lib/model/links";
import { effectiveRecord } from "../track/stage";
import type { ChangeState } from "../track/state";
import { oneLine, shortened, unlinked } from "./escape";
import { about, inWords } from "./items";
import { requesterOf } from "./pull-request";
import { titleFor } from "./title";

/** In Slack, angle brackets make a mention or a link. */
function plain(text: string, most: number): string {
  return unlinked(oneLine(shortened(text, most)))
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;");
}

function headline(change: ChangeState, publicUrl: string): string {
  const { pull, record } = change;
  return `<${publicUrl}${changePath(pull.number)}|#${pull.number}> ${plain(titleFor(change, change), 200)}, by ${plain(requesterOf(record), 100)}`;
}

export function reviewWantedText(change: ChangeState, publicUrl: string): string {
  const awaited = change.feedback?.reviews.flatMap(({ state, reviewer }) => (state === "awaited" ? [reviewer] : [])) ?? [];
  return `Review wanted${awaited.length > 0 ? ` from ${plain(inWords.format(awaited), 200)}` : ""}: ${headline(change, publicUrl)}`;
}

export function failureText(change: ChangeState, position: number, cause: string, publicUrl: string): string {
  const { items } = effectiveRecord(change);
  return `Failed: ${headline(change, publicUrl)}\n${plain(about(items[position]!, items, cause), 500)}`;
}
