// Reviews and checks. A forge lists neither with the pull requests, so each costs calls of its own.
import { createPoller } from "@/lib/model/poller";
import type { Runnable } from "@/lib/model/runtime";
import type { Followed } from "./state";
import type { Parts } from "../parts";
import type { Tracker } from "./tracker";

const turnMs = 2_500;
const mostPerTurn = 4;
/** A check's result does not count as an update of its pull request, so open ones are also read in rotation, one at a time. */
const rotationMs = 5_000;

export interface Feedback extends Runnable {
  /** Reads them if they never were, and gives an open change priority in the rotation. */
  view(followed: Followed): Promise<void>;
}

const versionOf = ({ pull }: Followed): string => `${pull.state} ${pull.updatedAt} ${pull.headCommit}`;

function isOutdated(followed: Followed): boolean {
  const { pull, feedback } = followed;
  if (pull.state === "open") return feedback?.ofUpdate !== versionOf(followed);
  // An approval just before the merge is worth one more reading.
  return feedback?.ofUpdate.startsWith("open ") ?? false;
}

function dueAt({ feedback, viewedAt = 0 }: Followed, now: number): number {
  const awaited = now - viewedAt < 20_000 || feedback?.checks.some(({ state }) => state === "pending");
  return (feedback?.readAt ?? 0) + (awaited ? rotationMs : 30_000);
}

export function followFeedback({ forge, log }: Parts, tracker: Tracker): Feedback {
  const reading = new Map<Followed, Promise<void>>();
  let rotatedAt = 0;

  async function fetchFor(followed: Followed): Promise<void> {
    const { pull, feedback: earlier = { reviews: [], checks: [] } } = followed;
    const version = { readAt: Date.now(), ofUpdate: versionOf(followed) };
    const [reviews, checks] = await Promise.allSettled([forge.reviews(pull.number), forge.checks(pull.headCommit)]);
    // A token may lack the right to one of them. What failed is tried again in rotation.
    const failures = [reviews, checks].filter((result) => result.status === "rejected");
    for (const { reason } of failures) log.debug({ err: reason, change: pull.number }, "reviews or checks could not be read");
    if (failures.length === 2) return;
    followed.feedback = {
      ...version,
      reviews: reviews.status === "fulfilled" ? reviews.value : earlier.reviews,
      checks: checks.status === "fulfilled" ? checks.value : earlier.checks,
    };
    tracker.changed.emit(pull.number);
  }

  function read(followed: Followed): Promise<void> {
    if (!reading.has(followed))
      reading.set(
        followed,
        fetchFor(followed).finally(() => reading.delete(followed)),
      );
    return reading.get(followed)!;
  }

  async function turn(): Promise<void> {
    if (tracker.pulls.trouble()) return;
    const now = Date.now();
    const newestFirst = tracker.all().sort((one, other) => Date.parse(other.pull.updatedAt) - Date.parse(one.pull.updatedAt));
    for (const followed of newestFirst.filter(isOutdated).slice(0, mostPerTurn)) await read(followed);
    const [next] = newestFirst.filter(({ pull }) => pull.state === "open").sort((one, other) => dueAt(one, now) - dueAt(other, now));
    if (!next || dueAt(next, now) > now || now - rotatedAt < rotationMs) return;
    rotatedAt = now;
    await read(next);
  }

  const turns = createPoller(turn, turnMs, (error) => log.error({ err: error }, "reviews and checks could not be followed"));

  return {
    start: turns.start,
    stop: turns.stop,
    async view(followed) {
      const triedLately = Date.now() - (followed.viewedAt ?? 0) < rotationMs;
      followed.viewedAt = Date.now();
      if (!followed.feedback && !triedLately && !tracker.pulls.trouble()) await read(followed);
    },
  };
}
