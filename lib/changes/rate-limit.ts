import { LRUCache } from "lru-cache";
import { PortalError } from "@/lib/model/errors";
import type { User } from "@/lib/model/user";

const minuteMs = 60_000;

/** Counts a user's requests over the last minute, and throws past the limit. */
export function createRateLimit(perMinute: number, what: string): (user: User) => void {
  const recent = new LRUCache<string, number[]>({ max: 10_000 });
  return ({ name }) => {
    const now = Date.now();
    const times = (recent.get(name) ?? []).filter((time) => time > now - minuteMs);
    if (times.length < perMinute) return void recent.set(name, [...times, now]);
    const retryAfterSeconds = Math.ceil((times[0]! + minuteMs - now) / 1000);
    const message = `You have made ${perMinute} ${what} within a minute, which is the limit.`;
    throw new PortalError("rate-limited", { message, remedy: `Try again in ${retryAfterSeconds} s.`, retryAfterSeconds });
  };
}
