import { LRUCache } from "lru-cache";
import type { Pull } from "@/lib/forge/contract";
import type { Hint } from "@/lib/forge/webhook";
import { branchPrefix } from "@/lib/git/mirror";
import { explain, isPortalError } from "@/lib/model/errors";
import type { ResourceAddress } from "@/lib/model/links";
import { intervalAfter } from "@/lib/model/poller";
import { createEmitter, type Emitter, type Runnable, type Unsubscribe } from "@/lib/model/runtime";
import { createWorkQueue, type Lane } from "@/lib/model/work-queue";
import type { Parts } from "../parts";
import { recordInBody, recordInCommit } from "../record/format";
import { addressKey, addressOf, itemKey, type ChangeItem } from "../record/record";
import { createBranches } from "./branches";
import { readComments, reportOutcomes } from "./comments";
import { readMain } from "./effect";
import { nextInRotation, publishProof, readFeedback, rotationMs } from "./feedback";
import { createPace } from "./pace";
import { createPulls, type Pulls } from "./pulls";
import { isFinal } from "./reducer";
import { identityOf } from "./reprove";
import type { ChangeHandle, ChangeState } from "./state";
import { createChangeStore, type ChangeStore } from "./store";
import { tasksDue, type Task, type World } from "./tasks";

/** Keeps every known change up to date with the forge, Git and the cluster. */
export interface Tracker extends Runnable, Pick<ChangeStore, "get" | "all"> {
  pulls: Pulls;
  /** Those that the portal opened, which are the only ones that it may replace or close, and that lock their resources. */
  own(): ChangeState[];
  /** Other people's pull requests become changes once they are reviewed. Without `pull`, it is gone, or no longer against main. */
  external: Pick<ChangeStore, "add" | "observe" | "remove"> & { seen: Emitter<{ number: number; pull?: Pull }> };
  /** Looks now at what a webhook is about. */
  hint(hint: Hint): void;
  /** Fires with a change's id, or with none when any of them may have changed. */
  changed: Emitter<number | undefined>;
  /** Resolves when the change's comments and its effect on main have been read, as far as they can be. */
  refreshed(id: number): Promise<void>;
  /** The same for someone who is looking at the change, which also reads its reviews and checks and keeps them fresher. */
  view(id: number): Promise<void>;
  /** Whether the change's branch was last checked as it is now, and against main as it is now. */
  isProofCurrent(change: ChangeState): boolean;
}

const lanes: Record<Task, Lane> = {
  comments: "normal",
  main: "normal",
  report: "normal",
  "interim-report": "low",
  branch: "low",
  feedback: "low",
  publish: "normal",
};
/** The items of a batch end one by one. Those that end within this time share one write of the comment. */
const interimReportMs = 30_000;
/** The backoff is long so that a task which always fails does not use up the forge's quota. */
const backoff = { firstMs: 2_000, longestMs: 5 * 60_000 };

