// Keeps the branches of open changes mergeable, and deletes the branches of the others.
import { deepEqual } from "fast-equals";
import type { BranchUpdate } from "@/lib/git/mirror";
import { explain } from "@/lib/model/errors";
import type { Parts } from "../parts";
import { recordInBody, recordInCommit, withRecord } from "../record/format";
import type { ChangeRecord } from "../record/record";
import { withTimelineLink } from "../text/pull-request";
import type { Pulls } from "./pulls";
import { replan } from "./replan";
import type { ChangeHandle } from "./state";
import { branchVersion } from "./tasks";

/** This is long enough to reopen a pull request that was closed by mistake. */
const leftoverMs = 10 * 60_000;
const mostInOnePush = 10;
const conflictByHand =
  "It no longer merges, and has someone's commits that the portal will not overwrite. Resolve that in the pull request.";

export interface Branches {
  /** Resolves to true when the change was planned again, and its new commit waits for `push`. */
  check(change: ChangeHandle): Promise<boolean>;
  /** One merge can make every open change conflict, and a push costs the forge far more than one more branch in it, so they share pushes. */
  push(): Promise<void>;
  deleteLeftovers(): Promise<void>;
}

export function createBranches(parts: Parts, pulls: Pulls): Branches {
  const { forge, mirror, settings, log } = parts;
  const replanned = new Map<string, { change: ChangeHandle; update: BranchUpdate }>();
  let unusedSince = new Map<string, number>();

  /** A description is easier to edit than a commit, so the commit's record wins and goes back into the description. */
  async function restoreBody(change: ChangeHandle, inCommit: ChangeRecord | undefined): Promise<void> {
    const { pull } = change.current();
    let body = withTimelineLink(pull.body, pull.number, settings.publicUrl);
    if (inCommit && !deepEqual(inCommit, recordInBody(pull.body, pull.branch))) {
      change.observe({ type: "record", record: inCommit });
      body = withRecord(body, inCommit);
    }
    if (body === pull.body) return;
    // Forges have no conditional edit. If someone has written since the last poll, the next check starts from their text.
    const current = await forge.getPull(pull.number);
    if (current) await pulls.learn(current.body === pull.body ? await forge.editPull(pull.number, { body }) : current);
  }

  async function check(change: ChangeHandle): Promise<boolean> {
    const [{ pull }, refs] = [change.current(), mirror.snapshot()!];
    const from = refs.branches.get(pull.branch);
    if (!from) return false;
    const tip = await mirror.readCommit(from);
    if (!tip) throw new Error(`The mirror lacks ${from}.`);
    const inCommit = tip.intact ? recordInCommit(tip.message, pull.branch) : undefined;
    await restoreBody(change, from === pull.headCommit ? inCommit : undefined);
    let result: { commit?: string; obstacle?: string } = {};
    if (tip.parent !== refs.head && (await mirror.conflicts(refs.head, from))) {
      if (!inCommit) result.obstacle = conflictByHand;
      else if (inCommit.id === change.current().record.id) result = await replan(parts, inCommit, tip.author, refs.head);
    }
    change.observe({ type: "branch", branch: { version: branchVersion(pull, refs), editedByHand: !inCommit, obstacle: result.obstacle } });
    if (result.commit) replanned.set(pull.branch, { change, update: { branch: pull.branch, from, to: result.commit } });
    else replanned.delete(pull.branch);
    return result.commit !== undefined;
  }

  async function push(): Promise<void> {
    for (const [branch, { change }] of replanned) if (change.current().pull.state !== "open") replanned.delete(branch);
    while (replanned.size > 0) {
      const batch = [...replanned.values()].slice(0, mostInOnePush);
      try {
        const pushed = await mirror.push(batch.map(({ update }) => update));
        if (pushed) log.info({ changes: batch.map(({ change }) => change.current().pull.number) }, "changes were planned again");
        await mirror.refresh();
      } catch (error) {
        const obstacle = `It no longer merges, and cannot be updated for now. ${explain(error)}`;
        for (const { change } of batch) change.observe({ type: "branch", branch: { ...change.current().branch!, obstacle } });
        throw error;
      }
      // Another replica may have moved one of them first, so each is checked again from where it is now.
      for (const { change, update } of batch) {
        replanned.delete(update.branch);
        change.observe({ type: "branch", branch: { editedByHand: false } });
      }
    }
  }

  async function deleteLeftovers(): Promise<void> {
    const unused = [...(mirror.snapshot()?.branches ?? [])].filter(([branch]) => !pulls.openOn(branch)).map((pair) => pair.join(" "));
    unusedSince = new Map(unused.map((key) => [key, unusedSince.get(key) ?? Date.now()]));
    for (const [key] of [...unusedSince].filter(([, since]) => Date.now() - since > leftoverMs).slice(0, 5)) {
      const [branch, from] = key.split(" ") as [string, string];
      // Restarting its clock keeps a branch that cannot be deleted from being tried again at once.
      unusedSince.set(key, Date.now());
      if ((await mirror.readCommit(from))?.intact) await mirror.push([{ branch, from }]);
    }
  }

  return { check, push, deleteLeftovers };
}
