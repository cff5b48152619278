// One open change per resource, on any number of replicas. docs/changes.md explains the protocol.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { environmentNamed } from "@/lib/config/platform-config";
import type { Proposal } from "@/lib/forge/contract";
import type { Snapshot } from "@/lib/git/mirror";
import type { ChangeRequest } from "@/lib/model/change-request";
import { isPortalError, PortalError } from "@/lib/model/errors";
import type { ResourceAddress } from "@/lib/model/links";
import type { User } from "@/lib/model/user";
import type { Parts } from "../parts";
import { branchFor } from "../record/branch-name";
import { closureInBody } from "../record/format";
import { addressKey, addressOf, digestOf, type ChangeRecord } from "../record/record";
import { codeSpan } from "../text/escape";
import { bodyOf, commitMessageOf, requesterOf, titleOf, withTimelineLink } from "../text/pull-request";
import type { ChangeState } from "../track/state";
import type { Tracker } from "../track/tracker";
import { closeChange, commentOnClosing, reopenChange, withdrawChange } from "./close";
import { canCombine } from "./combine";
import { holderOf, type Push } from "./lock";
import { prepare, type Prepared } from "./prepare";

const mostAtOnce = 4;
const mostWaiting = 200;
const mostAttempts = 30;
/** How long a branch may be without its pull request before the replica that pushed it is assumed to have died. */
const graceMs = { sameChange: 10_000, otherChange: 20_000 };

export type Result =
  | { is: "unchanged"; open?: ChangeState; withdrawn?: ChangeState }
  | { is: "created" | "repeated"; change: ChangeState; warnings: string[] }
  | { is: "blocked"; change: ChangeState; canCombine: boolean };

/** The change that a request names in `replaces`. One that has been replaced already still has its fields to combine with. */
export function replacedBy({ replaces }: ChangeRequest, tracker: Tracker): ChangeState | undefined {
  const change = replaces === undefined ? undefined : tracker.get(replaces);
  return change?.pull.state === "open" || (change && closureInBody(change.pull.body)?.reason === "replaced") ? change : undefined;
}

/** The refs and tags that a request is planned against. */
export function fetchFor({ mirror }: Parts, request: ChangeRequest): Promise<Snapshot> {
  return mirror.refresh({ tags: request.action === "rollback" && !/^[0-9a-f]{40}$/.test(request.to) });
}

function recordFor(user: User, request: ChangeRequest, { plan }: Prepared, combined: ChangeState | undefined): ChangeRecord {
  const origin = request.action === "promote" ? request.from : request.action === "rollback" ? request.to : undefined;
  const reasons = [
    request.reason,
    combined && `With #${combined.pull.number}, by ${requesterOf(combined.record)}. ${combined.record.reason ?? ""}`.trim(),
  ];
  return {
    id: randomBytes(8).toString("hex"),
    digest: digestOf(plan.items),
    requester: { name: user.name, displayName: user.displayName, login: user.login },
    reason: reasons.filter(Boolean).join("\n\n") || undefined,
    items: plan.items.map((item) => (combined ? { ...item, action: "update" } : { ...item, action: request.action, origin })),
    patch: plan.preview,
  };
}

