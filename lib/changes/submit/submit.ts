// One open change per resource, on any number of replicas. docs/changes.md explains the protocol.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { environmentNamed } from "@/lib/config/platform-config";
import type { BranchUpdate, Snapshot } from "@/lib/git/mirror";
import type { ChangeRequest } from "@/lib/model/change-request";
import { isPortalError, PortalError } from "@/lib/model/errors";
import type { ResourceAddress } from "@/lib/model/links";
import type { User } from "@/lib/model/user";
import type { Followed } from "../track/state";
import { codeSpan } from "../text/escape";
import type { Parts } from "../parts";
import { prepare, type Prepared } from "./prepare";
import { bodyOf, commitMessageOf, titleOf, withTimelineLink } from "../text/pull-request";
import { addressKey, addressOf, attemptOf, branchFor, digestOf, recordInCommit, type ChangeRecord } from "../record/record";
import type { Tracker } from "../track/tracker";

const mostAtOnce = 4;
const mostWaiting = 200;
const mostPasses = 30;
/** How long a branch may be without its pull request before the replica that pushed it is taken for dead. */
const graceMs = { sameChange: 10_000, otherChange: 20_000 };

export type Result = { is: "unchanged" } | { is: "created" | "repeated" | "blocked"; followed: Followed };

/** Who has the resource's newest branch. */
type Holder =
  | { is: "nobody"; attempt: number; leftover?: BranchUpdate }
  | { is: "change"; attempt: number; followed: Followed; leftover?: BranchUpdate }
  /** Pushed by the portal, with no pull request so far. */
  | { is: "push"; attempt: number; record: ChangeRecord; committedAt: number; leftover: Required<Omit<BranchUpdate, "to">> }
  /** Its change was merged after the fetch, so the plan is outdated. */
  | { is: "merge" };

/** The refs and tags that a request is planned against. */
export function fetchFor({ mirror }: Parts, request: ChangeRequest): Promise<Snapshot> {
  return mirror.refresh({ tags: request.action === "rollback" && !/^[0-9a-f]{40}$/.test(request.to) });
}

function recordFor(user: User, request: ChangeRequest, { plan }: Prepared): ChangeRecord {
  const { environment, target, root, before, after } = plan;
  const origin = request.action === "promote" ? request.from : request.action === "rollback" ? request.to : undefined;
  const requester = { name: user.name, displayName: user.displayName, login: user.login };
  const asked = { action: request.action, requester, reason: request.reason || undefined, origin };
  return {
    id: randomBytes(8).toString("hex"),
    digest: digestOf(plan),
    ...asked,
    environment,
    target,
    root,
    before,
    after,
    patch: plan.preview,
  };
}

/** Closes a change's pull request, and says why there. False when it was merged first. */
export async function close({ forge, log }: Parts, { pulls }: Tracker, followed: Followed, why: string): Promise<boolean> {
  const { number } = followed.pull;
  // Closing a merged pull request is an error on one forge and nothing on another.
  await pulls.learn((await forge.getPull(number)) ?? followed.pull);
  if (followed.pull.state === "open") {
    await pulls.learn(await forge.editPull(number, { state: "closed" }));
    await forge
      .putComment(number, why)
      .catch((error: unknown) => log.warn({ err: error, change: number }, "a comment could not be written"));
  }
  return followed.pull.state !== "merged";
}

