import type { Watched } from "@/lib/cluster/contract";
import type { Resource } from "@/lib/model/resource";

/** Finds the watched objects by any of the keys that `keysOf` gives them. Make it before any listener that reads it. */
export function indexOf<Item extends Pick<Resource, "kind" | "metadata">>(
  watches: Pick<Watched<Item>, "subscribe">[],
  keysOf: (item: Item) => string[],
): (key: string) => Item[] {
  const byKey = new Map<string, Map<string, Item>>();
  const keysById = new Map<string, string[]>();
  const idOf = ({ kind, metadata }: Item): string => `${kind}/${metadata.namespace}/${metadata.name}`;

  function remove(id: string): void {
    for (const key of keysById.get(id) ?? []) if (byKey.get(key)?.delete(id) && byKey.get(key)!.size === 0) byKey.delete(key);
    keysById.delete(id);
  }

  for (const watch of watches) {
    watch.subscribe(({ upserts, removals }) => {
      for (const item of [...removals, ...upserts]) remove(idOf(item));
      for (const item of upserts) {
        const [id, keys] = [idOf(item), keysOf(item)];
        keysById.set(id, keys);
        for (const key of keys) byKey.set(key, (byKey.get(key) ?? new Map<string, Item>()).set(id, item));
      }
    });
  }
  return (key) => [...(byKey.get(key)?.values() ?? [])];
}
