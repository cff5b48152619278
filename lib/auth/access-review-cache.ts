import { LRUCache } from "lru-cache";

/** Resolves to the places that the viewer may see. `maySee` gives undefined where the cluster cannot say. */
export type AccessReviewCache = (
  viewer: string,
  places: readonly string[],
  maySee: (place: string) => Promise<boolean | undefined>,
) => Promise<string[]>;

const msPerRefusal = 20;
const longestMs = 5 * 60_000;

/**
 * A cluster answers for one user in one namespace at a time, and nearly always says no. Asking all of that again and again would
 * swamp it, so viewers take turns to have their refusals reviewed, at a steady pace. What was granted is asked again every time.
 */
export function createAccessReviewCache(): AccessReviewCache {
  const refusals = new LRUCache<string, { places: Set<string>; until: number }>({ max: 10_000, ttl: longestMs });
  let lastTurn = 0;

  function nextTurn(count: number): number {
    const now = Date.now();
    lastTurn = Math.min(Math.max(lastTurn, now) + count * msPerRefusal, now + longestMs);
    return lastTurn;
  }

  return async (viewer, places, maySee) => {
    const last = refusals.get(viewer);
    const standing = last && Date.now() < last.until ? last.places : undefined;
    const asked = places.filter((place) => !standing?.has(place));
    const answers = await Promise.all(asked.map(maySee));
    const refused = asked.filter((_, index) => answers[index] === false);
    if (standing) for (const place of refused) standing.add(place);
    else refusals.set(viewer, { places: new Set(refused), until: nextTurn(refused.length) });
    return asked.filter((_, index) => answers[index]);
  };
}
