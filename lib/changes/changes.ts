import { deepEqual } from "fast-equals";
import type { Change, Preview } from "@/lib/model/change";
import type { PortalRequest } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import { mayBeNamed } from "@/lib/model/generated-name";
import type { ResourceRef } from "@/lib/model/resource";
import type { User } from "@/lib/model/user";
import { withTimeout } from "@/lib/model/with-timeout";
import type { ChangeFilter, Changes, Submission } from "./contract";
import { createReviews } from "./external/reviews";
import { createForeground } from "./foreground";
import { createNotifier } from "./notifier";
import type { Parts } from "./parts";
import { createRateLimit } from "./rate-limit";
import { addressOf, digestOf, itemKey, shareResource, summaryOf, type ChangeItem, type ChangeRecord } from "./record/record";
import { authorise, isTheirs, mayForAll, mayWithdraw } from "./rights";
import { withdrawChange } from "./submit/close";
import { prepare } from "./submit/prepare";
import { requestListOf, type AuthorisedList, type RequestList } from "./submit/request-list";
import { canUndo, requestListToUndo } from "./submit/undo";
import { createSubmitter, fetchFor, replacedBy } from "./submit/submit";
import { changeOf } from "./text/change";
import { blockedBy, namesIn } from "./text/open-change";
import { requesterOf } from "./text/pull-request";
import type { TimelineContext } from "./text/timeline";
import { effectiveRecord, stageOf } from "./track/stage";
import type { ChangeState } from "./track/state";
import { createTracker } from "./track/tracker";
import { describeRevisions } from "./version-history";
import { createVisibleOf, visiblePartOf, visibleTo, type Visible } from "./visible";

const previewsPerSubmission = 5;

/** A page is better shown as stale than not at all. */
const briefly = (work: Promise<unknown>): Promise<unknown> => withTimeout(3_000, work, undefined);

function matches(visible: Visible, user: User, { stage, environment, mine, resource, ...parts }: ChangeFilter): boolean {
  const wanted: Partial<ResourceRef> = { ...parts, ...resource };
  const isSame = ({ target }: ChangeItem, part: keyof ResourceRef): boolean =>
    part === "name" ? mayBeNamed(target, wanted.name!) : wanted[part] === target[part];
  const isWanted = (item: ChangeItem): boolean =>
    [environment, resource?.environment].every((name) => name === undefined || name === item.environment) &&
    (["group", "kind", "namespace", "name"] as const).every((part) => wanted[part] === undefined || isSame(item, part));
  const { change, positions } = visible;
  const { items } = change.record;
  return (
    positions.some((position) => isWanted(items[position]!)) &&
    (!mine || isTheirs(user, change.record)) &&
    (!stage || stageOf(change) === stage)
  );
}

const whole = (change: ChangeState): Visible => ({ change, positions: [...change.items.keys()] });

