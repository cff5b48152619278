import type { Action } from "./change-request";
import type { FieldChange } from "./merge-patch";
import type { ChildManifest } from "./microservice";
import type { ResourceRef } from "./resource";
import type { Revision } from "./status";

export type Stage = "in-review" | "declined" | "merged" | "synced" | "ready" | "failed" | "superseded";

export interface TimelineEntry {
  step: "proposed" | "checks" | "reviews" | "merged" | "synced" | "observed" | "ready";
  state: "done" | "current" | "pending" | "failed" | "skipped";
  /** Blank when nobody observed the moment. */
  at?: string;
  detail?: string;
  url?: string;
}

/** These steps are the pull request's, so they are the same for every item. */
export const sharedSteps: TimelineEntry["step"][] = ["proposed", "checks", "reviews", "merged"];

export interface Review {
  reviewer: string;
  state: "awaited" | "approved" | "changes-requested";
  at?: string;
}

export interface Check {
  name: string;
  /** `unknown` stands for checks that the portal may not read, and `name` then says which. */
  state: "pending" | "passed" | "failed" | "unknown";
  description?: string;
  url?: string;
}

/** What merging an open change into today's main would do. */
export interface ProofStatus {
  /** `edited` means that a reviewer's commits changed the values, and that nothing else changes. `pending` means that it is not known yet. */
  state: "holds" | "edited" | "failed" | "pending";
  detail: string;
}

export const proofCheckStates = { holds: "passed", edited: "passed", failed: "failed", pending: "pending" } as const;

/** Something that the review of a pull request has found. An error means that it must not be merged as it is. */
export interface Finding {
  severity: "error" | "warning" | "unchecked";
  message: string;
  /** Where the value is written, once the pull request is merged. */
  file?: string;
  line?: number;
}

export function placeOfFinding({ file, line }: Finding): string | undefined {
  return file && line ? `${file}:${line}` : file;
}

/** Why a change was closed without merging. */
export interface Closure {
  reason: "declined" | "withdrawn" | "replaced";
  by?: string;
  /** The last comment of the person who declined it. */
  comment?: string;
  /** The id of the change that took its place. */
  replacedBy?: number;
}

/** The first later commit that changed one of the same fields. */
export interface LaterCommit {
  commit: string;
  /** The id of the change that made it, if a change did. */
  change?: number;
  /** It brought back the values from before this change. */
  undoes: boolean;
}

/** What a change asks for one resource in one environment. */
export interface ItemSummary {
  action: Action;
  environment: string;
  target: ResourceRef;
  fields: FieldChange[];
}

/** One item of a change, and how far it has come. */
export interface TrackedItem extends ItemSummary {
  stage: Stage;
  /** Why it failed, or what it is waiting for. */
  cause?: string;
  timeline: TimelineEntry[];
  /** Present when it failed or was superseded, and main has moved on since. */
  overtakenBy?: LaterCommit;
  /** What the review says of it. Present while an external change is in review. */
  findings?: Finding[];
  /** The portal does not watch its resource, so it stays `merged` and holds nothing back, unless the merge leaves its directory broken. */
  unwatched?: boolean;
}

/** The members that it shares with an item describe its first item, except for `stage` and `cause`. */
export interface Change extends TrackedItem {
  /** The pull request's number. */
  id: number;
  title: string;
  requester: string;
  reason?: string;
  createdAt: string;
  /** `failed` if any item has failed, and otherwise that of its least advanced item. Hidden items count. */
  stage: Stage;
  /** Those that the viewer may see. */
  items: TrackedItem[];
  /** How many more items it has. */
  hiddenItems: number;
  /** The portal did not open it. */
  external: boolean;
  /** What its review says beyond the items' own `findings`. Present while it is external and in review, and no item is hidden. */
  notes?: Finding[];
  /** The id of the change that it undoes. */
  reverts?: number;
  pullRequest: { number: number; url: string };
  mergeCommit?: string;
  /** Present while it is in review. */
  proof?: ProofStatus;
  /** Present once it is declined, and its pull request has been read. */
  closure?: Closure;
  /** Its title, fields and diff are not the ones that were asked for, but those that were, or would be, merged. */
  amended?: boolean;
  reviews: Review[];
  checks: Check[];
  /** The forge or the cluster cannot be reached, so this is the last known state. */
  stale: boolean;
}

export interface ChangeDetail extends Change {
  /** A unified diff that shows nothing of neighbouring documents. It is empty while items are hidden. */
  patch: string;
  canWithdraw: boolean;
  /** The viewer may propose changes to its resources, such as a rollback. */
  canPropose: boolean;
}

export interface ChangeList {
  items: Change[];
  total: number;
  next: string | null;
  /** The forge does not answer, or a cluster cannot say who may see what, so items may be old or left out. */
  stale: boolean;
}

/** The answer to a dry run. An empty patch means that nothing would change. */
export interface Preview {
  patch: string;
  warnings: string[];
  /** Those that would change or, if none would, all of them. `target` and `fields` are the first one's. */
  items: ItemSummary[];
  target: ResourceRef;
  files: string[];
  fields: FieldChange[];
  /** What was proven, in words. */
  checks: string[];
  /** What the operator would make of its services, where its settings are known. */
  children?: ChildManifest[];
  /** The commit of main that it was made from. A submission that carries it is refused if it would propose anything else. */
  baseCommit: string;
  /** The id of a change to the same resource that is still open. */
  openChange?: number;
}

/** The answer to a submission that has a pull request. */
export interface SubmittedChange extends Change {
  /** Those that its dry run would give. */
  warnings: string[];
}

/** In the `conflicts` member of an `edited-meanwhile` problem, beside the `baseCommit` to resubmit with. */
export interface FieldConflict {
  /** The position of its item in the request, and that item's resource. */
  item?: number;
  environment?: string;
  target?: ResourceRef;
  field: string;
  path: FieldChange["path"];
  yours?: FieldChange["after"];
  /** Which value changed: the one that Git has, or the one that would be copied over it. Absent, with `seen`, where that cannot be told. */
  side?: "current" | "proposed";
  /** That value at `baseCommit`, and now. */
  seen?: FieldChange["after"];
  theirs?: FieldChange["after"];
}

/** The answer to a request whose values Git already has. */
export interface Unchanged {
  unchanged: true;
  /** A change that is still open, and would change the resource again. */
  open?: Change;
  /** The id of the change that the request named in `replaces`, and so closed. */
  withdrawn?: number;
}

export const versionStates = ["ready", "progressing", "failed", "never-run", "unknown"] as const;

/** Whether a version of a resource worked in an environment. */
export interface VersionStatus {
  state: (typeof versionStates)[number];
  /** The same as a sentence, with the cause. */
  detail: string;
}

export interface HistoryEntry extends Revision {
  /** The change that the commit merged, if the portal knows of one. */
  change?: Pick<Change, "id" | "title" | "requester">;
  /** Absent when the commit removed the resource. */
  status?: VersionStatus;
}