/** One work queue does all the work. A key is either `TASK/ID`, for one change, or the name of a job for all of them. */
export function createTracker(parts: Parts): Tracker {
  const { catalog, declarations, mirror, status, log } = parts;
  const changed = createEmitter<number | undefined>();
  const viewed = new LRUCache<number, true>({ max: 10_000, ttl: 20_000 });
  const queue = createWorkQueue({ workers: 4, work, backoff });
  const store = createChangeStore((id) => {
    changed.emit(id);
    observeCluster(id);
    queueTasks(id);
  });
  const seen: Tracker["external"]["seen"] = createEmitter();
  const pace = createPace((isSlow) => {
    mirror.pollSlowly(isSlow);
    if (!isSlow) queue.addAfter("pulls", pace.intervals().pullsMs, "high");
  });
  const pulls = createPulls(parts, pace, { changed: takePull, vanished: forgetPull, troubleChanged: () => changed.emit(undefined) });
  const branches = createBranches(parts, pulls);
  let publishRefusedUntil = 0;
  let rotatedAt = 0;
  let subscriptions: Unsubscribe[] = [];

  function forgetPull(number: number): void {
    store.remove(number);
    seen.emit({ number });
  }

  /** People rewrite descriptions, so a body without its record falls back on the commit's. */
  async function takePull(pull: Pull): Promise<void> {
    // The portal's account may be a person's, who opens other pull requests too.
    if (!pull.ours || !pull.branch.startsWith(branchPrefix)) {
      if (!pull.targetsMain) return forgetPull(pull.number);
      store.observe(pull.number, { type: "pull", pull });
      return seen.emit({ number: pull.number, pull });
    }
    const inBody = recordInBody(pull.body, pull.branch);
    if (!inBody && pull.state === "closed") return store.remove(pull.number);
    if (store.get(pull.number)) return store.observe(pull.number, { type: "pull", pull });
    const record = inBody ?? recordInCommit((await mirror.readPullHead(pull.number))?.message ?? "", pull.branch);
    if (record) store.add(pull, record);
  }

  /** The cluster's state is in memory, so it needs no task. */
  function observeCluster(id: number, isAffected: (item: ChangeItem) => boolean = () => true): void {
    const change = store.get(id);
    if (!change || isFinal(change)) return;
    const now = new Date().toISOString();
    change.record.items.forEach((item, position) => {
      if (!item.unwatched && isAffected(item))
        store.observe(id, { type: "cluster", item: position, live: status.observe(addressOf(item)), now });
    });
  }

  function onClusterChange(addresses?: ResourceAddress[]): void {
    const keys = addresses && new Set(addresses.map(addressKey));
    for (const { pull } of store.all()) observeCluster(pull.number, (item) => keys?.has(itemKey(item)) ?? true);
    // What a syncer says is part of the timeline too.
    if (!addresses) changed.emit(undefined);
  }

  function world(): World {
    return {
      indexedCommit: declarations.state().commit,
      refs: mirror.trouble() ? undefined : mirror.snapshot(),
      catalogVersion: catalog.loading() ? undefined : [catalog.config(), catalog.kinds()].map(identityOf).join(),
      forgeAnswers: !pulls.trouble(),
      mayPublish: Date.now() >= publishRefusedUntil,
      publishesReviews: catalog.config().reviews?.publish,
    };
  }

  const dueFor = (change: ChangeState | undefined): Task[] => (change ? tasksDue(change, world()) : []);

  function queueTasks(id: number): void {
    for (const task of dueFor(store.get(id))) {
      const key = `${task}/${id}`;
      if (queue.isDelayed(key)) continue;
      // Replicas see an outcome at the same instant. A random pause usually lets one of them write the comment first.
      if (task === "report") queue.addAfter(key, Math.random() * 1_500, lanes[task]);
      else if (task === "interim-report") queue.addAfter(key, interimReportMs + Math.random() * 1_500, lanes[task]);
      else queue.add(key, lanes[task]);
    }
  }

  const queueAllTasks = (): void => store.all().forEach(({ pull }) => queueTasks(pull.number));

  const tasks: Record<Task, (change: ChangeHandle) => Promise<unknown>> = {
    comments: (change) => readComments(parts, change),
    main: (change) => readMain(parts, change),
    report: (change) => reportOutcomes(parts, change),
    "interim-report": (change) => reportOutcomes(parts, change),
    branch: async (change) => {
      if ((await branches.check(change, world())) && !queue.isDelayed("push")) queue.addAfter("push", 1_000, "normal");
    },
    feedback: (change) => readFeedback(parts, change),
    publish: (change) =>
      publishProof(parts, change).catch((error: unknown) => {
        if (!isPortalError(error, "misconfigured")) throw error;
        // The permission is optional, so its absence costs one call in this time, and not one for each change.
        publishRefusedUntil = Date.now() + 10 * 60_000;
        log.warn({ cause: explain(error) }, "proofs cannot be published as commit statuses");
      }),
  };

  const jobs: Record<string, () => Promise<void>> = {
    async pulls() {
      const failure = await pulls.refresh().catch((error: unknown) => error);
      queue.addAfter("pulls", intervalAfter(failure, pace.intervals().pullsMs), "high");
      queueAllTasks();
      if (!failure && !mirror.trouble() && !queue.isDelayed("leftovers")) queue.add("leftovers", "low");
    },
    async rotation() {
      const isViewed = (id: number): boolean => viewed.has(id);
      const isEveryonesTurn = Date.now() - rotatedAt >= pace.intervals().unwatchedRotationMs;
      const candidates = store.all().filter(({ pull }) => isEveryonesTurn || isViewed(pull.number));
      const next = pulls.trouble() ? undefined : nextInRotation(candidates, isViewed, Date.now());
      if (next) queue.add(`feedback/${next.pull.number}`, "low");
      if (next && isEveryonesTurn) rotatedAt = Date.now();
      queue.addAfter("rotation", rotationMs, "low");
    },
    push: branches.push,
    leftovers: branches.deleteLeftovers,
  };

  async function work(key: string): Promise<boolean> {
    const [name, id] = key.split("/");
    const change = store.get(Number(id));
    try {
      if (!id) await jobs[name!]!();
      else if (name === "pull") await pulls.reread(Number(id));
      // A task may have been done while it waited. Reviews and checks are also read when they are not due.
      else if (change && (name === "feedback" || dueFor(change).includes(name as Task))) await tasks[name as Task](store.handleOf(change));
      return false;
    } catch (error) {
      log[pulls.trouble() || name === "feedback" ? "debug" : "warn"](
        { err: error, task: name, change: change?.pull.number },
        "a task failed, and will be retried",
      );
      return true;
    }
  }

  async function refreshed(id: number): Promise<void> {
    for (const task of ["comments", "main", "comments"]) await queue.whenDone(`${task}/${id}`);
  }

  function hint({ refsMoved, pull, commit }: Hint): void {
    pace.noteWebhook();
    // The mirror reports its own failures.
    if (refsMoved) mirror.refresh().catch(() => {});
    if (pull?.hasChanged) queue.add(`pull/${pull.number}`, "high");
    const hasNews = ({ pull: { number, state, headCommit } }: ChangeState): boolean =>
      state === "open" && (headCommit === commit || (number === pull?.number && pull.hasReviews));
    // A pipeline reports many checks at once, and they share one reading.
    for (const change of store.all().filter(hasNews)) queue.addAfter(`feedback/${change.pull.number}`, 500, "normal");
  }

  return {
    pulls,
    hint,
    own: () => store.all().filter(({ record }) => !record.isExternal),
    external: { seen, add: store.add, observe: store.observe, remove: store.remove },
    changed,
    refreshed,
    get: store.get,
    all: store.all,
    isProofCurrent: ({ pull, branch }) => branch?.tip === pull.headCommit && branch.head === mirror.head(),
    async view(id) {
      const key = `feedback/${id}`;
      viewed.set(id, true);
      if (!store.get(id)?.feedback && !pulls.trouble() && !queue.isDelayed(key)) queue.add(key, "high");
      await Promise.all([refreshed(id), store.get(id)?.feedback ?? queue.whenDone(key)]);
    },
    start() {
      subscriptions = [
        status.subscribe(onClusterChange),
        catalog.subscribe(queueAllTasks),
        declarations.subscribe(queueAllTasks),
        mirror.subscribeToFetches(queueAllTasks),
        // A merge moves main, which is often seen before the next poll would be.
        mirror.subscribe(() => {
          pace.noteChange();
          queue.add("pulls", "high");
          changed.emit(undefined);
        }),
      ];
      for (const job of ["pulls", "rotation"]) queue.add(job, "high");
    },
    async stop() {
      for (const unsubscribe of subscriptions) unsubscribe();
      await queue.stop();
    },
  };
}
