import { setTimeout as sleep } from "node:timers/promises";
import { deepEqual } from "fast-equals";
import pLimit from "p-limit";
import type { Pull } from "@/lib/forge/contract";
import type { ResourceAddress } from "@/lib/model/links";
import { createPoller } from "@/lib/model/poller";
import { createEmitter, type Runnable, type Emitter, type Unsubscribe } from "@/lib/model/runtime";
import { createBackoff } from "../backoff";
import { effectOf, goalOf } from "./effect";
import { isFinal, type Followed } from "./state";
import { outcomeNow, outranks, readOutcome, reportOutcome } from "./outcome";
import type { Parts } from "../parts";
import { advance, unwatched } from "./progress";
import { followPulls, type Pulls } from "./pulls";
import { addressKey, addressOf, recordInBody, recordInCommit, type ChangeRecord } from "../record/record";

const mostClosed = 1_000;
const retryMs = 3_000;

/** Keeps every known change up to date with the forge, Git and the cluster. */
export interface Tracker extends Runnable {
  pulls: Pulls;
  changed: Emitter<number | undefined>;
  get(id: number): Followed | undefined;
  all(): Followed[];
  /** Resolves once whatever is being read about it has been. */
  settled(followed: Followed): Promise<void>;
}

export function createTracker(parts: Parts): Tracker {
  const { status, declarations, mirror, catalog, log } = parts;
  const changes = new Map<number, Followed>();
  const settling = new Map<Followed, Promise<void>>();
  const changed = createEmitter<number | undefined>();
  const inTurn = pLimit(4);
  const [settleRetries, reportRetries] = [createBackoff<Followed>(), createBackoff<Followed>()];
  let subscriptions: Unsubscribe[] = [];
  let stopped = false;
  const all = (): Followed[] => [...changes.values()];
  const unfinished = (): Followed[] => all().filter((followed) => !isFinal(followed));

  /** People rewrite descriptions, so a body without its record falls back on the commit's. */
  async function recordOf(pull: Pull): Promise<ChangeRecord | undefined> {
    const inBody = pull.ours ? recordInBody(pull.body, pull.branch) : undefined;
    if (!pull.ours || (!inBody && pull.state === "closed")) return undefined;
    return (
      changes.get(pull.number)?.record ?? inBody ?? recordInCommit((await mirror.readPullHead(pull.number))?.message ?? "", pull.branch)
    );
  }

  function drop(number: number): void {
    if (changes.delete(number)) changed.emit(number);
  }

  async function take(pull: Pull): Promise<void> {
    const record = await recordOf(pull);
    if (!record) return drop(pull.number);
    const followed = Object.assign(changes.get(pull.number) ?? { record, progress: unwatched }, { pull });
    if (!changes.has(pull.number) && changes.size >= mostClosed) {
      const oldest = all()
        .filter((each) => each.pull.state !== "open")
        .sort((one, other) => other.pull.number - one.pull.number);
      for (const each of oldest.slice(mostClosed - 1)) changes.delete(each.pull.number);
    }
    changes.set(pull.number, followed);
    look(followed);
    changed.emit(pull.number);
  }

  const pulls = followPulls(parts, { changed: take, vanished: drop, troubleChanged: () => changed.emit(undefined) });

  /** Also while it is open, since the cluster can be through with a change before its merge is noticed. */
  function watch(followed: Followed): void {
    const { goal, progress, pull, record } = followed;
    if (!goal || isFinal(followed)) return;
    followed.progress = advance(progress, status.observe(addressOf(record)), goal, {
      now: new Date().toISOString(),
      mergedAt: pull.closedAt,
    });
    if (pull.state === "merged" && !deepEqual(progress, followed.progress)) changed.emit(pull.number);
  }

  /** Only the cluster can show that it became ready first, so a later commit is not the last word until the cluster answers. */
  function hasNews(followed: Followed): boolean {
    const now = outcomeNow(followed);
    return outranks(now, followed.outcome) && (now.stage !== "superseded" || followed.progress.live);
  }

  function isBehind(followed: Followed): boolean {
    const { pull, goal, effect, commentsOfUpdate } = followed;
    if (isFinal(followed)) return false;
    if (!goal) return true;
    return (
      pull.state === "merged" && (commentsOfUpdate !== pull.updatedAt || effect?.asOf !== declarations.state().commit || hasNews(followed))
    );
  }

  async function settle(followed: Followed): Promise<void> {
    const { record, pull } = followed;
    if (pull.mergeCommit && followed.commentsOfUpdate === undefined) await readOutcome(parts, followed);
    if (isFinal(followed)) return;
    followed.goal ??= await goalOf(parts, record, record.after);
    watch(followed);
    if (!pull.mergeCommit || !followed.goal) return;
    const effect = await effectOf(parts, record, pull.mergeCommit, followed.effect);
    if (effect?.amended && !followed.effect) {
      followed.goal = await goalOf(parts, record, effect.merged);
      followed.progress = unwatched;
      watch(followed);
    }
    // Another replica may have seen it ready before the commit that this one takes for its end.
    if (effect?.overtakenBy && !followed.effect?.overtakenBy) await readOutcome(parts, followed);
    followed.effect = effect;
    if (hasNews(followed)) Object.assign(followed, { outcome: outcomeNow(followed), unreported: true });
    if (followed.unreported) reporting.wake();
    else if (followed.commentsOfUpdate !== pull.updatedAt) await readOutcome(parts, followed);
  }

  function look(followed: Followed): void {
    watch(followed);
    if (stopped || settling.has(followed) || !isBehind(followed)) return;
    const inputs = (): unknown[] => [followed.pull, followed.progress.level, followed.progress.live, declarations.state().commit];
    const settled = inTurn(async () => {
      const before = inputs();
      try {
        if (!stopped) await settle(followed);
      } catch (error) {
        log[pulls.trouble() ? "debug" : "warn"]({ err: error, change: followed.pull.number }, "a change could not be brought up to date");
      }
      settling.delete(followed);
      settleRetries[isBehind(followed) ? "failed" : "succeeded"](followed);
      changed.emit(followed.pull.number);
      if (inputs().some((input, index) => input !== before[index])) look(followed);
    });
    settling.set(followed, settled);
  }

  function lookAt(addresses?: ResourceAddress[]): void {
    const keys = addresses && new Set(addresses.map(addressKey));
    for (const followed of unfinished()) if (!keys || keys.has(addressKey(addressOf(followed.record)))) look(followed);
    // What a syncer says is part of the timeline too.
    if (!addresses) changed.emit(undefined);
  }

  async function report(): Promise<void> {
    const due = all().filter((followed) => followed.unreported && reportRetries.isDue(followed));
    // Replicas see an outcome at the same instant. The pause lets one of them speak first, as a rule.
    if (due.length > 0) await sleep(Math.random() * 1_500);
    for (const followed of due) {
      if (stopped || pulls.trouble()) return;
      await reportOutcome(parts, followed).catch((error: unknown) => {
        reportRetries.failed(followed);
        log.warn({ err: error, change: followed.pull.number }, "an outcome could not be reported");
      });
      changed.emit(followed.pull.number);
    }
  }

  async function retry(): Promise<void> {
    if (!pulls.trouble()) unfinished().filter(settleRetries.isDue).forEach(look);
  }

  const unexpected = (error: unknown): void => log.error({ err: error }, "changes could not be followed");
  const reporting = createPoller(report, 10_000, unexpected);
  const routines = [pulls, reporting, createPoller(retry, retryMs, unexpected)];

  return {
    pulls,
    changed,
    all,
    get: (id) => changes.get(id),
    settled: async (followed) => settling.get(followed),
    start() {
      let indexed = declarations.state().commit;
      subscriptions = [
        status.subscribe(lookAt),
        catalog.subscribe(lookAt),
        // A merge moves main, which is often seen before the next poll would be.
        mirror.subscribe(pulls.wake),
        declarations.subscribe(() => {
          if (indexed === declarations.state().commit) return;
          indexed = declarations.state().commit;
          lookAt();
        }),
      ];
      for (const routine of routines) routine.start();
    },
    async stop() {
      stopped = true;
      for (const unsubscribe of subscriptions) unsubscribe();
      await Promise.all([...routines.map((routine) => routine.stop()), ...settling.values()]);
    },
  };
}
