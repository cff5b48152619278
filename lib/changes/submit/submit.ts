// One open change per resource, on any number of replicas. docs/changes.md explains the protocol.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { environmentNamed } from "@/lib/config/platform-config";
import type { Snapshot } from "@/lib/git/mirror";
import type { ChangeRequest } from "@/lib/model/change-request";
import { isPortalError, PortalError } from "@/lib/model/errors";
import type { ResourceAddress } from "@/lib/model/links";
import type { User } from "@/lib/model/user";
import type { Parts } from "../parts";
import { branchFor } from "../record/branch-name";
import { addressKey, addressOf, digestOf, type ChangeRecord } from "../record/record";
import { codeSpan } from "../text/escape";
import { bodyOf, commitMessageOf, titleOf, withTimelineLink } from "../text/pull-request";
import type { ChangeState } from "../track/state";
import type { Tracker } from "../track/tracker";
import { closeChange } from "./close";
import { holderOf, type Holder } from "./lock";
import { prepare, type Prepared } from "./prepare";

const mostAtOnce = 4;
const mostWaiting = 200;
const mostAttempts = 30;
/** How long a branch may be without its pull request before the replica that pushed it is assumed to have died. */
const graceMs = { sameChange: 10_000, otherChange: 20_000 };

export type Result = { is: "unchanged" } | { is: "created" | "repeated" | "blocked"; change: ChangeState };

/** The refs and tags that a request is planned against. */
export function fetchFor({ mirror }: Parts, request: ChangeRequest): Promise<Snapshot> {
  return mirror.refresh({ tags: request.action === "rollback" && !/^[0-9a-f]{40}$/.test(request.to) });
}

function recordFor(user: User, request: ChangeRequest, { plan }: Prepared): ChangeRecord {
  const origin = request.action === "promote" ? request.from : request.action === "rollback" ? request.to : undefined;
  return {
    id: randomBytes(8).toString("hex"),
    digest: digestOf(plan.items),
    requester: { name: user.name, displayName: user.displayName, login: user.login },
    reason: request.reason || undefined,
    items: plan.items.map((item) => ({ ...item, action: request.action, origin })),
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
  function isAbandoned(holder: Extract<Holder, { is: "push" }>, record: ChangeRecord): boolean {
    const since = Math.min(firstSeen.get(holder.leftover.from) ?? Date.now(), holder.committedAt + 1_000);
    firstSeen.set(holder.leftover.from, since);
    return Date.now() - since > (holder.record.digest === record.digest ? graceMs.sameChange : graceMs.otherChange);
  }

  /** Undefined when another replica got in between, so that the attempt has to start over. */
  async function attempt(user: User, request: ChangeRequest, named: ResourceAddress): Promise<Result | undefined> {
    const snapshot = await fetchFor(parts, request);
    const prepared = await prepare(parts, user, request, named, snapshot.head);
    const { plan } = prepared;
    if (plan.edits.length === 0) return { is: "unchanged" };
    const record = recordFor(user, request, prepared);
    const address = addressOf(record.items[0]!);
    const holder = await holderOf(parts, tracker, snapshot, address);
    if (holder.is === "merge" || (holder.is === "push" && !isAbandoned(holder, record))) return undefined;
    if (holder.is === "change") {
      const { change } = holder;
      const replacing = request.replaces === change.pull.number;
      if (change.record.digest === record.digest && !(replacing && change.branch?.obstacle)) return { is: "repeated", change };
      if (!replacing) return { is: "blocked", change };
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
    if (holder.is === "change" && !(await closeChange(parts, tracker, holder.change, why))) return undefined;
    const branch = branchFor(address, holder.attempt + 1);
    const pushedAt = Date.now();
    try {
      if (!(await mirror.push([...(holder.leftover ? [holder.leftover] : []), { branch, to }]))) return undefined;
      const { reviewers, labels } = environmentNamed(catalog.config(), address.environment);
      const { pull, warnings } = await forge.ensurePull({ branch, base: snapshot.branch, title: titleOf(record), body, reviewers, labels });
      if (warnings.length > 0) log.warn({ change: pull.number, warnings }, "a pull request lacks reviewers or labels");
      // Should this fail, the next check of the branch adds the link.
      await pulls.learn(
        await forge.editPull(pull.number, { body: withTimelineLink(pull.body, pull.number, settings.publicUrl) }).catch(() => pull),
      );
      if (await wasTakenOver(branch, pushedAt)) return undefined;
      const change = tracker.get(pull.number);
      return change && { is: "created", change };
    } catch (error) {
      firstSeen.set(to, 0);
      if (isPortalError(error, "refused") && (await wasTakenOver(branch, pushedAt))) return undefined;
      throw error;
    }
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
