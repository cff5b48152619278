import type { Resource } from "@/lib/model/resource";
import type { Runnable, Unsubscribe } from "@/lib/model/runtime";
import type { AccessQuestion, User } from "@/lib/model/user";

/** A collection on the API server. Without a namespace, it spans all namespaces. */
export interface Collection {
  apiVersion: string;
  plural: string;
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** Removes unneeded fields from each object as it arrives, to save memory. It must keep the metadata. */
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
 * `absent` means that the cluster does not serve the kind. `stale` means that the copy is the last one known, which is empty if the cluster
 * has never answered. Only a `live` copy proves that an object does not exist.
 */
export type WatchState = "loading" | "live" | "stale" | "forbidden" | "absent";

/** A local copy of a collection, kept up to date by a watch. */
export interface Watched<Item> extends Runnable {
  get(namespace: string, name: string): Item | undefined;
  all(): Iterable<Item>;
  state(): WatchState;
  /** The listener is called with empty lists when only the state changed. */
  subscribe(listener: (delta: WatchDelta<Item>) => void): Unsubscribe;
}

export interface Cluster {
  /** The kubeconfig context. */
  name: string;
  /** Sends and returns raw JSON. An error response is thrown as an `ApiError`, with the HTTP status and the `Status` body. */
  request<Answer = Resource>(request: ApiRequest): Promise<Answer>;
  /** Like `request`, for a response that is not JSON, such as a log. */
  readText(request: ApiRequest): Promise<string>;
  /** The number of watches that are running. */
  openWatches(): number;
  list<Item = Resource>(collection: Collection): Promise<Item[]>;
  watch<Item extends Pick<Resource, "metadata"> = Resource>(collection: Collection): Watched<Item>;
  reviewAccess(user: User, question: AccessQuestion): Promise<boolean>;
  /** Returns undefined if the cluster does not accept the token for that audience. */
  reviewToken(token: string, audience: string): Promise<User | undefined>;
}

export interface Clusters {
  /** Returns the named context's cluster, by default the current one. It is undefined if there is no such context, or no kubeconfig. */
  get(context?: string): Cluster | undefined;
  /** The number of watches running in all clusters, for metrics. */
  openWatches(): number;
}
