import { setTimeout as sleep } from "node:timers/promises";
import type { Change, Preview } from "@/lib/model/change";
import type { ChangeRequest } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import type { ResourceRef } from "@/lib/model/resource";
import type { User } from "@/lib/model/user";
import { createRateLimit } from "./rate-limit";
import type { ChangeFilter, Changes, Submission } from "./contract";
import { followFeedback } from "./track/feedback";
import type { Followed } from "./track/state";
import { codeSpan } from "./text/escape";
import type { Parts } from "./parts";
import { prepare } from "./submit/prepare";
import { requesterOf } from "./text/pull-request";
import { addressKey, addressOf, digestOf, fieldsOf } from "./record/record";
import { authorise, maySee, mayWithdraw } from "./rights";
import { close, createSubmitter, fetchFor } from "./submit/submit";
import { changeOf, stageOf } from "./text/timeline";
import { createTracker } from "./track/tracker";
import { createUpkeep } from "./track/branches";
import { createVisibleOf } from "./visible";

const previewsPerSubmission = 5;

/** A page is better shown as stale than not at all. */
function briefly(work: Promise<unknown>): Promise<unknown> {
  const cancel = new AbortController();
  return Promise.race([work, sleep(3_000, undefined, { signal: cancel.signal }).catch(() => {})]).finally(() => cancel.abort());
}

function matches(followed: Followed, user: User, { stage, environment, mine, resource, ...parts }: ChangeFilter): boolean {
  const { record } = followed;
  const wanted: Partial<ResourceRef> = { ...parts, ...resource };
  return (
    [environment, resource?.environment].every((name) => name === undefined || name === record.environment) &&
    (["group", "kind", "namespace", "name"] as const).every((part) => wanted[part] === undefined || wanted[part] === record.target[part]) &&
    (!mine || record.requester.name === user.name) &&
    (!stage || stageOf(followed) === stage)
  );
}

export function createChanges(parts: Parts): Changes {
  const { status, mirror, catalog, settings } = parts;
  const tracker = createTracker(parts);
  const { pulls } = tracker;
  const feedback = followFeedback(parts, tracker);
  const running = [tracker, feedback, createUpkeep(parts, tracker)];
  const submitter = createSubmitter(parts, tracker);
  const visibleOf = createVisibleOf(catalog);
  const countSubmission = createRateLimit(settings.submissionsPerMinute, "submissions");
  const countPreview = createRateLimit(settings.submissionsPerMinute * previewsPerSubmission, "previews");
  const countLookUp = createRateLimit(60, "requests for changes that are not listed");

  async function describe(user: User, followed: Followed): Promise<Change> {
    const { pull, outcome, record } = followed;
    const syncing = pull.state === "merged" && !outcome ? await status.syncerOf(user, addressOf(record), record.root) : { seen: false };
    return changeOf(followed, { syncing, forgeIsStale: pulls.trouble() !== undefined });
  }

  async function preview(user: User, request: ChangeRequest): Promise<Preview> {
    countPreview(user);
    const named = await authorise(catalog, user, request);
    const head = (mirror.trouble() && mirror.head()) || (await fetchFor(parts, request)).head;
    const { plan, warnings, files, checks } = await prepare(parts, user, request, named, head);
    const key = addressKey(addressOf(plan));
    const open = tracker.all().find(({ pull, record }) => pull.state === "open" && addressKey(addressOf(record)) === key);
    if (open && open.pull.number !== request.replaces) {
      const which = open.record.digest === digestOf(plan) ? "asks for the same" : "has to be merged, withdrawn or replaced first";
      warnings.unshift(`Change #${open.pull.number} to ${plan.target.name} is still open, and ${which}.`);
    }
    if (mirror.trouble()) warnings.unshift("The repository cannot be reached, so this is based on the last copy of it.");
    return { patch: plan.preview, warnings, target: plan.target, files, fields: fieldsOf(plan), checks };
  }

  async function submit(user: User, request: ChangeRequest): Promise<Submission> {
    countSubmission(user);
    const result = await submitter(user, request, await authorise(catalog, user, request));
    if (result.is === "unchanged") return { unchanged: true };
    const change = await describe(user, result.followed);
    if (result.is !== "blocked") return { change, created: result.is === "created" };
    throw new PortalError("change-open", {
      message: `Change #${change.id} to ${change.target.name}, by ${change.requester}, is still open.`,
      remedy: "Wait until it is merged, or replace it with yours.",
      extensions: { change },
    });
  }

  async function find(user: User, id: number): Promise<Followed> {
    if (!tracker.get(id) && id > 0) {
      countLookUp(user);
      await pulls.lookUp(id);
    }
    const followed = tracker.get(id);
    if (followed && (await maySee(catalog, user, followed.record))) return followed;
    throw new PortalError("not-found", { message: "There is no such change, or you may not see it." });
  }

  async function withdraw(user: User, id: number): Promise<Followed> {
    const followed = await find(user, id);
    if (!(await mayWithdraw(catalog, user, followed.record))) {
      const remedy = "Close its pull request instead, or replace it with a change of your own.";
      throw new PortalError("forbidden", {
        message: `Only ${requesterOf(followed.record)} can withdraw it, while they may propose there.`,
        remedy,
      });
    }
    if (await close(parts, tracker, followed, `${codeSpan(user.name)} withdrew this.`)) return followed;
    throw new PortalError("conflict", { message: "It is already merged.", remedy: "Roll it back instead." });
  }

  return {
    preview,
    submit,
    withdraw: async (user, id) => describe(user, await withdraw(user, id)),

    async list(user, filter) {
      const { limit = 50, cursor } = filter;
      await briefly(pulls.firstReading);
      const { visible, undecided } = await visibleOf(
        user,
        tracker.all().filter((followed) => matches(followed, user, filter)),
      );
      const rest = visible
        .filter(({ pull }) => !cursor || pull.number < Number(cursor))
        .sort((one, other) => other.pull.number - one.pull.number);
      const page = rest.slice(0, limit);
      await briefly(Promise.all(page.filter(({ commentsOfUpdate }) => !commentsOfUpdate).map(tracker.settled)));
      const items = await Promise.all(
        page.filter((followed) => matches(followed, user, filter)).map((followed) => describe(user, followed)),
      );
      const next = rest.length > limit ? String(page.at(-1)!.pull.number) : null;
      return { items, total: visible.length - (page.length - items.length), next, stale: undecided || pulls.trouble() !== undefined };
    },

    async get(user, id) {
      const followed = await find(user, id);
      await briefly(Promise.all([tracker.settled(followed), feedback.view(followed)]));
      const canWithdraw = followed.pull.state === "open" && (await mayWithdraw(catalog, user, followed.record));
      return { ...(await describe(user, followed)), patch: followed.record.patch, canWithdraw };
    },

    trouble: pulls.trouble,
    subscribe: tracker.changed.subscribe,
    start() {
      for (const part of running) part.start();
    },
    stop: async () => void (await Promise.all(running.map((part) => part.stop()))),
  };
}
