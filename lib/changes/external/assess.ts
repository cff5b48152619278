// Turns a pull request's review into what the tracker and the forge are given. Only that is kept, and not the renders.
import type { Pull } from "@/lib/forge/contract";
import { mergedRange } from "@/lib/git/merges";
import { placeOfFinding } from "@/lib/model/change";
import { isPortalError, PortalError } from "@/lib/model/errors";
import type { Parts } from "../parts";
import { findingsOf, type TreeReview } from "../review/contract";
import { diffBlockOf, markdownOf, summaryOfReview } from "../review/markdown";
import { hostInputsOf } from "../submit/services";
import { prose, shortened, unlinked } from "../text/escape";
import { labelOf } from "../text/items";
import type { ReviewState } from "../track/state";
import type { Tracker } from "../track/tracker";
import { warnOfFailedVersions, type FailureEvidence } from "./failed-versions";
import { externalItemsOf, type ExternalItems } from "./items";
import type { Main, Reads } from "./main";
import { reviewMerged, reviewOpen } from "./render";

const mostMergedDiffCharacters = 20_000;
export const recentMs = 60 * 60_000;
/** A fetch may lack a merge that the forge has reported. After this long it is given up for good, so the wait is generous. */
const longestFetchLagMs = 30_000;

export interface OpenAssessment {
  tip: string;
  /** Absent where it changes nothing that is deployed, or could not be reviewed. */
  items?: ExternalItems;
  review: ReviewState;
  summary: string;
  /** Why it must not be merged as it is. */
  obstacle?: string;
  markdown: string;
  /** No environment reads its files, and there is nothing to warn of, so it starts no comment. */
  isQuiet: boolean;
  reads: Reads;
  evidence: FailureEvidence;
  /** What the checks of its hosts read, from anywhere on main. */
  hostInputs: unknown[];
  /** When to try again, although nothing has changed. */
  retryAt?: number;
}

/** These are the pull request's own fault. Any other failure is the portal's, and is tried again. */
const isUnreviewable = (error: unknown): error is PortalError => isPortalError(error, "too-large") || isPortalError(error, "refused");

function obstacleOf(review: TreeReview): string | undefined {
  const errors = findingsOf(review).filter(({ severity }) => severity === "error");
  const [first] = errors;
  if (!first) return undefined;
  const change = review.changes.find(({ findings }) => findings.includes(first));
  const place = placeOfFinding(first) ?? (change && labelOf(change.item));
  const others = new Set(errors.map((error) => JSON.stringify(error))).size - 1;
  return `${place ? `${place}: ` : ""}${shortened(first.message, 1_000)}${others > 0 ? ` The review has ${others} more.` : ""}`;
}

function unreviewed(tip: string, { message, facts: { retryAfterSeconds } }: PortalError): OpenAssessment {
  const remedy = "Split it, or run `slipway diff -o markdown` in a checkout.";
  return {
    tip,
    review: { commit: tip, findings: [] },
    summary: "It is not reviewed.",
    obstacle: `Not reviewed. ${message}`,
    markdown: `**Not reviewed.** ${unlinked(prose(shortened(message, 400)))} ${remedy}`,
    isQuiet: false,
    reads: { paths: [], units: [], inputs: [], hasFailure: false },
    evidence: [],
    hostInputs: [],
    retryAt: retryAfterSeconds && Date.now() + retryAfterSeconds * 1000,
  };
}

export const hostInputsIn = (parts: Parts, items: ExternalItems | undefined): unknown[] => hostInputsOf(parts, items?.record.items ?? []);

export async function assessOpen(parts: Parts, tracker: Tracker, main: Main, pull: Pull, shutdown: AbortSignal): Promise<OpenAssessment> {
  const tip = pull.headCommit;
  const review = await reviewOpen(parts, main, pull, shutdown).catch((error: unknown) =>
    isUnreviewable(error) ? error : Promise.reject(error),
  );
  if (isPortalError(review)) return unreviewed(tip, review);
  const evidence = await warnOfFailedVersions(parts, tracker, review.changes);
  const { paths, units, inputs, hasFailure, findings, isRead, changes } = review;
  const items = externalItemsOf(parts, pull, review);
  return {
    tip,
    items,
    review: { commit: tip, findings },
    summary: summaryOfReview(review),
    obstacle: obstacleOf(review),
    markdown: markdownOf(review),
    isQuiet: !isRead && changes.length + findings.length === 0,
    reads: { paths, units, inputs, hasFailure },
    evidence,
    // If main has moved meanwhile, what the checks read is not known. Having none makes a review with a host start again.
    hostInputs: parts.declarations.repository.latest === main.index ? hostInputsIn(parts, items) : [],
  };
}

/** Undefined where the merge changed nothing that is deployed, or cannot be reviewed. */
export async function assessMerged(
  parts: Parts,
  main: Main,
  pull: Pull,
  shutdown: AbortSignal,
): Promise<{ items: ExternalItems; review: ReviewState } | undefined> {
  const { mirror } = parts;
  const [commit, age] = [pull.mergeCommit!, Date.now() - Date.parse(pull.closedAt ?? "")];
  if (!(await mirror.readCommit(commit))) await mirror.refresh();
  const range = await mergedRange(mirror.gitDir, { ...pull, mergeCommit: commit });
  if (!range && age < longestFetchLagMs) throw new PortalError("unavailable", { message: `Main does not have ${commit} yet.` });
  if (!range) return undefined;
  const review = await reviewMerged(parts, main, range.before, commit, shutdown).catch((error: unknown) =>
    isUnreviewable(error) ? undefined : Promise.reject(error),
  );
  const items = review && externalItemsOf(parts, pull, review);
  if (!review || !items) return undefined;
  const diff = review.changes.length > 0 ? diffBlockOf(review, mostMergedDiffCharacters) : "";
  return { items, review: { commit, findings: [], merge: { commits: range.commits, diff, isRecent: age < recentMs } } };
}
