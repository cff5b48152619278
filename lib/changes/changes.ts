import type { Change, Preview } from "@/lib/model/change";
import type { ChangeRequest } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import type { ResourceRef } from "@/lib/model/resource";
import type { User } from "@/lib/model/user";
import { withTimeout } from "@/lib/model/with-timeout";
import type { PlanItem } from "@/lib/plan/contract";
import type { ChangeFilter, Changes, Submission } from "./contract";
import type { Parts } from "./parts";
import { createRateLimit } from "./rate-limit";
import { addressKey, addressOf, digestOf, fieldsOf, type ChangeItem } from "./record/record";
import { authorise, mayForAll, maySee, mayWithdraw } from "./rights";
import { withdrawChange } from "./submit/close";
import { prepare } from "./submit/prepare";
import { createSubmitter, fetchFor, replacedBy } from "./submit/submit";
import { requesterOf } from "./text/pull-request";
import { changeOf } from "./text/timeline";
import { effectiveRecord, stageOf } from "./track/stage";
import type { ChangeState } from "./track/state";
import { createTracker } from "./track/tracker";
import { describeRevisions } from "./version-history";
import { createVisibleOf } from "./visible";

const previewsPerSubmission = 5;

/** A page is better shown as stale than not at all. */
const briefly = (work: Promise<unknown>): Promise<unknown> => withTimeout(3_000, work, undefined);

function matches(change: ChangeState, user: User, { stage, environment, mine, resource, ...parts }: ChangeFilter): boolean {
  const wanted: Partial<ResourceRef> = { ...parts, ...resource };
  const isWanted = (item: ChangeItem): boolean =>
    [environment, resource?.environment].every((name) => name === undefined || name === item.environment) &&
    (["group", "kind", "namespace", "name"] as const).every((part) => wanted[part] === undefined || wanted[part] === item.target[part]);
  return (
    change.record.items.some(isWanted) && (!mine || change.record.requester.name === user.name) && (!stage || stageOf(change) === stage)
  );
}

