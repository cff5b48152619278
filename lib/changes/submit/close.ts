import type { Pull } from "@/lib/forge/contract";
import type { Parts } from "../parts";
import type { ChangeState } from "../track/state";
import type { Tracker } from "../track/tracker";

/** Closes a change's pull request, and says why there. False when it was merged first. */
export async function closeChange({ forge, log }: Parts, tracker: Tracker, { pull }: ChangeState, why: string): Promise<boolean> {
  const { number } = pull;
  const state = (): Pull["state"] | undefined => tracker.get(number)?.pull.state;
  // Closing a merged pull request is an error on one forge, and is ignored on another.
  await tracker.pulls.learn((await forge.getPull(number)) ?? pull);
  if (state() === "open") {
    await tracker.pulls.learn(await forge.editPull(number, { state: "closed" }));
    await forge
      .putComment(number, why)
      .catch((error: unknown) => log.warn({ err: error, change: number }, "a comment could not be written"));
  }
  return state() !== "merged";
}
