import type { Pull } from "@/lib/forge/contract";
import type { User } from "@/lib/model/user";
import type { Parts } from "../parts";
import { withClosure } from "../record/format";
import type { ClosureRecord } from "../record/record";
import { codeSpan } from "../text/escape";
import type { ChangeState } from "../track/state";
import type { Tracker } from "../track/tracker";

/** Closes a change's pull request, and stores why in its description. False when it was merged first. */
export async function closeChange({ forge }: Parts, tracker: Tracker, { pull }: ChangeState, closure: ClosureRecord): Promise<boolean> {
  const latest = (): Pull => tracker.get(pull.number)?.pull ?? pull;
  // Closing a merged pull request is an error on one forge, and is ignored on another.
  await tracker.pulls.learn((await forge.getPull(pull.number)) ?? pull);
  if (latest().state === "open")
    await tracker.pulls.learn(await forge.editPull(pull.number, { state: "closed", body: withClosure(latest().body, closure) }));
  return latest().state !== "merged";
}

/** Tells the people who follow the pull request. The change is closed either way, so a failure is only logged. */
export async function commentOnClosing({ forge, log }: Parts, { pull: { number } }: ChangeState, text: string): Promise<void> {
  await forge
    .putComment(number, text)
    .catch((error: unknown) => log.warn({ err: error, change: number }, "a comment could not be written"));
}

/** False when it was merged first. */
export async function withdrawChange(parts: Parts, tracker: Tracker, change: ChangeState, user: User): Promise<boolean> {
  const isClosed = await closeChange(parts, tracker, change, { reason: "withdrawn", by: user.displayName ?? user.name });
  if (isClosed && change.pull.state === "open") await commentOnClosing(parts, change, `${codeSpan(user.name)} withdrew this.`);
  return isClosed;
}

/** For a change that was closed for a replacement which then could not be opened. */
export async function reopenChange({ forge, log }: Parts, { pulls }: Tracker, { pull: { number } }: ChangeState): Promise<void> {
  await forge.editPull(number, { state: "open" }).then(
    (pull) => pulls.learn(pull, { isLatest: true }),
    (error: unknown) => log.warn({ err: error, change: number }, "a change could not be reopened after its replacement failed"),
  );
}