export function createChanges(parts: Parts): Changes {
  const { status, mirror, catalog, settings } = parts;
  const tracker = createTracker(parts);
  const { pulls } = tracker;
  const submitter = createSubmitter(parts, tracker);
  const visibleOf = createVisibleOf(catalog);
  const countSubmission = createRateLimit(settings.submissionsPerMinute, "submissions");
  const countPreview = createRateLimit(settings.submissionsPerMinute * previewsPerSubmission, "previews");
  const countLookUp = createRateLimit(60, "requests for changes that are not listed");

  const latest = (change: ChangeState): ChangeState => tracker.get(change.pull.number) ?? change;

  async function describe(user: User, change: ChangeState): Promise<Change> {
    const { pull, record, items } = change;
    const syncing = record.items.map((item, position) =>
      pull.state === "merged" && !items[position]!.outcome ? status.syncerOf(user, addressOf(item), item.root) : { seen: false },
    );
    return changeOf(change, {
      syncing: await Promise.all(syncing),
      forgeIsStale: pulls.trouble() !== undefined,
      isProofCurrent: tracker.isProofCurrent(change),
      findChange: (isWanted) => tracker.all().find(isWanted),
    });
  }

  async function preview(user: User, request: ChangeRequest): Promise<Preview> {
    countPreview(user);
    const named = await authorise(catalog, user, request);
    const head = (mirror.trouble() && mirror.head()) || (await fetchFor(parts, request)).head;
    const { plan, warnings, files, checks } = await prepare(parts, tracker, user, request, named, head, replacedBy(request, tracker));
    let openChange: number | undefined;
    for (const item of plan.items) {
      const isSameResource = (other: PlanItem): boolean => addressKey(addressOf(other)) === addressKey(addressOf(item));
      const open = tracker.all().find(({ pull, record }) => pull.state === "open" && record.items.some(isSameResource));
      if (!open || open.pull.number === request.replaces) continue;
      openChange ??= open.pull.number;
      const which = open.record.digest === digestOf(plan.items) ? "asks for the same" : "has to be merged, withdrawn or replaced first";
      warnings.unshift(`Change #${open.pull.number} to ${item.target.name} is still open, and ${which}.`);
    }
    if (mirror.trouble()) warnings.unshift("The repository cannot be reached, so this is based on the last copy of it.");
    return {
      patch: plan.preview,
      warnings,
      target: plan.items[0]!.target,
      files,
      fields: fieldsOf(plan.items[0]!),
      checks,
      baseCommit: head,
      openChange,
    };
  }

  async function submit(user: User, request: ChangeRequest): Promise<Submission> {
    countSubmission(user);
    const result = await submitter(user, request, await authorise(catalog, user, request));
    if (result.is === "unchanged")
      return { unchanged: true, open: result.open && (await describe(user, result.open)), withdrawn: result.withdrawn?.pull.number };
    const change = await describe(user, result.change);
    if (result.is !== "blocked") return { change: { ...change, warnings: result.warnings }, created: result.is === "created" };
    throw new PortalError("change-open", {
      message: `Change #${change.id} to ${change.target.name}, by ${change.requester}, is still open.`,
      remedy: `Wait until it is merged, or ${result.canCombine ? "combine the two" : "replace it with yours"}.`,
      extensions: { change, canCombine: result.canCombine },
    });
  }

  async function find(user: User, id: number): Promise<ChangeState> {
    if (!tracker.get(id) && id > 0) {
      countLookUp(user);
      await pulls.lookUp(id);
    }
    const change = tracker.get(id);
    if (change && (await maySee(catalog, user, change.record))) return change;
    throw new PortalError("not-found", { message: "There is no such change, or you may not see it." });
  }

  async function withdraw(user: User, id: number): Promise<ChangeState> {
    const change = await find(user, id);
    if (!(await mayWithdraw(catalog, user, change.record))) {
      const remedy = "Close its pull request instead, or replace it with a change of your own.";
      throw new PortalError("forbidden", {
        message: `Only ${requesterOf(change.record)} can withdraw it, while they may propose there.`,
        remedy,
      });
    }
    if (await withdrawChange(parts, tracker, change, user)) return latest(change);
    throw new PortalError("conflict", { message: "It is already merged.", remedy: "Roll it back instead." });
  }

  return {
    preview,
    submit,
    withdraw: async (user, id) => describe(user, await withdraw(user, id)),

    async list(user, filter) {
      const { limit = 50, cursor } = filter;
      const isRead = await briefly(pulls.firstReading.then(() => true));
      const { visible, undecided } = await visibleOf(
        user,
        tracker.all().filter((change) => matches(change, user, filter)),
      );
      const rest = visible
        .filter(({ pull }) => !cursor || pull.number < Number(cursor))
        .sort((one, other) => other.pull.number - one.pull.number);
      const page = rest.slice(0, limit);
      await briefly(Promise.all(page.filter(({ comments }) => !comments).map(({ pull }) => tracker.refreshed(pull.number))));
      const items = await Promise.all(
        page
          .map(latest)
          .filter((change) => matches(change, user, filter))
          .map((change) => describe(user, change)),
      );
      const next = rest.length > limit ? String(page.at(-1)!.pull.number) : null;
      return {
        items,
        total: visible.length - (page.length - items.length),
        next,
        stale: !isRead || undecided || pulls.trouble() !== undefined,
      };
    },

    async get(user, id) {
      const found = await find(user, id);
      await briefly(tracker.view(id));
      const change = latest(found);
      // An action that cannot be checked is not offered, which is no reason to withhold the page.
      const canPropose = await mayForAll(catalog, user, "propose", change.record).catch(() => false);
      const canWithdraw = change.pull.state === "open" && (await mayWithdraw(catalog, user, change.record));
      return { ...(await describe(user, change)), patch: effectiveRecord(change).patch, canWithdraw, canPropose };
    },

    describeRevisions: (user, address, revisions) => describeRevisions(parts, tracker, user, address, revisions),
    trouble: pulls.trouble,
    subscribe: tracker.changed.subscribe,
    start: tracker.start,
    stop: tracker.stop,
  };
}
