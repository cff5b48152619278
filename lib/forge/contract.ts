import type { Check, Review } from "@/lib/model/change";

export interface Pull {
  number: number;
  url: string;
  title: string;
  body: string;
  state: "open" | "closed" | "merged";
  branch: string;
  headCommit: string;
  /** Once merged: the merge commit, the squashed commit, or the tip of main after a rebase. */
  mergeCommit?: string;
  /** True if the portal's own account opened it against main, from a branch of the repository itself and not from a fork. */
  ours: boolean;
  targetsMain: boolean;
  /** Its branch is in another repository, so anyone may have written it. */
  isFork: boolean;
  isDraft: boolean;
  /** Absent for a deleted account. */
  author?: string;
  /** A commit of main that has none of the pull request's own commits. */
  baseCommit: string;
  createdAt: string;
  updatedAt: string;
  closedAt?: string;
}

export interface Proposal {
  branch: string;
  base: string;
  title: string;
  body: string;
  /** Account names, or teams as `org/team`. */
  reviewers: string[];
  labels: string[];
}

export interface Comment {
  id: number;
  body: string;
  author?: string;
  ours: boolean;
  createdAt: string;
  updatedAt: string;
}

export interface GitCredentials {
  username: string;
  password: string;
}

/**
 * Every failure is a `PortalError` with the code `rate-limited` (which says how long to wait), `unavailable`, `misconfigured` or `refused`.
 */
export interface Forge {
  /** How many comments, statuses and pull requests the forge lets one account write in an hour. */
  writesPerHour: number;
  /** Safe to repeat: returns the branch's open pull request, if any. `warnings` names reviewers and labels that could not be set. */
  ensurePull(proposal: Proposal): Promise<{ pull: Pull; created: boolean; warnings: string[] }>;
  getPull(number: number): Promise<Pull | undefined>;
  /** Returns one page, most recently updated first. The request is conditional if the forge supports ETags. */
  listPulls(options: { page: number; state?: "open" | "all" }): Promise<{ pulls: Pull[]; more: boolean }>;
  editPull(number: number, edit: { title?: string; body?: string; state?: "open" | "closed" }): Promise<Pull>;
  /** Returns each reviewer's latest review, and the reviewers who are still awaited. */
  reviews(number: number): Promise<Review[]>;
  checks(commit: string): Promise<Check[]>;
  /** Adds a commit status, which replaces an earlier one of the same name. */
  putCheck(commit: string, check: Check): Promise<void>;
  /** The account that last closed it, unless that was the portal's own. */
  closedBy(number: number): Promise<string | undefined>;
  comments(number: number): Promise<Comment[]>;
  /** Adds a comment, or rewrites the one with that id. */
  putComment(number: number, body: string, id?: number): Promise<Comment>;
  removeComment(id: number): Promise<void>;
  /** Call this for each git command, because an App's tokens expire. */
  gitCredentials(): Promise<GitCredentials>;
  describe(): Promise<{ account: string; defaultBranch: string; canPush: boolean }>;
}
