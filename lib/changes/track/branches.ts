// Keeps the branches of open changes proven and mergeable, and deletes the branches of the others.
import { deepEqual } from "fast-equals";
import type { BranchUpdate } from "@/lib/git/mirror";
import { explain } from "@/lib/model/errors";
import type { Parts } from "../parts";
import { recordInBody, recordInCommit, withClosure, withRecord } from "../record/format";
import type { ChangeRecord } from "../record/record";
import { withProofNote } from "../text/proof";
import { withFilesOf } from "../text/pull-request";
import type { Pulls } from "./pulls";
import { replan, reprove } from "./reprove";
import type { BranchState, ChangeHandle } from "./state";
import { branchVersion, type World } from "./tasks";

/** This is long enough to reopen a pull request that was closed by mistake. */
const leftoverMs = 10 * 60_000;
const mostInOnePush = 10;
const byHand = "It has someone's commits, which the portal will not overwrite. Resolve that in the pull request.";

export interface Branches {
  /** Resolves to true when the change was planned again, and its new commit waits for `push`. */
  check(change: ChangeHandle, world: World): Promise<boolean>;
  /** One merge can make every open change conflict, and a push costs the forge far more than one more branch in it, so they share pushes. */
  push(): Promise<void>;
  deleteLeftovers(): Promise<void>;
}

/** Planning again often fails for the very cause that the proof did, which is then said once. */
function joinCauses(ofProof: string, ofPlan = ""): string {
  return ofPlan.startsWith(ofProof) ? ofPlan : `${ofProof} ${ofPlan}`.trim();
}

export function createBranches(parts: Parts, pulls: Pulls): Branches {
  const { forge, mirror, log } = parts;
  const replanned = new Map<string, { change: ChangeHandle; update: BranchUpdate }>();
  let unusedSince = new Map<string, number>();

  /** A description is easier to edit than a commit, so the commit's record wins and goes back into the description. */
  async function updateBody(change: ChangeHandle, inCommit: ChangeRecord | undefined): Promise<void> {
    const { pull, branch } = change.current();
    let body = withProofNote(withClosure(pull.body, undefined), branch!);
    if (inCommit && !deepEqual(inCommit, recordInBody(pull.body, pull.branch))) body = withRecord(withFilesOf(body, inCommit), inCommit);
    if (body === pull.body) return;
    // Forges have no conditional edit. If someone has written since the last poll, the next check starts from their text.
    const current = await forge.getPull(pull.number);
    const isUnchanged = current?.state === "open" && current.body === pull.body;
    if (current) await pulls.learn(isUnchanged ? await forge.editPull(pull.number, { body }) : current);
  }

  async function check(change: ChangeHandle, world: World): Promise<boolean> {
    const { pull, branch: earlier } = change.current();
    const { head, branches } = world.refs!;
    const tip = branches.get(pull.branch)!;
    const commit = await mirror.readCommit(tip);
    if (!commit) throw new Error(`The mirror lacks ${tip}.`);
    const inCommit = commit.intact ? recordInCommit(commit.message, pull.branch) : undefined;
    const current = tip === pull.headCommit ? inCommit : undefined;
    if (current && !deepEqual(current, change.current().record)) change.observe({ type: "record", record: current });

    const { record } = change.current();
    const editedByHand = !inCommit;
    const branch: BranchState = {
      tip,
      head,
      editedByHand,
      ...(await reprove(parts, record, { head, tip, editedByHand }, earlier?.tip === tip && !earlier.obstacle ? earlier : undefined)),
    };
    replanned.delete(pull.branch);
    if (branch.obstacle && editedByHand) branch.obstacle += ` ${byHand}`;
    else if (branch.obstacle && inCommit?.id === record.id) {
      const { commit: to, refusal } = await replan(parts, inCommit, commit.author, head);
      if (to && commit.parent !== head) replanned.set(pull.branch, { change, update: { branch: pull.branch, from: tip, to } });
      branch.isReplanned = replanned.has(pull.branch);
      branch.obstacle = branch.isReplanned ? undefined : joinCauses(branch.obstacle, refusal);
      branch.proofInputs = undefined;
    }
    change.observe({ type: "branch", branch });
    if (!branch.isReplanned) await updateBody(change, current);
    change.observe({ type: "branch", branch: { ...branch, version: branchVersion(pull, world) } });
    return replanned.has(pull.branch);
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
        const obstacle = `It is out of date, and cannot be updated for now. ${explain(error)}`;
        for (const { change } of batch) change.observe({ type: "branch", branch: { ...change.current().branch!, obstacle } });
        throw error;
      }
      // Another replica may have moved one of them first, so each is checked again from where it is now.
      for (const { change, update } of batch) {
        replanned.delete(update.branch);
        change.observe({ type: "branch", branch: { tip: update.from!, editedByHand: false, isReplanned: true } });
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