export function createChanges(parts: Parts): Changes {
  const { status, mirror, catalog, settings } = parts;
  const tracker = createTracker(parts);
  const { pulls } = tracker;
  const foreground = createForeground();
  const reviews = createReviews(parts, tracker, foreground.whenIdle);
  // Each listens to the tracker before that starts.
  const runnables = [reviews, ...(parts.notifyUrl ? [createNotifier(parts, tracker, parts.notifyUrl)] : []), tracker];
  const submitter = createSubmitter(parts, tracker);
  const visibleOf = createVisibleOf(catalog);
  const countSubmission = createRateLimit(settings.submissionsPerMinute, "submissions");
  const countPreview = createRateLimit(settings.submissionsPerMinute * previewsPerSubmission, "previews");
  const countLookUp = createRateLimit(60, "requests for changes that are not listed");

  /** The positions were authorised for one record's items. A push to an external change can put other items there. */
  function latest({ change, positions }: Visible): Visible {
    const now = tracker.get(change.pull.number) ?? change;
    const hasSameItems = now.record === change.record || deepEqual(now.record.items.map(itemKey), change.record.items.map(itemKey));
    return { change: hasSameItems ? now : change, positions };
  }

  async function describe(user: User, visible: Visible): Promise<Change> {
    const change = visiblePartOf(visible);
    const { pull, record, items } = change;
    const syncing = record.items.map((item, position) =>
      pull.state === "merged" && !items[position]!.outcome ? status.syncerOf(user, addressOf(item), item.root) : { seen: false },
    );
    const context: TimelineContext = {
      syncing: await Promise.all(syncing),
      forgeIsStale: pulls.trouble() !== undefined,
      isProofCurrent: tracker.isProofCurrent(change),
      findChange: (isWanted) => tracker.all().find(isWanted),
    };
    return changeOf(change, context, visible.change);
  }

  /** Whoever may propose a change to a resource is also told what an open change asks for it. */
  async function describeOpen(user: User, change: ChangeState, asked: ChangeRecord): Promise<Change> {
    const { positions } = await visibleTo(catalog, user, change).catch((): Visible => ({ change, positions: [] }));
    const keys = new Set(asked.items.map(itemKey));
    const shown = change.record.items.flatMap((item, position) =>
      positions.includes(position) || keys.has(itemKey(item)) ? [position] : [],
    );
    return describe(user, { change, positions: shown });
  }

  async function listOf(user: User, request: PortalRequest): Promise<RequestList> {
    if (request.action !== "revert") return requestListOf(request);
    await find(user, request.change);
    // What was merged may not be what was asked for, and that is read from Git.
    await tracker.refreshed(request.change);
    const { change, positions } = await find(user, request.change);
    if (positions.length === change.items.length) return requestListToUndo(parts, change, request);
    const message = `Change #${request.change} has items that you may not see, so you cannot roll it back as a whole.`;
    throw new PortalError("forbidden", { message, remedy: "Roll back your own resources from their pages." });
  }

  async function authorised(user: User, request: PortalRequest): Promise<AuthorisedList> {
    const list = await listOf(user, request);
    const named = [];
    for (const each of list.requests) named.push(await authorise(catalog, user, each));
    return { ...list, named };
  }

  async function preview(user: User, request: PortalRequest): Promise<Preview> {
    countPreview(user);
    const list = await authorised(user, request);
    const head = (mirror.trouble() && mirror.head()) || (await fetchFor(parts, list)).head;
    const { plan, items, warnings, files, checks, children } = await prepare(parts, tracker, user, list, head, replacedBy(list, tracker));
    const open = tracker
      .own()
      .filter(({ pull, record }) => pull.state === "open" && pull.number !== list.replaces && shareResource({ items }, record));
    const canReplace = open.length === 1 && (await mayForAll(catalog, user, "propose", open[0]!.record));
    const openChange = canReplace ? open[0]!.pull.number : undefined;
    for (const { pull, record } of open) {
      const which = record.digest === digestOf(items) ? "asks for the same" : "has to be merged, withdrawn or replaced first";
      warnings.unshift(`Change #${pull.number} to ${namesIn(items, record)} is still open, and ${which}.`);
    }
    if (mirror.trouble()) warnings.unshift("The repository cannot be reached, so this is based on the last copy of it.");
    const summaries = items.map(summaryOf);
    const { target, fields } = summaries[0]!;
    return { patch: plan.preview, warnings, items: summaries, target, files, fields, checks, children, baseCommit: head, openChange };
  }

  async function submit(user: User, request: PortalRequest): Promise<Submission> {
    countSubmission(user);
    const result = await submitter(user, await authorised(user, request));
    if (result.is === "unchanged") {
      const open = result.open && (await describeOpen(user, result.open, result.record));
      return { unchanged: true, open, withdrawn: result.withdrawn?.pull.number };
    }
    if (result.is === "blocked") throw blockedBy(await describeOpen(user, result.change, result.record), result);
    return { change: { ...(await describe(user, whole(result.change))), warnings: result.warnings }, created: result.is === "created" };
  }

  async function find(user: User, id: number): Promise<Visible> {
    if (!tracker.get(id) && id > 0) {
      countLookUp(user);
      await pulls.lookUp(id);
    }
    const known = tracker.get(id);
    if (!known || (known.record.isExternal && known.pull.mergeCommit && !known.review?.merge)) await briefly(reviews.reviewed(id));
    const change = tracker.get(id);
    const visible = change && (await visibleTo(catalog, user, change));
    if (visible?.positions.length) return visible;
    throw new PortalError("not-found", { message: "There is no such change, or you may not see it." });
  }

  async function withdraw(user: User, id: number): Promise<Visible> {
    const visible = await find(user, id);
    const { change } = visible;
    if (change.record.isExternal) {
      const message = `The portal did not open #${id}, so it does not close it.`;
      throw new PortalError("forbidden", { message, remedy: "Close its pull request instead." });
    }
    if (!(await mayWithdraw(catalog, user, change.record))) {
      const remedy = "Close its pull request instead, or replace it with a change of your own.";
      throw new PortalError("forbidden", {
        message: `Only ${requesterOf(change.record)} can withdraw it, while they may propose there.`,
        remedy,
      });
    }
    if (await withdrawChange(parts, tracker, change, user)) return latest(visible);
    throw new PortalError("conflict", { message: "It is already merged.", remedy: "Roll it back instead." });
  }

  return {
    preview: (user, request) => foreground.run(preview(user, request)),
    submit: (user, request) => foreground.run(submit(user, request)),
    withdraw: async (user, id) => describe(user, await withdraw(user, id)),

    async list(user, filter) {
      const { limit = 50, cursor } = filter;
      const isRead = await briefly(pulls.firstReading.then(() => true));
      const { visible: candidates, undecided } = await visibleOf(
        user,
        tracker.all().filter((change) => matches(whole(change), user, filter)),
      );
      // A filter that matched a hidden item would reveal it.
      const visible = candidates.filter((each) => matches(each, user, filter));
      const idOf = ({ change }: Visible): number => change.pull.number;
      const rest = visible.filter((each) => !cursor || idOf(each) < Number(cursor)).sort((one, other) => idOf(other) - idOf(one));
      const page = rest.slice(0, limit);
      await briefly(Promise.all(page.filter(({ change }) => !change.comments).map((each) => tracker.refreshed(idOf(each)))));
      const items = await Promise.all(
        page
          .map(latest)
          .filter((each) => matches(each, user, filter))
          .map((each) => describe(user, each)),
      );
      const next = rest.length > limit ? String(idOf(page.at(-1)!)) : null;
      return {
        items,
        total: visible.length - (page.length - items.length),
        next,
        stale: !isRead || undecided || reviews.isBehind() || pulls.trouble() !== undefined,
      };
    },

    async idOfRecord(user, id) {
      const known = (): ChangeState | undefined => tracker.own().find(({ record }) => record.id === id);
      if (!known()) {
        // Another replica may have opened it a moment ago.
        countLookUp(user);
        await briefly(pulls.refresh().catch(() => {}));
      }
      const change = known();
      return change && (await visibleTo(catalog, user, change))?.positions.length ? change.pull.number : undefined;
    },

    async get(user, id) {
      const found = await find(user, id);
      await briefly(tracker.view(id));
      const visible = latest(found);
      const { change } = visible;
      // An action that cannot be checked is not offered, which is no reason to withhold the page.
      const canPropose = canUndo(change) && (await mayForAll(catalog, user, "propose", change.record).catch(() => false));
      const canWithdraw = change.pull.state === "open" && (await mayWithdraw(catalog, user, change.record));
      const described = await describe(user, visible);
      return { ...described, patch: described.hiddenItems > 0 ? "" : effectiveRecord(change).patch, canWithdraw, canPropose };
    },

    describeRevisions: (user, address, revisions) => describeRevisions(parts, tracker, user, address, revisions),
    trouble: pulls.trouble,
    subscribe: tracker.changed.subscribe,
    hint: tracker.hint,
    start: () => runnables.forEach((each) => each.start()),
    stop: async () => void (await Promise.all(runnables.map((each) => each.stop()))),
  };
}
