import { json } from "node:stream/consumers";
import type { Metadata, Resource } from "@/lib/model/resource";
import { isApiError } from "./api-error";
import type { Collection } from "./contract";
import type { Send } from "./transport";

export type WithMetadata = Pick<Resource, "metadata">;

interface Page {
  apiVersion: string;
  kind: string;
  metadata: { resourceVersion: string; continue?: string };
  items: WithMetadata[] | null;
}

/** Returns the collection's API path or, if a name is given, the path of that object. */
export function pathOf({ apiVersion, plural, namespace }: Collection, name?: string): string {
  const scope = namespace ? `/namespaces/${encodeURIComponent(namespace)}` : "";
  return `${apiVersion.includes("/") ? "/apis" : "/api"}/${apiVersion}${scope}/${plural}${name ? `/${encodeURIComponent(name)}` : ""}`;
}

/** Drops `managedFields`, which is often half of an object and is never read from the cache, then applies the collection's `trim`. */
export function trimForCache<Item extends WithMetadata>(object: Item, { trim }: Collection): Item {
  const { managedFields, ...metadata } = object.metadata as Metadata & { managedFields?: unknown };
  const kept = { ...object, metadata };
  return (trim?.(kept as WithMetadata as Resource) ?? kept) as Item;
}

export async function listAll<Item>(
  send: Send,
  collection: Collection,
  signal?: AbortSignal,
): Promise<{ items: Item[]; resourceVersion: string }> {
  const { labelSelector, fieldSelector } = collection;
  let items: Item[] = [];
  let token: string | undefined;
  let restarted = false;
  for (;;) {
    try {
      const query = { labelSelector, fieldSelector, limit: "500", continue: token };
      const page = (await json(await send({ path: pathOf(collection), query }, signal))) as Page;
      // In a list of a built-in kind, the items have no apiVersion or kind of their own.
      const type = { apiVersion: page.apiVersion, kind: page.kind.replace(/List$/, "") };
      for (const item of page.items ?? []) items.push(trimForCache({ ...type, ...item }, collection) as Item);
      token = page.metadata.continue;
      if (!token) return { items, resourceVersion: page.metadata.resourceVersion };
    } catch (error) {
      if (restarted || !isApiError(error, 410)) throw error;
      [items, token, restarted] = [[], undefined, true];
    }
  }
}
