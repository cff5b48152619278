// Reviews and checks. A forge lists neither with the pull requests, so each costs calls of its own.
import { changePath } from "@/lib/model/links";
import type { Parts } from "../parts";
import { proofCheckName, proofCheckOf } from "../text/proof";
import type { ChangeHandle, ChangeState } from "./state";

/** A check's result does not count as an update of its pull request, so open changes are also read in rotation, one in this time. */
export const rotationMs = 5_000;

export async function readFeedback({ forge, log }: Parts, change: ChangeHandle): Promise<void> {
  const { pull, feedback: earlier = { reviews: [], checks: [] } } = change.current();
  const { number, state, updatedAt, headCommit } = pull;
  const readAt = Date.now();
  const samePublished = change.current().feedback?.of.headCommit === headCommit ? change.current().feedback?.published : undefined;
  const [reviews, checks] = await Promise.allSettled([forge.reviews(number), forge.checks(headCommit)]);
  // A token may lack the right to read one of the two. The rotation tries that one again.
  const failures = [reviews, checks].filter((result) => result.status === "rejected");
  if (failures.length === 2) throw failures[0]!.reason;
  for (const { reason } of failures) log.debug({ err: reason, change: number }, "reviews or checks could not be read");
  const feedback = {
    readAt,
    of: { state, updatedAt, headCommit },
    reviews: reviews.status === "fulfilled" ? reviews.value : earlier.reviews,
    checks: checks.status === "fulfilled" ? checks.value.filter(({ name }) => name !== proofCheckName) : earlier.checks,
    published: checks.status === "fulfilled" ? checks.value.find(({ name }) => name === proofCheckName) : samePublished,
  };
  change.observe({ type: "feedback", feedback });
}

/** Writes the proof as a commit status, so that a branch rule can require it. */
export async function publishProof({ forge, settings }: Parts, change: ChangeHandle): Promise<void> {
  const { pull, branch } = change.current();
  const published = proofCheckOf(branch!);
  await forge.putCheck(branch!.tip, { ...published, url: settings.publicUrl + changePath(pull.number) });
  const { feedback } = change.current();
  if (feedback?.of.headCommit === branch!.tip) change.observe({ type: "feedback", feedback: { ...feedback, published } });
}

/** The open change whose turn it is, if any. One that someone is looking at, or that has a running check, is due sooner. */
export function nextInRotation(changes: ChangeState[], isViewed: (id: number) => boolean, now: number): ChangeState | undefined {
  const dueAt = ({ pull, feedback }: ChangeState): number => {
    const isAwaited = isViewed(pull.number) || feedback?.checks.some(({ state }) => state === "pending");
    return (feedback?.readAt ?? now) + (isAwaited ? rotationMs : 30_000);
  };
  const due = changes.filter((change) => change.pull.state === "open" && dueAt(change) <= now);
  return due.sort((one, other) => dueAt(one) - dueAt(other))[0];
}
