// A change's branch is the lock on each of its resources. docs/changes.md explains the protocol.
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { BranchUpdate, Snapshot } from "@/lib/git/mirror";
import type { Parts } from "../parts";
import { branchFor, branchPrefixOf, parseBranch } from "../record/branch-name";
import { recordInCommit } from "../record/format";
import { addressOf, shareResource, type ChangeRecord } from "../record/record";
import type { ChangeState } from "../track/state";
import type { Tracker } from "../track/tracker";

/** How long a branch may be without its pull request before the replica that pushed it is assumed to have died. */
const graceMs = { sameChange: 10_000, otherChange: 20_000 };
/** How long the winner of a tie waits for the loser to delete its branch. It is well within the grace. */
const tieMs = 10_000;

/** A branch that is about one of the resources. */
interface Claim {
  branch: string;
  from: string;
  /** Absent unless the tip is the portal's own commit. A branch that holds a person's commit is never deleted. */
  pushed?: { record: ChangeRecord; committedAt: number };
}

/** Who has a change's resources. */
export interface Holders {
  /** Oldest first. */
  open: ChangeState[];
  /** Branches that the portal pushed, and that have no pull request so far. */
  unopened: Claim[];
  /** The branches of closed changes that the next push deletes. */
  leftovers: Claim[];
  nextBranch: string;
}

export interface Locks {
  /** Undefined when a change to one of the resources was merged after the fetch, so that the plan is outdated. */
  holdersOf(record: ChangeRecord, snapshot: Snapshot): Promise<Holders | undefined>;
  /** Whether the branches with no pull request, if there are any, may be taken over. */
  areAbandoned(holders: Holders, record: ChangeRecord): Promise<boolean>;
  /** Pushes the commit. False when another change got one of the resources first, and then it leaves no branch. */
  acquire(holders: Holders, record: ChangeRecord, commit: string, snapshot: Snapshot): Promise<boolean>;
  /** Deletes a branch that is known to have no pull request. */
  release(branch: string, commit: string): Promise<void>;
  /** Lets this replica take over its own failed push at once. */
  abandon(commit: string): void;
  /** After a slow forge, another replica may have assumed that this one died. */
  wasTakenOver(branch: string, pushedAt: number): Promise<boolean>;
}

