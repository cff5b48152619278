// One open change per resource, on any number of replicas. docs/changes.md explains the protocol.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { environmentNamed } from "@/lib/config/platform-config";
import type { Proposal } from "@/lib/forge/contract";
import type { Snapshot } from "@/lib/git/mirror";
import { isPortalError, PortalError } from "@/lib/model/errors";
import type { User } from "@/lib/model/user";
import type { Parts } from "../parts";
import { closureInBody } from "../record/format";
import { addressKey, digestOf, type ChangeRecord } from "../record/record";
import { mayForAll } from "../rights";
import { codeSpan } from "../text/escape";
import { someOf } from "../text/items";
import type { Blocked } from "../text/open-change";
import { bodyOf, commitMessageOf, requesterOf } from "../text/pull-request";
import { titleOf } from "../text/title";
import type { ChangeState } from "../track/state";
import type { Tracker } from "../track/tracker";
import { closeChange, commentOnClosing, reopenChange, withdrawChange } from "./close";
import { canCombine } from "./combine";
import { createLocks, type Holders } from "./lock";
import { prepare, type Prepared } from "./prepare";
import type { AuthorisedList, RequestList } from "./request-list";

const mostAtOnce = 4;
const mostWaiting = 200;
const mostAttempts = 30;

export type Result =
  | { is: "unchanged"; record: ChangeRecord; open?: ChangeState; withdrawn?: ChangeState }
  | { is: "created" | "repeated"; change: ChangeState; warnings: string[] }
  | ({ is: "blocked"; change: ChangeState } & Blocked);

/** The change that a request names in `replaces`. One that has been replaced already still has its fields to combine with. */
export function replacedBy({ replaces }: RequestList, tracker: Tracker): ChangeState | undefined {
  const change = replaces === undefined ? undefined : tracker.get(replaces);
  if (change?.record.isExternal) return undefined;
  return change?.pull.state === "open" || (change && closureInBody(change.pull.body)?.reason === "replaced") ? change : undefined;
}

/** The refs and tags that a request is planned against. */
export function fetchFor({ mirror }: Parts, { requests }: RequestList): Promise<Snapshot> {
  return mirror.refresh({ tags: requests.some((request) => request.action === "rollback" && !/^[0-9a-f]{40}$/.test(request.to)) });
}

function recordFor(user: User, { reason, reverts }: RequestList, { plan, items }: Prepared, combined?: ChangeState): ChangeRecord {
  const reasons = [
    reason,
    combined && `With #${combined.pull.number}, by ${requesterOf(combined.record)}. ${combined.record.reason ?? ""}`.trim(),
  ];
  return {
    id: randomBytes(8).toString("hex"),
    digest: digestOf(items),
    requester: { name: user.name, displayName: user.displayName, login: user.login },
    reason: reasons.filter(Boolean).join("\n\n") || undefined,
    reverts,
    items,
    patch: plan.preview,
  };
}

