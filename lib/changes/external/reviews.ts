// Keeps the review of every pull request that the portal did not open up to date with its branch and with main.
import { deepEqual } from "fast-equals";
import type { Pull } from "@/lib/forge/contract";
import { coalesce } from "@/lib/model/coalesce";
import { isPortalError, PortalError } from "@/lib/model/errors";
import type { Runnable, Unsubscribe } from "@/lib/model/runtime";
import { createWorkQueue, type Lane } from "@/lib/model/work-queue";
import type { Parts } from "../parts";
import type { ChangeObservation, ReviewState } from "../track/state";
import type { Tracker } from "../track/tracker";
import { assessMerged, assessOpen, hostInputsIn, recentMs, type OpenAssessment } from "./assess";
import { failuresAt } from "./failed-versions";
import type { ExternalItems } from "./items";
import { createMoves, mainOf, type Main } from "./main";
import { createPublisher, publicationOf, type Publication } from "./publish";

const mostOpen = 500;
/** Of those that were merged before the portal started, the rest are reviewed when someone asks for them. */
const mostOlderMerged = 100;
const mostRemembered = 2_000;
const mostInOneFetch = 100;
const sweepMs = 5_000;
/** Someone is probably waiting for the review of a pull request that changed within this time. */
const freshMs = 60_000;
const backoff = { firstMs: 500, longestMs: 5 * 60_000 };

export interface Reviews extends Runnable {
  /** Resolves when the pull request has been reviewed, if it is external and can be. */
  reviewed(id: number): Promise<void>;
  /** Whether the pull requests that a start found are still being reviewed, so that a list of changes may lack some. */
  isBehind(): boolean;
}

interface Entry {
  pull: Pull;
  /** The head commit that the mirror was last asked for. */
  fetched?: string;
  assessment?: OpenAssessment;
  /** The latest main that the assessment is known to hold for. Absent when it has to be made again. */
  main?: Main;
  published?: Publication;
  /** Its merge is to be reviewed, or has been. */
  merge?: "wanted" | "reviewed";
  /** A request is waiting for its review, and may be the very one that keeps the portal from being idle. */
  isAwaited?: boolean;
}

