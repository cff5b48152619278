import { PortalError } from "@/lib/model/errors";
import type { User } from "@/lib/model/user";

export const mostStreamsPerUser = 50;
const mostStreams = 5000;

export interface StreamSlots {
  /** Throws `rate-limited` when there is none left. The answer gives the slot back, and is to be called once. */
  take(user: User): () => void;
  taken(): number;
}

export function createStreamSlots(): StreamSlots {
  const held = new Map<string, number>();
  let total = 0;

  function count(name: string, step: number): void {
    const now = (held.get(name) ?? 0) + step;
    if (now > 0) held.set(name, now);
    else held.delete(name);
    total += step;
  }

  const refuse = (message: string, remedy: string): PortalError =>
    new PortalError("rate-limited", { message, remedy, retryAfterSeconds: 10 });

  return {
    take({ name, local }) {
      if (total >= mostStreams)
        throw refuse(`The portal has ${mostStreams} live views open, which is its limit.`, "Try again in a moment.");
      // The local user stands for every program and browser on the machine.
      if (!local && (held.get(name) ?? 0) >= mostStreamsPerUser) {
        throw refuse(`You have ${mostStreamsPerUser} live views open, which is the limit.`, "Close some, and try again.");
      }
      count(name, 1);
      return () => count(name, -1);
    },
    taken: () => total,
  };
}
