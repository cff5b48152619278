// The care of the portal's branches: keeping open changes mergeable, and deleting what is left of the others.
import { deepEqual } from "fast-equals";
import type { Person } from "@/lib/git/commit";
import type { BranchUpdate, Snapshot } from "@/lib/git/mirror";
import type { ChangeRequest } from "@/lib/model/change-request";
import { errorStatuses, explain, isPortalError, PortalError } from "@/lib/model/errors";
import { mergePatchBetween } from "@/lib/model/merge-patch";
import { createPoller } from "@/lib/model/poller";
import type { Runnable } from "@/lib/model/runtime";
import { createBackoff } from "../backoff";
import type { Followed } from "./state";
import type { Parts } from "../parts";
import { conflictsOf, planChange } from "../submit/prepare";
import { commitMessageOf, withTimelineLink } from "../text/pull-request";
import { recordInBody, recordInCommit, withRecord, type ChangeRecord } from "../record/record";
import type { Tracker } from "./tracker";

/** Long enough to reopen a pull request that was closed by mistake. */
const leftoverMs = 10 * 60_000;
const mostInOnePush = 10;
const conflictByHand =
  "It no longer merges, and has someone's commits that the portal will not overwrite. Resolve that in the pull request.";

/** With the values that were approved, not those that a promotion's source or a ref may have by now. */
function asResolved({ environment, target, before, after }: ChangeRecord): ChangeRequest {
  if (!after) return { action: "delete", environment, target };
  return before
    ? { action: "update", environment, target, patch: mergePatchBetween(before, after) }
    : { action: "create", environment, resource: after };
}