/** `whenIdle` resolves once nobody is waiting for a submission or a preview. */
export function createReviews(parts: Parts, tracker: Tracker, whenIdle: () => Promise<void>): Reviews {
  const { catalog, declarations, mirror, log } = parts;
  const entries = new Map<number, Entry>();
  const stillHolds = createMoves(parts);
  const publisher = createPublisher(parts);
  const shutdown = new AbortController();
  // One worker each, so that reviews take a bounded share of the processor and of the forge.
  const rendering = createWorkQueue({ workers: 1, backoff, work: (key) => attempt(Number(key), review) });
  const publishing = createWorkQueue({ workers: 1, backoff: { ...backoff, firstMs: 2_000 }, work: (key) => attempt(Number(key), publish) });
  let olderMerged = 0;
  let isRead = false;
  let hasCaughtUp = false;
  let subscriptions: Unsubscribe[] = [];

  const mayRender = ({ isFork }: Pull): boolean => !isFork || catalog.config().reviews?.forks === true;
  const laneOf = ({ updatedAt, state }: Pull): Lane =>
    Date.now() - Date.parse(updatedAt) < freshMs ? "high" : state === "open" ? "normal" : "low";

  function isDue({ pull, assessment, main, merge }: Entry): boolean {
    if (pull.state !== "open") return merge === "wanted";
    return mayRender(pull) && (!main || assessment?.tip !== pull.headCommit);
  }

  function publicationDue({ pull, assessment, main, published }: Entry): Publication | undefined {
    if (!catalog.config().reviews?.publish || pull.state !== "open" || !main || assessment?.tip !== pull.headCommit) return undefined;
    const wanted = publicationOf(parts, pull, assessment);
    return deepEqual(wanted, published) ? undefined : wanted;
  }

  function isBehind(): boolean {
    if (hasCaughtUp || !isRead) return false;
    hasCaughtUp = ![...entries].some(([number, entry]) => isDue(entry) && !rendering.isDelayed(String(number)));
    return !hasCaughtUp;
  }

  function enqueue(entry: Entry): void {
    const key = String(entry.pull.number);
    if (isDue(entry) && mainOf(parts) && !rendering.isDelayed(key)) rendering.add(key, laneOf(entry.pull));
    if (publicationDue(entry) && !publishing.isDelayed(key)) publishing.add(key, laneOf(entry.pull));
  }

  async function attempt(number: number, work: (entry: Entry) => Promise<void>): Promise<boolean> {
    try {
      if (!entries.get(number)?.isAwaited) await whenIdle();
      const entry = entries.get(number);
      if (entry) await work(entry);
      return false;
    } catch (error) {
      const isExpected = shutdown.signal.aborted || isPortalError(error, "unavailable");
      log[isExpected ? "debug" : "warn"]({ err: error, change: number }, "a pull request's review failed, and will be retried");
      return true;
    }
  }

  /** A start has many to fetch, and they share calls. */
  async function fetchHead(entry: Entry): Promise<void> {
    if (entry.fetched === entry.pull.headCommit) return;
    const others = [...entries.values()].filter((each) => each !== entry && isDue(each) && each.fetched !== each.pull.headCommit);
    const batch = [entry, ...others.slice(0, mostInOneFetch - 1)].map((each) => ({ each, pull: each.pull }));
    // Another's commits may be what makes the fetch fail or time out.
    const fetched = await mirror.fetchPulls(batch.map(({ pull }) => pull.number)).then(
      () => batch,
      (error: unknown) =>
        others.length > 0 ? mirror.fetchPulls([entry.pull.number]).then(() => batch.slice(0, 1)) : Promise.reject(error),
    );
    for (const { each, pull } of fetched) each.fetched = pull.headCommit;
  }

  function show({ pull }: Entry, items: ExternalItems | undefined, review: ReviewState, ...more: ChangeObservation[]): void {
    if (!items) return tracker.external.remove(pull.number);
    const observations: ChangeObservation[] = [{ type: "review", ...items, review }, ...more];
    if (!tracker.get(pull.number)) return tracker.external.add(pull, items.record, observations);
    for (const observation of observations) tracker.external.observe(pull.number, observation);
  }

  function branchOf({ tip, summary, obstacle }: OpenAssessment, main: Main): ChangeObservation {
    return { type: "branch", branch: { tip, head: main.commit, editedByHand: false, summary, obstacle } };
  }

  async function review(entry: Entry): Promise<void> {
    if (!isDue(entry)) return;
    await fetchHead(entry);
    const [main, { pull }] = [mainOf(parts), entry];
    if (!main || !isDue(entry)) return;
    const startedAt = Date.now();
    await (pull.state === "open" ? reviewBranch(entry, pull, main) : reviewMerge(entry, pull, main));
    log.debug({ change: pull.number, milliseconds: Date.now() - startedAt }, "reviewed a pull request");
    if (!hasCaughtUp && !isBehind()) tracker.changed.emit(undefined);
    // Main or the branch may have moved meanwhile.
    if (mainOf(parts)?.index === main.index) enqueue(entry);
    else sweepSoon();
  }

  async function reviewBranch(entry: Entry, pull: Pull, main: Main): Promise<void> {
    if (!(await mirror.readCommit(pull.headCommit))) {
      // A forge names a new head a moment before its ref has it.
      entry.fetched = undefined;
      throw new PortalError("unavailable", { message: `The forge has not given ${pull.headCommit} yet.` });
    }
    const assessment = await assessOpen(parts, tracker, main, pull, shutdown.signal);
    // An edit that main has made too is no difference for now, and becomes one again if main takes it back.
    if (entry.assessment?.tip === assessment.tip)
      assessment.reads.paths = [...new Set([...assessment.reads.paths, ...entry.assessment.reads.paths])];
    if (entries.get(pull.number) !== entry || entry.pull.state !== "open") return;
    Object.assign(entry, { assessment, main });
    show(entry, assessment.items, assessment.review, branchOf(assessment, main));
  }

  async function reviewMerge(entry: Entry, pull: Pull, main: Main): Promise<void> {
    const merged = await assessMerged(parts, main, pull, shutdown.signal);
    entry.merge = "reviewed";
    if (merged) show(entry, merged.items, merged.review);
    else tracker.external.remove(pull.number);
    await mirror.forgetPull(pull.number);
  }

  async function publish(entry: Entry): Promise<void> {
    const [publication, { number }] = [publicationDue(entry), entry.pull];
    if (!publication) return;
    if (publisher.waitMs() > 0) return publishing.addAfter(String(number), publisher.waitMs(), "low");
    await publisher.publish(number, publication);
    entry.published = publication;
  }

  const sweep = coalesce(async () => {
    const main = mainOf(parts);
    if (!main || shutdown.signal.aborted) return;
    const failures = failuresAt(parts, tracker);
    for (const entry of [...entries.values()]) {
      const { pull, assessment, main: earlier } = entry;
      if (assessment && !mayRender(pull)) {
        Object.assign(entry, { assessment: undefined, main: undefined });
        tracker.external.remove(pull.number);
      } else if (assessment && earlier) {
        const holds =
          (await stillHolds(assessment.reads, earlier, main)) &&
          deepEqual(assessment.hostInputs, hostInputsIn(parts, assessment.items)) &&
          assessment.evidence.every(([address, known]) => failures(address) === known) &&
          Date.now() < (assessment.retryAt ?? Infinity);
        if (entry.main !== earlier) continue;
        entry.main = holds ? main : undefined;
        if (holds && earlier.commit !== main.commit) tracker.external.observe(pull.number, branchOf(assessment, main));
      }
      enqueue(entry);
    }
  });

  function sweepSoon(): void {
    sweep().catch((error: unknown) => log.warn({ err: error }, "reviews could not be compared with main"));
  }

  function take({ number, pull }: { number: number; pull?: Pull }): void {
    if (!pull) return void entries.delete(number);
    const known = entries.get(number);
    const isFull = (): boolean => [...entries.values()].filter((each) => each.pull.state === "open").length >= mostOpen;
    if (!known && pull.state === "open" && isFull()) return log.warn({ change: number }, `more than ${mostOpen} pull requests are open`);
    const entry = Object.assign(known ?? { pull }, { pull });
    entries.set(number, entry);
    if (pull.state !== "open") {
      if (pull.state === "closed" && entry.fetched) mirror.forgetPull(number).catch(() => {});
      Object.assign(
        entry,
        { assessment: undefined, main: undefined, published: undefined },
        pull.state === "closed" && { fetched: undefined },
      );
      const isNews = tracker.get(number) !== undefined || Date.now() - Date.parse(pull.closedAt ?? "") < recentMs;
      if (pull.mergeCommit && !entry.merge && (isNews || ++olderMerged <= mostOlderMerged)) entry.merge = "wanted";
    }
    if (entries.size > mostRemembered) entries.delete([...entries.values()].find((each) => each.pull.state !== "open")!.pull.number);
    enqueue(entry);
  }

  return {
    async reviewed(id) {
      const entry = entries.get(id);
      if (!entry) return;
      if (entry.pull.mergeCommit && !tracker.get(id)) entry.merge ??= "wanted";
      entry.isAwaited = true;
      if (isDue(entry) && !rendering.isDelayed(String(id))) rendering.add(String(id), "high");
      await rendering.whenDone(String(id));
      entry.isAwaited = false;
    },
    isBehind,
    start() {
      // A version fails, or a review's time to be tried again comes, with no event that says which review it is about.
      const timer = setInterval(sweepSoon, sweepMs).unref();
      subscriptions = [
        tracker.external.seen.subscribe(take),
        declarations.subscribe(sweepSoon),
        catalog.subscribe(sweepSoon),
        () => clearInterval(timer),
      ];
      void tracker.pulls.firstReading.then(() => (isRead = true));
    },
    async stop() {
      for (const unsubscribe of subscriptions) unsubscribe();
      shutdown.abort();
      await Promise.all([rendering.stop(), publishing.stop()]);
    },
  };
}
