import type { Resource } from "@/lib/model/resource";
import type { Runnable, Unsubscribe } from "@/lib/model/runtime";
import type { AccessQuestion, User } from "@/lib/model/user";

/** A collection on the API server. Without a namespace, all of them. */
export interface Collection {
  apiVersion: string;
  plural: string;
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** Cuts each object down as it arrives, for a kind whose objects are large. It must keep the metadata. */
  trim?(object: Resource): Resource;
}

export interface ApiRequest {
  method?: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: string;
  query?: Record<string, string | undefined>;
  body?: unknown;
  contentType?: string;
  timeoutMs?: number;
}

export interface WatchDelta<Item> {
  upserts: Item[];
  removals: Item[];
}

/**
 * `absent` means that the cluster does not serve the kind. A `stale` copy is the last one known,
 * which is empty when the cluster has never answered: only `live` proves that an object does not exist.
 */
export type WatchState = "loading" | "live" | "stale" | "forbidden" | "absent";

/** A copy of a collection that one watch keeps current. */
export interface Watched<Item> extends Runnable {
  get(namespace: string, name: string): Item | undefined;
  all(): Iterable<Item>;
  state(): WatchState;
  /** Fires with empty lists when only the state changed. */
  subscribe(listener: (delta: WatchDelta<Item>) => void): Unsubscribe;
}

export interface Cluster {
  /** The kubeconfig context. */
  name: string;
  /** Raw JSON in and out. A refusal is an `ApiError` with the HTTP status and the `Status` body. */
  request<Answer = Resource>(request: ApiRequest): Promise<Answer>;
  /** For an answer that is not JSON, such as a log. */
  readText(request: ApiRequest): Promise<string>;
  /** How many watches are started. */
  openWatches(): number;
  list<Item = Resource>(collection: Collection): Promise<Item[]>;
  watch<Item extends Pick<Resource, "metadata"> = Resource>(collection: Collection): Watched<Item>;
  reviewAccess(user: User, question: AccessQuestion): Promise<boolean>;
  /** Undefined when the cluster does not accept the token for that audience. */
  reviewToken(token: string, audience: string): Promise<User | undefined>;
}

export interface Clusters {
  /** The current context when none is named. Undefined where the kubeconfig has no such context, or there is no kubeconfig. */
  get(context?: string): Cluster | undefined;
  /** Across all clusters, for metrics. */
  openWatches(): number;
}
