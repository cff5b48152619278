import { LRUCache } from "lru-cache";
import { staggered } from "./access";

/** Resolves to the scopes, such as namespaces, that the viewer may see. `maySee` returns undefined when the cluster does not answer. */
export type AccessReviewCache = (
  viewer: string,
  scopes: readonly string[],
  maySee: (scope: string) => Promise<boolean | undefined>,
) => Promise<string[]>;

const msPerDenial = 50;
const maxAgeMs = 5 * 60_000;

/**
 * An access review covers one user in one namespace, and most are denied. Repeating them all would overload the cluster, so denials are
 * cached, and the viewers' entries expire one after another at a steady rate. Anything that was allowed is checked again every time.
 */
export function createAccessReviewCache(): AccessReviewCache {
  const denials = new LRUCache<string, { scopes: Set<string>; until: number }>({ max: 10_000, ttl: maxAgeMs });
  let latestExpiry = 0;

  function nextExpiry(count: number): number {
    const now = Date.now();
    const due = Math.max(latestExpiry, now) + count * msPerDenial;
    return due > now + maxAgeMs ? now + staggered(maxAgeMs) : (latestExpiry = due);
  }

  return async (viewer, scopes, maySee) => {
    const last = denials.get(viewer);
    const stillDenied = last && Date.now() < last.until ? last.scopes : undefined;
    const asked = scopes.filter((scope) => !stillDenied?.has(scope));
    const answers = await Promise.all(asked.map(maySee));
    const denied = asked.filter((_, index) => answers[index] === false);
    if (stillDenied) for (const scope of denied) stillDenied.add(scope);
    else denials.set(viewer, { scopes: new Set(denied), until: nextExpiry(denied.length) });
    return asked.filter((_, index) => answers[index]);
  };
}
