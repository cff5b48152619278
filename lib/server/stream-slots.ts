import { PortalError } from "@/lib/model/errors";
import type { User } from "@/lib/model/user";

export const maxStreamsPerUser = 50;
const maxStreams = 5000;

export interface StreamSlots {
  /** Throws `rate-limited` when no slot is free. Call the returned function exactly once, to release the slot. */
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
      if (total >= maxStreams) throw refuse(`The portal has ${maxStreams} live views open, which is its limit.`, "Try again in a moment.");
      // Without sign-in, every program and browser on the machine is the same local user, so that user has no limit of its own.
      if (!local && (held.get(name) ?? 0) >= maxStreamsPerUser) {
        throw refuse(`You have ${maxStreamsPerUser} live views open, which is the limit.`, "Close some, and try again.");
      }
      count(name, 1);
      return () => count(name, -1);
    },
    taken: () => total,
  };
}