export function createSubmitter(parts: Parts, tracker: Tracker): (user: User, list: AuthorisedList) => Promise<Result> {
  const { forge, mirror, catalog, settings, log } = parts;
  const { pulls } = tracker;
  const locks = createLocks(parts, tracker);
  const limit = pLimit(mostAtOnce);
  const queues = new Map<string, Promise<unknown>>();
  let waiting = 0;

  /** Undefined when another replica got in between, so that the attempt has to start over. */
  async function attempt(user: User, list: AuthorisedList): Promise<Result | undefined> {
    const snapshot = await fetchFor(parts, list);
    if (list.replaces !== undefined) await pulls.lookUp(list.replaces);
    const named = replacedBy(list, tracker);
    const prepared = await prepare(parts, tracker, user, list, snapshot.head, named);
    const record = recordFor(user, list, prepared, list.combine ? named : undefined);
    const holders = await locks.holdersOf(record, snapshot);
    if (!holders) return undefined;
    const [open, ...others] = holders.open;
    // Replacing closes the whole pull request, so it takes the right to propose each of its items.
    const canReplace = open !== undefined && others.length === 0 && (await mayForAll(catalog, user, "propose", open.record));
    const isReplacing = canReplace && list.replaces === open.pull.number;
    if (prepared.plan.edits.length === 0) {
      if (!isReplacing) return { is: "unchanged", record, open };
      return (await withdrawChange(parts, tracker, open, user)) ? { is: "unchanged", record, withdrawn: open } : undefined;
    }
    if (open?.record.digest === record.digest && !(isReplacing && open.branch?.obstacle))
      return { is: "repeated", change: open, warnings: prepared.warnings };
    if (open && !isReplacing) {
      const choices = { canReplace, canCombine: canReplace && !list.reverts && canCombine(record.items, open.record) };
      return { is: "blocked", record, change: open, others: others.map(({ pull }) => pull.number), ...choices };
    }
    return (await locks.areAbandoned(holders, record)) ? pushAndOpen(user, record, prepared, holders, snapshot) : undefined;
  }

  async function pushAndOpen(
    user: User,
    record: ChangeRecord,
    prepared: Prepared,
    holders: Holders,
    snapshot: Snapshot,
  ): Promise<Result | undefined> {
    const { plan, warnings } = prepared;
    const [branch, replaced] = [holders.nextBranch, holders.open[0]];
    const body = bodyOf(record, prepared, settings.publicUrl, replaced?.pull.number);
    const author = user.local ? undefined : { name: user.displayName ?? user.name, email: user.email };
    const commit = await mirror.commit({ parent: plan.base, edits: plan.edits, message: commitMessageOf(record), author });
    const pushedAt = Date.now();
    let isPushed = false;
    let closed: ChangeState | undefined;
    try {
      isPushed = await locks.acquire(holders, record, commit, snapshot);
      if (!isPushed) return undefined;
      // The replaced change is closed only once its replacement is pushed, and before that is opened, so the two are never both open.
      const closure = { reason: "replaced", by: user.displayName ?? user.name, successor: record.id } as const;
      if (replaced && !(await closeChange(parts, tracker, replaced, closure))) return void (await locks.release(branch, commit));
      closed = replaced;
      const number = await openPull({ branch, base: snapshot.branch, title: titleOf(record), body }, record);
      if (replaced) await commentOnClosing(parts, replaced, `${codeSpan(user.name)} replaced this with #${number}.`);
      closed = undefined;
      if (await locks.wasTakenOver(branch, pushedAt)) return undefined;
      const change = tracker.get(number);
      return change && { is: "created", change, warnings };
    } catch (error) {
      locks.abandon(commit);
      if (isPortalError(error, "refused") && isPushed && (await locks.wasTakenOver(branch, pushedAt))) return undefined;
      // A call that got no answer may still open the pull request, so only a refusal frees the resources at once.
      const wasRefused = isPushed && !isPortalError(error, "unavailable");
      if ((closed || wasRefused) && (await hasNoPull(branch))) {
        if (closed) await reopenChange(parts, tracker, closed);
        if (wasRefused) await locks.release(branch, commit);
      }
      throw error;
    }
  }

  /** The forge may have opened one although its answer was lost. */
  function hasNoPull(branch: string): Promise<boolean> {
    return pulls.refresh({ everyOpen: true }).then(
      () => !pulls.openOn(branch),
      () => false,
    );
  }

  async function openPull(proposal: Omit<Proposal, "reviewers" | "labels">, { items }: ChangeRecord): Promise<number> {
    const environments = items.map(({ environment }) => environmentNamed(catalog.config(), environment));
    const [reviewers, labels] = (["reviewers", "labels"] as const).map((key) => [
      ...new Set(environments.flatMap((each) => each[key])),
    ]) as [string[], string[]];
    const { pull, warnings } = await forge.ensurePull({ ...proposal, reviewers, labels });
    if (warnings.length > 0) log.warn({ change: pull.number, warnings }, "a pull request lacks reviewers or labels");
    await pulls.learn(pull);
    return pull.number;
  }

  async function submit(user: User, list: AuthorisedList): Promise<Result> {
    for (let attempts = 0; attempts < mostAttempts; attempts++) {
      const result = await limit(() => attempt(user, list));
      if (result) return result;
      // Two replicas that gave way to each other must not try again in step.
      await sleep(750 + Math.random() * 1_000);
    }
    const message = `Others keep changing ${someOf(list.named.map(({ name }) => name))} at this very moment.`;
    throw new PortalError("conflict", { message, remedy: "Submit again." });
  }

  return async (user, list) => {
    if (waiting >= mostWaiting) {
      const message = "Too many changes are waiting to be submitted.";
      throw new PortalError("rate-limited", { message, remedy: "Try again in a minute.", retryAfterSeconds: 60 });
    }
    // Requests that share a resource take turns. The lock in Git would order them too, but each one that lost would cost a push.
    const keys = list.named.map(addressKey);
    const result = Promise.all(keys.map((key) => queues.get(key))).then(() => submit(user, list));
    const done = result.catch(() => {});
    for (const key of keys) queues.set(key, done);
    waiting++;
    await done;
    waiting--;
    for (const key of keys) if (queues.get(key) === done) queues.delete(key);
    return result;
  };
}