export function createSubmitter(
  parts: Parts,
  tracker: Tracker,
): (user: User, request: ChangeRequest, named: ResourceAddress) => Promise<Result> {
  const { forge, mirror, catalog, settings, log } = parts;
  const { pulls } = tracker;
  const limit = pLimit(mostAtOnce);
  const queues = new Map<string, Promise<unknown>>();
  /** When this replica first saw each branch tip that had no pull request. Its own failed attempts count as time zero. */
  const firstSeen = new LRUCache<string, number>({ max: 1_000 });
  let waiting = 0;

  /** Whether the push is old enough to be taken over. Clocks differ, so it also is once this replica has waited that long. */
  function isAbandoned(holder: Push, record: ChangeRecord): boolean {
    const since = Math.min(firstSeen.get(holder.leftover.from) ?? Date.now(), holder.committedAt + 1_000);
    firstSeen.set(holder.leftover.from, since);
    return Date.now() - since > (holder.record.digest === record.digest ? graceMs.sameChange : graceMs.otherChange);
  }

  /** Undefined when another replica got in between, so that the attempt has to start over. */
  async function attempt(user: User, request: ChangeRequest, named: ResourceAddress): Promise<Result | undefined> {
    const snapshot = await fetchFor(parts, request);
    if (request.replaces !== undefined) await pulls.lookUp(request.replaces);
    const replaced = replacedBy(request, tracker);
    const prepared = await prepare(parts, tracker, user, request, named, snapshot.head, replaced);
    const { plan, warnings } = prepared;
    const record = recordFor(user, request, prepared, request.combine ? replaced : undefined);
    const address = addressOf(record.items[0]!);
    const holder = await holderOf(parts, tracker, snapshot, address);
    if (holder.is === "merge") return undefined;
    const open = holder.is === "change" ? holder.change : undefined;
    const isReplacing = open !== undefined && request.replaces === open.pull.number;
    if (plan.edits.length === 0) {
      if (!isReplacing) return { is: "unchanged", open };
      return (await withdrawChange(parts, tracker, open, user)) ? { is: "unchanged", withdrawn: open } : undefined;
    }
    if (open?.record.digest === record.digest && !(isReplacing && open.branch?.obstacle)) return { is: "repeated", change: open, warnings };
    if (open && !isReplacing)
      return {
        is: "blocked",
        change: open,
        canCombine: open.record.items.length === 1 && canCombine(open.record.items[0]!, record.items[0]!),
      };
    const push = holder.is === "push" ? holder : holder.is === "change" ? holder.replacement : undefined;
    if (push && !isAbandoned(push, record)) return undefined;
    if (push) {
      // Deleting a branch closes its pull request, so be sure that there is none.
      await pulls.refresh({ everyOpen: true });
      if (pulls.openOn(push.leftover.branch)) return undefined;
    }

    const body = bodyOf(record, prepared, settings.publicUrl, open?.pull.number);
    const author = user.local ? undefined : { name: user.displayName ?? user.name, email: user.email };
    const to = await mirror.commit({ parent: plan.base, edits: plan.edits, message: commitMessageOf(record), author });
    const branch = branchFor(address, holder.attempt + 1);
    const leftover = holder.is === "nobody" ? holder.leftover : push?.leftover;
    const pushedAt = Date.now();
    let closed: ChangeState | undefined;
    try {
      if (!(await mirror.push([...(leftover ? [leftover] : []), { branch, to }]))) return undefined;
      // The replaced change is closed only once its replacement is pushed, and before that is opened, so the two are never both open.
      if (
        open &&
        !(await closeChange(parts, tracker, open, { reason: "replaced", by: user.displayName ?? user.name, successor: record.id }))
      ) {
        firstSeen.set(to, 0);
        return undefined;
      }
      closed = open;
      const number = await openPull({ branch, base: snapshot.branch, title: titleOf(record), body }, record);
      if (open) await commentOnClosing(parts, open, `${codeSpan(user.name)} replaced this with #${number}.`);
      closed = undefined;
      if (await wasTakenOver(branch, pushedAt)) return undefined;
      const change = tracker.get(number);
      return change && { is: "created", change, warnings };
    } catch (error) {
      firstSeen.set(to, 0);
      if (isPortalError(error, "refused") && (await wasTakenOver(branch, pushedAt))) return undefined;
      // The forge may have opened the replacement although its answer was lost.
      const isLost = async (): Promise<boolean> =>
        pulls.refresh({ everyOpen: true }).then(
          () => !pulls.openOn(branch),
          () => false,
        );
      if (closed && (await isLost())) await reopenChange(parts, tracker, closed);
      throw error;
    }
  }

  async function openPull(proposal: Omit<Proposal, "reviewers" | "labels">, { items }: ChangeRecord): Promise<number> {
    const environments = items.map(({ environment }) => environmentNamed(catalog.config(), environment));
    const [reviewers, labels] = (["reviewers", "labels"] as const).map((key) => [
      ...new Set(environments.flatMap((each) => each[key])),
    ]) as [string[], string[]];
    const { pull, warnings } = await forge.ensurePull({ ...proposal, reviewers, labels });
    if (warnings.length > 0) log.warn({ change: pull.number, warnings }, "a pull request lacks reviewers or labels");
    // Should this fail, the next check of the branch adds the link.
    await pulls.learn(
      await forge.editPull(pull.number, { body: withTimelineLink(pull.body, pull.number, settings.publicUrl) }).catch(() => pull),
    );
    return pull.number;
  }

  /** After a slow forge, another replica may have assumed that this one died. */
  async function wasTakenOver(branch: string, pushedAt: number): Promise<boolean> {
    return Date.now() - pushedAt > graceMs.sameChange / 2 && !(await mirror.refresh()).branches.has(branch);
  }

  async function submit(user: User, request: ChangeRequest, named: ResourceAddress): Promise<Result> {
    for (let attempts = 0; attempts < mostAttempts; attempts++) {
      const result = await limit(() => attempt(user, request, named));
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
    // Requests for one resource take turns. The lock in Git would order them too, but each one that lost would cost a push.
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