export function createUpkeep(parts: Parts, tracker: Tracker): Runnable {
  const { declarations, forge, mirror, settings, log } = parts;
  const tendedAt = new WeakMap<Followed, string>();
  const retries = createBackoff<Followed>();
  let leftovers = new Map<string, number>();
  let stopped = false;

  /** Answers the new commit, or what stands in the way. */
  async function replan(record: ChangeRecord, author: Person, head: string): Promise<{ to?: string; obstacle?: string }> {
    try {
      await declarations.follow(mirror.head() ?? head);
      const { plan } = await planChange(parts, asResolved(record), head, async (resolved) => {
        const fields = resolved.before ? conflictsOf(record.before, resolved).map(({ field }) => field) : [];
        if (fields.length > 0)
          throw new PortalError("edited-meanwhile", { message: `Someone else has changed ${fields.join(", ")} since.` });
      });
      if (plan.edits.length === 0) return { obstacle: "Git already has these values, so this change can be withdrawn." };
      return { to: await mirror.commit({ parent: head, edits: plan.edits, message: commitMessageOf(record), author }) };
    } catch (error) {
      if (!isPortalError(error) || errorStatuses[error.code] >= 429) throw error;
      return { obstacle: `It no longer merges. ${error.message} Submit it again to replace it, or withdraw it.` };
    }
  }

  /** A description is easier to edit than a commit, so the commit's record wins and goes back into the description. */
  async function mendBody(followed: Followed, inCommit: ChangeRecord | undefined): Promise<void> {
    const { pull } = followed;
    let body = withTimelineLink(pull.body, pull.number, settings.publicUrl);
    if (inCommit && !deepEqual(inCommit, recordInBody(pull.body, pull.branch))) {
      Object.assign(followed, { record: inCommit, goal: undefined });
      body = withRecord(body, inCommit);
    }
    if (body === pull.body) return;
    // Forges have no conditional edit. If someone has written since the last poll, the next pass starts from their text.
    const current = await forge.getPull(pull.number);
    if (current) await tracker.pulls.learn(current.body === pull.body ? await forge.editPull(pull.number, { body }) : current);
  }

  /** Answers where the branch has to go, if anywhere. */
  async function tend(followed: Followed, from: string, head: string): Promise<BranchUpdate | undefined> {
    const { branch, headCommit } = followed.pull;
    const commit = await mirror.readCommit(from);
    if (!commit) throw new Error(`The mirror lacks ${from}.`);
    const inCommit = commit.intact ? recordInCommit(commit.message, branch) : undefined;
    await mendBody(followed, from === headCommit ? inCommit : undefined);
    let mend: { to?: string; obstacle?: string } = {};
    if (commit.parent !== head && (await mirror.conflicts(head, from))) {
      if (!inCommit) mend.obstacle = conflictByHand;
      else if (inCommit.id === followed.record.id) mend = await replan(inCommit, commit.author, head);
    }
    followed.branch = { editedByHand: !inCommit, obstacle: mend.obstacle };
    return mend.to ? { branch, from, to: mend.to } : undefined;
  }

  function tryLater(followed: Followed, error: unknown): void {
    tendedAt.delete(followed);
    retries.failed(followed);
    log.warn({ err: error, change: followed.pull.number }, "a change's branch could not be kept up");
  }

  /** One merge can make every open change conflict, and a push costs the forge far more than a branch in it does. */
  async function pushTogether(moves: Map<Followed, BranchUpdate>): Promise<void> {
    try {
      const pushed = await mirror.push([...moves.values()]);
      if (pushed) log.info({ changes: [...moves.keys()].map(({ pull }) => pull.number) }, "changes were planned again");
      // Whoever moved one of them first, the next look starts from where they are now.
      for (const followed of moves.keys()) {
        tendedAt.delete(followed);
        retries.succeeded(followed);
      }
      await mirror.refresh();
    } catch (error) {
      for (const followed of moves.keys()) {
        followed.branch = { editedByHand: false, obstacle: `It no longer merges, and cannot be updated for now. ${explain(error)}` };
        tryLater(followed, error);
      }
    }
  }

  async function tidy({ branches }: Snapshot): Promise<void> {
    const unused = [...branches].filter(([branch]) => !tracker.pulls.openOn(branch)).map((pair) => pair.join(" "));
    leftovers = new Map(unused.map((key) => [key, leftovers.get(key) ?? Date.now()]));
    for (const [key] of [...leftovers].filter(([, since]) => Date.now() - since > leftoverMs).slice(0, 5)) {
      const [branch, from] = key.split(" ") as [string, string];
      // Whatever comes of it, it is not due again at once.
      leftovers.set(key, Date.now());
      if ((await mirror.readCommit(from))?.intact) await mirror.push([{ branch, from }]);
    }
  }

  async function pass(): Promise<void> {
    await tracker.pulls.firstReading;
    const isAble = (): boolean => !stopped && !mirror.trouble() && !tracker.pulls.trouble();
    const snapshot = mirror.snapshot();
    if (!snapshot) return;
    const moves = new Map<Followed, BranchUpdate>();
    let looked = false;
    for (const followed of tracker.all().sort((one, other) => one.pull.number - other.pull.number)) {
      if (!isAble() || moves.size === mostInOnePush) break;
      const { state, branch, headCommit, body } = followed.pull;
      const tip = snapshot.branches.get(branch);
      const version = [snapshot.head, tip, headCommit, body].join(" ");
      if (state !== "open" || !tip || tendedAt.get(followed) === version || !retries.isDue(followed)) continue;
      looked = true;
      tendedAt.set(followed, version);
      try {
        const move = await tend(followed, tip, snapshot.head);
        if (move) moves.set(followed, move);
        else retries.succeeded(followed);
      } catch (error) {
        tryLater(followed, error);
      }
    }
    if (moves.size > 0) await pushTogether(moves);
    if (looked) tracker.changed.emit(undefined);
    if (isAble()) await tidy(snapshot);
  }

  const passes = createPoller(pass, 3_000, (error) => log.warn({ err: error }, "a leftover branch could not be deleted"));
  const unsubscribe = mirror.subscribe(passes.wake);

  return {
    start: passes.start,
    stop() {
      stopped = true;
      unsubscribe();
      return passes.stop();
    },
  };
}
