import type { ResourceAddress } from "@/lib/model/links";
import type { Resource } from "@/lib/model/resource";
import type { Runnable, Unsubscribe } from "@/lib/model/runtime";
import type { Health, Overview, ResourceDetail, ResourceFilter, ResourceItem, Revision, SyncerStatus } from "@/lib/model/status";
import type { User } from "@/lib/model/user";

/** What the cluster has of one resource at this moment. */
export interface Observation {
  /** `unreachable` covers no cluster, a first list that has not arrived, a lost connection, and a kind that cannot be watched. */
  connection: "live" | "unreachable";
  /** Present when the cluster answers, but does not let the portal watch the kind, or could not show that a later version has arrived. */
  unwatchedBecause?: string;
  /** The object as it was last seen. For a HelmValues, it is the newest version in Git that the cluster is known to have. */
  object?: Resource;
  health: Health;
  /** Whether a controller has reported on the current generation. */
  observed: boolean;
  cause?: string;
  /** For a HelmValues, this resolves once its history has been read. An observation after that may know more. */
  reading?: Promise<void>;
}

export interface Syncing {
  /** False when the portal sees neither Argo CD nor Flux reading the repository, so nothing can be said. */
  seen: boolean;
  syncer?: SyncerStatus;
}

/** One viewer's events for `GET /api/stream`. */
export interface Feed {
  /** Subscribe before the first `next`. `wake` is called whenever there may be something to send. */
  subscribe(wake: () => void): Unsubscribe;
  /** Everything that changed since the last call, as the pieces of one JSON text. The first call returns a reset. */
  next(): Promise<Iterable<string> | undefined>;
  /** An event that changes nothing. */
  idle(): string;
}

export interface ResourcePage {
  items: ResourceItem[];
  total: number;
  next: string | null;
  /** Items may be old or left out, because a cluster is not answering, a kind cannot be watched, or Git is still being read. */
  stale: boolean;
}

/** What Git declares beside what clusters run. Every method that takes a user shows only what they may list. */
export interface StatusStore extends Runnable {
  list(user: User, filter: ResourceFilter, page: { limit: number; cursor?: string }): Promise<ResourcePage>;
  feed(user: User, filter: ResourceFilter): Feed;
  /** Pages count from 1. */
  overview(user: User, filter: ResourceFilter, page: number): Promise<Overview>;
  /** Throws `not-found` if the resource does not exist or the user may not see it. */
  detail(user: User, address: ResourceAddress): Promise<ResourceDetail>;
  logs(user: User, address: ResourceAddress, pod: string, options?: { previous?: boolean }): Promise<string>;
  /** Newest first. It also answers for a resource that has been deleted. */
  history(user: User, address: ResourceAddress, limit?: number): Promise<Revision[]>;
  observe(address: ResourceAddress): Observation;
  /** The syncer that applies the folder `root`, where the resource is or will be. The caller must have checked the user's rights to it. */
  syncerOf(user: User, about: ResourceAddress, root: string): Promise<Syncing>;
  /** The listener gets the addresses that changed, or no argument when anything may have changed. */
  subscribe(listener: (changed?: ResourceAddress[]) => void): Unsubscribe;
  /** Calls all listeners together, at most a few times a second, so that they share one computed page. */
  subscribeToOverview(listener: () => void): Unsubscribe;
  /** Calls the listener when the resource changes, and every few seconds so that it can read pods and events again. */
  subscribeToDetail(address: ResourceAddress, listener: () => void): Unsubscribe;
}
