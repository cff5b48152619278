import { z } from "zod";
import type { Check, Review } from "@/lib/model/change";

export const repositoryRoute = "/repos/{owner}/{repo}";

/** Timestamps are converted to UTC, because Gitea gives them in its server's time zone. */
export const timestampSchema = z.iso.datetime({ offset: true }).transform((text) => new Date(text).toISOString());
/** A deleted account is null. */
export const accountSchema = z.object({ login: z.string() }).nullish();
/** Only http and https links are kept, because whoever reports a check chooses its link and pages show it. */
export const checkUrlSchema = z
  .url({ protocol: /^https?$/ })
  .optional()
  .catch(undefined);

const branchSchema = z.object({
  ref: z.string(),
  label: z.string().nullish(),
  sha: z.string(),
  repo: z.object({ id: z.number() }).nullish(),
});

/** The fields of a pull request that GitHub and Gitea have in common. */
export const forgePullSchema = z.object({
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: z.string().nullish(),
  state: z.string(),
  user: accountSchema,
  head: branchSchema,
  base: branchSchema,
  /** Gitea's `base.sha` follows main, even past the merge. */
  merge_base: z.string().nullish(),
  draft: z.boolean().nullish(),
  merge_commit_sha: z.string().nullish(),
  created_at: timestampSchema,
  updated_at: timestampSchema,
  closed_at: timestampSchema.nullish(),
  merged_at: timestampSchema.nullish(),
});

export type ForgePull = z.infer<typeof forgePullSchema>;

/** The operations that differ between GitHub and Gitea. */
export interface ForgeAdapter {
  /** The parameters that list the most recently updated first. */
  recentFirst: Record<string, string>;
  branchOf(pull: ForgePull): string;
  /** Returns the branch's open pull request, or the oldest if there are several. */
  findOpen(branch: string, base: string): Promise<ForgePull | undefined>;
  /** Whether two requests at the same moment can both open a pull request for one branch. */
  allowsDuplicatePulls: boolean;
  reviews(number: number): Promise<Review[]>;
  checks(commit: string): Promise<Check[]>;
  /** The account that last closed the pull request. */
  closedBy(number: number): Promise<string | undefined>;
}

export function statusState(status: string): Check["state"] {
  if (status === "pending") return "pending";
  return status === "failure" || status === "error" ? "failed" : "passed";
}

/**
 * Keeps each reviewer's latest review, given the oldest first. If that has no state, as when it was dismissed, the reviewer is left out.
 */
export function latestReviews(reviews: (Omit<Review, "state"> & Partial<Review>)[]): Review[] {
  const latest = new Map(reviews.map((review) => [review.reviewer, review]));
  return [...latest.values()].filter((review): review is Review => review.state !== undefined);
}
