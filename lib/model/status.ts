import type { FieldChange } from "./merge-patch";
import type { Condition, Resource, ResourceRef } from "./resource";

/** Worst first: the order in which the dashboard sorts. */
export const healths = ["failed", "missing", "unknown", "terminating", "progressing", "ready"] as const;
export type Health = (typeof healths)[number];

/** One resource in one environment, as Git and the cluster have it. */
export interface ResourceItem extends ResourceRef {
  environment: string;
  owner?: string;
  health: Health;
  conditions: Condition[];
  /** Why it is not ready. */
  message?: string;
  /** The image's tag or short digest, where the kind has an image. */
  version?: string;
  createdAt?: string;
  /** The kind's printer columns. */
  columns: { name: string; value: string }[];
  drifted: boolean;
  /** Running, but not declared in Git. False until the Git index is ready. */
  unmanaged: boolean;
  /** The Helm release or the owner that makes it, and through which it is changed. */
  partOf?: Omit<ResourceRef, "namespace">;
  stale: boolean;
}

export interface ResourceFilter {
  environment?: string;
  kind?: string;
  namespace?: string;
  owner?: string;
  health?: Health;
  q?: string;
}

/** The same service across environments. */
export interface ServiceRow {
  key: string;
  kind: string;
  name: string;
  owner?: string;
  cells: Omit<ResourceItem, "conditions">[];
}

/** One page of the dashboard, problems first. */
export interface Overview {
  /** Resources that pass every filter but `health`. */
  counts: Record<Health, number>;
  rows: ServiceRow[];
  /** Every owner that the viewer can filter by, in order. */
  owners: string[];
  totalRows: number;
  page: number;
  pageSize: number;
  /** `unwatched` has a sentence for each kind that the cluster does not let the portal watch. */
  environments: { name: string; stale: boolean; unwatched: string[] }[];
  /** A cluster's first list has not arrived yet. */
  loading: boolean;
  /** Present while the Git index is being built. `total` is 0 until the directories have been counted. */
  indexing?: { done: number; total: number };
}

/** What Argo CD or Flux says about an environment's path. */
export interface SyncerStatus {
  tool: "Argo CD" | "Flux";
  name: string;
  state: "synced" | "out-of-sync" | "syncing" | "failed" | "suspended" | "unknown";
  /** The commit that it last applied. */
  revision?: string;
  automatic: boolean;
  prunes: boolean;
  message?: string;
  url?: string;
}

export interface Diagnosis {
  cause: string;
  nextStep: string;
}

export interface PodSummary {
  name: string;
  state: string;
  ready: boolean;
  /** It runs an earlier version, and goes once the present one is ready. */
  outdated: boolean;
  restarts: number;
  image?: string;
  createdAt?: string;
}

export interface EventSummary {
  type: string;
  reason: string;
  message: string;
  object: string;
  count: number;
  at?: string;
}

/** A file, and the fields of a resource whose values it decides. */
export interface FieldSource {
  file: string;
  fields: string[];
}

export interface ResourceDetail extends ResourceItem {
  /** `file` is its manifest. `sources` is absent until the files have been read. */
  declared?: { resource: Resource; file: string; commit: string; sources?: FieldSource[] };
  generation?: number;
  observedGeneration?: number;
  diagnosis?: Diagnosis;
  /** `before` is Git's value and `after` the cluster's. */
  drift: FieldChange[];
  /** Git is still being read, so `declared` or a part of `drift` may be missing. */
  comparing: boolean;
  syncer?: SyncerStatus;
  pods: PodSummary[];
  events: EventSummary[];
  /** `publicUrl` is that of a service's host, once the operator has routed it. */
  address?: { url: string; portForward: string; publicUrl?: string };
  can: { propose: boolean; readLogs: boolean };
}

/** How far back a resource's history goes. */
export const mostRevisions = 50;

/** A commit on main that changed how a resource renders. */
export interface Revision {
  commit: string;
  at: string;
  author: string;
  subject: string;
  /** The pull request's title, where the subject only says that one was merged. Otherwise, the subject. */
  title: string;
  action: "create" | "update" | "delete";
  /** What an update changed. */
  fields: FieldChange[];
  /** Absent when the commit removed it. */
  resource?: Resource;
}