export function createLocks({ mirror, log }: Parts, tracker: Tracker): Locks {
  const { pulls } = tracker;
  /** When this replica first saw each branch tip that had no pull request. Its own failed attempts count as time zero. */
  const firstSeen = new LRUCache<string, number>({ max: 1_000 });
  const read = new LRUCache<string, Claim>({ max: 1_000 });
  const reading = pLimit(4);

  async function readClaim(branch: string, from: string): Promise<Claim> {
    const known = read.get(`${branch} ${from}`);
    if (known) return known;
    const commit = await mirror.readCommit(from);
    const record = commit?.intact ? recordInCommit(commit.message, branch) : undefined;
    const claim = { branch, from, pushed: record && { record, committedAt: commit!.committedAt } };
    if (commit) read.set(`${branch} ${from}`, claim);
    return claim;
  }

  const changesOn = (branch: string): ChangeState[] => tracker.own().filter(({ pull }) => pull.branch === branch);

  /** A single change's branch is named after its resource. A batch's resources are in its record, and one that has none counts too. */
  async function claimsOn(record: ChangeRecord, branches: [string, string][]): Promise<Claim[]> {
    const prefixes = new Set(record.items.map((item) => branchPrefixOf([addressOf(item)])));
    const candidates = branches.filter(([branch]) => {
      const parsed = parseBranch(branch);
      return parsed && (parsed.isBatch || prefixes.has(parsed.prefix));
    });
    const claims = await reading.map(candidates, ([branch, from]) => readClaim(branch, from));
    return claims.filter(({ branch, pushed }) => {
      const other = pushed?.record ?? changesOn(branch)[0]?.record;
      return !other || shareResource(record, other);
    });
  }

  async function holdersOf(record: ChangeRecord, { branches, head }: Snapshot): Promise<Holders | undefined> {
    const addresses = record.items.map(addressOf);
    const prefix = branchPrefixOf(addresses);
    const claims = await claimsOn(record, [...branches]);
    const changeOf = ({ pushed }: Claim): ChangeState | undefined => tracker.own().find((each) => each.record.id === pushed?.record.id);
    const isMerged = (claim: Claim): boolean => changeOf(claim)?.pull.state === "merged";
    const openChanges = (): ChangeState[] =>
      tracker.own().filter((change) => change.pull.state === "open" && shareResource(record, change.record));
    if (!claims.every(isMerged) || openChanges().length > 0) await pulls.refresh();

    const merges = claims.flatMap(({ branch }) => changesOn(branch).flatMap(({ pull }) => pull.mergeCommit ?? []));
    const areOnMain = await reading.map(merges, (commit) => mirror.isAncestor(commit, head));
    if (areOnMain.includes(false) && (await mirror.refresh()).head !== head) return undefined;

    const attemptOf = ({ branch }: Claim): number => (branch.startsWith(prefix) ? parseBranch(branch)!.attempt : 0);
    const attempt = Math.max(0, ...claims.map(attemptOf));
    const unused = claims.filter(({ branch, pushed }) => pushed && !pulls.openOn(branch));
    return {
      open: openChanges().sort((one, other) => one.pull.number - other.pull.number),
      unopened: unused.filter((claim) => !changeOf(claim)),
      // Without its branch, a declined change cannot be reopened beside this one. Each deletion slows the push, so merged ones wait.
      leftovers: unused.filter((claim) => changeOf(claim) && (!isMerged(claim) || attemptOf(claim) > 0)),
      nextBranch: branchFor(addresses, attempt + 1),
    };
  }

  async function areAbandoned({ unopened }: Holders, { digest }: ChangeRecord): Promise<boolean> {
    if (unopened.length === 0) return true;
    // Clocks differ, so a push is also old enough once this replica has waited that long.
    const areOld = unopened.map(({ from, pushed }) => {
      const since = Math.min(firstSeen.get(from) ?? Date.now(), pushed!.committedAt + 1_000);
      firstSeen.set(from, since);
      return Date.now() - since > (pushed!.record.digest === digest ? graceMs.sameChange : graceMs.otherChange);
    });
    if (areOld.includes(false)) return false;
    // Deleting a branch closes its pull request, so be sure that there is none.
    await pulls.refresh({ everyOpen: true });
    return !unopened.some(({ branch }) => pulls.openOn(branch));
  }

  /** The claims that were pushed after `earlier` was fetched. A change that was only planned again keeps its id. */
  async function newClaims(record: ChangeRecord, earlier: Snapshot, now: Snapshot): Promise<Claim[]> {
    const moved = [...now.branches].filter(([branch, tip]) => earlier.branches.get(branch) !== tip);
    const claims = await claimsOn(record, moved);
    const before = await claimsOn(
      record,
      [...earlier.branches].filter(([branch]) => claims.some((claim) => claim.branch === branch)),
    );
    const knownIds = new Set([record.id, ...before.map(({ pushed }) => pushed?.record.id)]);
    return claims.filter(({ pushed }) => !pushed || !knownIds.has(pushed.record.id));
  }

  /**
   * Changes that share only some resources have different branches, so both pushes can succeed. Each fetches after its push, so at least
   * one sees the other, and goes no further while that is there. If both do, the lower id waits for the higher to give way.
   */
  async function isAlone(record: ChangeRecord, branch: string, earlier: Snapshot): Promise<boolean> {
    for (const until = Date.now() + tieMs; ; await sleep(500)) {
      const now = await mirror.refresh();
      if (!now.branches.has(branch)) return false;
      const rivals = await newClaims(record, earlier, now);
      if (rivals.length === 0) return true;
      if (Date.now() > until || rivals.some(({ branch, pushed }) => !pushed || pushed.record.id < record.id || pulls.openOn(branch)))
        return false;
    }
  }

  async function release(branch: string, commit: string): Promise<void> {
    firstSeen.set(commit, 0);
    await mirror
      .push([{ branch, from: commit }])
      .catch((error: unknown) =>
        log.warn({ err: error, branch }, "a branch with no pull request is left for the next change to take over"),
      );
  }

  return {
    holdersOf,
    areAbandoned,
    release,
    async acquire({ unopened, leftovers, nextBranch }, record, commit, snapshot) {
      const deletions = [...unopened, ...leftovers].map(({ branch, from }): BranchUpdate => ({ branch, from }));
      if (!(await mirror.push([...deletions, { branch: nextBranch, to: commit }]))) return false;
      if (await isAlone(record, nextBranch, snapshot)) return true;
      await release(nextBranch, commit);
      return false;
    },
    abandon: (commit) => void firstSeen.set(commit, 0),
    wasTakenOver: async (branch, pushedAt) =>
      Date.now() - pushedAt > graceMs.sameChange / 2 && !(await mirror.refresh()).branches.has(branch),
  };
}