export function createSubmitter(
  parts: Parts,
  tracker: Tracker,
): (user: User, request: ChangeRequest, named: ResourceAddress) => Promise<Result> {
  const { forge, mirror, catalog, settings, log } = parts;
  const { pulls } = tracker;
  const inTurn = pLimit(mostAtOnce);
  const queues = new Map<string, Promise<unknown>>();
  /** When this replica first met each branch tip that had no pull request. Its own failed attempts are met at time zero. */
  const firstMet = new LRUCache<string, number>({ max: 1_000 });
  let waiting = 0;

  async function holderOf({ branches, head }: Snapshot, address: ResourceAddress): Promise<Holder> {
    const prefix = branchFor(address, 1).slice(0, -1);
    const attempts = [...branches.keys()].filter((name) => name.startsWith(prefix)).flatMap((name) => attemptOf(name, address) ?? []);
    if (attempts.length === 0) return { is: "nobody", attempt: 0 };
    const attempt = Math.max(...attempts);
    const branch = branchFor(address, attempt);
    const from = branches.get(branch)!;
    const commit = await mirror.readCommit(from);
    const record = commit?.intact ? recordInCommit(commit.message, branch) : undefined;
    // A branch that holds a person's commit is never deleted.
    const leftover = record && { branch, from };
    const mergedOnBranch = (): Followed[] => tracker.all().filter(({ pull }) => pull.branch === branch && pull.state === "merged");
    if (attempts.length > 1 || !mergedOnBranch().some((each) => each.record.id === record?.id)) await pulls.refresh();
    const followed = tracker.all().find(({ pull }) => pull.state === "open" && pull.branch.startsWith(prefix));
    if (followed) return { is: "change", attempt, followed, leftover: followed.pull.branch === branch ? leftover : undefined };
    if (pulls.openOn(branch)) return { is: "nobody", attempt };
    const justMerged = mergedOnBranch().sort((one, other) => other.pull.number - one.pull.number)[0]?.pull.mergeCommit;
    if (justMerged && !(await mirror.isAncestor(justMerged, head)) && (await mirror.refresh()).head !== head) return { is: "merge" };
    if (!record || tracker.all().some((each) => each.record.id === record.id)) return { is: "nobody", attempt, leftover };
    return { is: "push", attempt, record, committedAt: commit!.committedAt, leftover: { branch, from } };
  }

  /** Whether the push is old enough to be taken over. Clocks differ, so it also is once this replica has waited that long. */
  function isAbandoned(holder: Extract<Holder, { is: "push" }>, record: ChangeRecord): boolean {
    const since = Math.min(firstMet.get(holder.leftover.from) ?? Date.now(), holder.committedAt + 1_000);
    firstMet.set(holder.leftover.from, since);
    return Date.now() - since > (holder.record.digest === record.digest ? graceMs.sameChange : graceMs.otherChange);
  }

  /** Undefined when another replica got in between, and the world has to be looked at again. */
  async function pass(user: User, request: ChangeRequest, named: ResourceAddress): Promise<Result | undefined> {
    const snapshot = await fetchFor(parts, request);
    const prepared = await prepare(parts, user, request, named, snapshot.head);
    const { plan } = prepared;
    if (plan.edits.length === 0) return { is: "unchanged" };
    const record = recordFor(user, request, prepared);
    const holder = await holderOf(snapshot, addressOf(record));
    if (holder.is === "merge" || (holder.is === "push" && !isAbandoned(holder, record))) return undefined;
    if (holder.is === "change") {
      const { followed } = holder;
      const replacing = request.replaces === followed.pull.number;
      if (followed.record.digest === record.digest && !(replacing && followed.branch?.obstacle)) return { is: "repeated", followed };
      if (!replacing) return { is: "blocked", followed };
    }
    if (holder.is === "push") {
      // Deleting a branch closes its pull request, so be sure that there is none.
      await pulls.refresh({ everyOpen: true });
      if (pulls.openOn(holder.leftover.branch)) return undefined;
    }

    const body = bodyOf(record, prepared, settings.publicUrl, holder.is === "change" ? request.replaces : undefined);
    const author = user.local ? undefined : { name: user.displayName ?? user.name, email: user.email };
    const to = await mirror.commit({ parent: plan.base, edits: plan.edits, message: commitMessageOf(record), author });
    const why = `${codeSpan(user.name)} replaced this with a newer change.`;
    if (holder.is === "change" && !(await close(parts, tracker, holder.followed, why))) return undefined;
    const branch = branchFor(addressOf(record), holder.attempt + 1);
    const pushedAt = Date.now();
    try {
      if (!(await mirror.push([...(holder.leftover ? [holder.leftover] : []), { branch, to }]))) return undefined;
      const { reviewers, labels } = environmentNamed(catalog.config(), record.environment);
      const { pull, warnings } = await forge.ensurePull({ branch, base: snapshot.branch, title: titleOf(record), body, reviewers, labels });
      if (warnings.length > 0) log.warn({ change: pull.number, warnings }, "a pull request lacks reviewers or labels");
      // Should this fail, the branch's upkeep adds the link.
      await pulls.learn(
        await forge.editPull(pull.number, { body: withTimelineLink(pull.body, pull.number, settings.publicUrl) }).catch(() => pull),
      );
      if (await wasTakenOver(branch, pushedAt)) return undefined;
      const followed = tracker.get(pull.number);
      return followed && { is: "created", followed };
    } catch (error) {
      firstMet.set(to, 0);
      if (isPortalError(error, "refused") && (await wasTakenOver(branch, pushedAt))) return undefined;
      throw error;
    }
  }

  /** After a slow forge, another replica may have given this one up for dead. */
  async function wasTakenOver(branch: string, pushedAt: number): Promise<boolean> {
    return Date.now() - pushedAt > graceMs.sameChange / 2 && !(await mirror.refresh()).branches.has(branch);
  }

  async function submit(user: User, request: ChangeRequest, named: ResourceAddress): Promise<Result> {
    for (let passes = 0; passes < mostPasses; passes++) {
      const result = await inTurn(() => pass(user, request, named));
      if (result) return result;
      await sleep(1_000);
    }
    throw new PortalError("conflict", { message: `Others keep changing ${named.name} at this very moment.`, remedy: "Submit again." });
  }

  return async (user, request, named) => {
    if (waiting >= mostWaiting) {
      const message = "Too many changes are waiting to be submitted.";
      throw new PortalError("rate-limited", { message, remedy: "Try again in a minute.", retryAfterSeconds: 60 });
    }
    // Git's lock would sort them out too, but each loser would cost a push.
    const key = addressKey(named);
    const result = (queues.get(key) ?? Promise.resolve()).then(() => submit(user, request, named));
    const done = result.catch(() => {});
    queues.set(key, done);
    waiting++;
    await done;
    waiting--;
    if (queues.get(key) === done) queues.delete(key);
    return result;
  };
}
