import { deepEqual } from "fast-equals";
import { LRUCache } from "lru-cache";
import type { Pull } from "@/lib/forge/contract";
import { branchPrefix } from "@/lib/git/mirror";
import { explain } from "@/lib/model/errors";
import { createPoller } from "@/lib/model/poller";
import type { Runnable } from "@/lib/model/runtime";
import type { Parts } from "../parts";

const pollMs = 3_000;
const recountMs = 60_000;
/** How far back a start looks for closed changes. Older ones are read when someone asks for them. */
const history = { pages: 10, changes: 300 };

/** The pull requests on the portal's branches. While nothing happens, it reads one page however many there are. */
export interface Pulls extends Runnable {
  /** With `everyOpen`, it does not rely on the order of updates. */
  refresh(options?: { everyOpen?: boolean }): Promise<void>;
  wake(): void;
  /** Takes in an answer that the forge gave to another call. */
  learn(pull: Pull): Promise<void>;
  lookUp(number: number): Promise<void>;
  /** Whoever opened it. */
  openOn(branch: string): Pull | undefined;
  /** Resolves when the first reading has ended, well or not. */
  firstReading: Promise<void>;
  trouble(): string | undefined;
}

export interface PullListener {
  changed(pull: Pull): Promise<void>;
  vanished(number: number): void;
  troubleChanged(): void;
}

/** Answers overtake each other, and a forge's times are whole seconds. */
function isOlder(pull: Pull, known: Pull): boolean {
  const difference = Date.parse(pull.updatedAt) - Date.parse(known.updatedAt);
  if (pull.state === "merged" && known.state !== "merged") return false;
  return (
    difference < 0 ||
    (difference === 0 && pull.state === "open" && known.state !== "open") ||
    (known.state === "merged" && pull.state !== "merged")
  );
}

export function followPulls({ forge, log }: Parts, listener: PullListener): Pulls {
  const open = new Map<number, Pull>();
  const closed = new LRUCache<number, Pull>({ max: 200 });
  const untold = new Map<number, Pull>();
  const lookedUp = new LRUCache<number, true>({ max: 1_000, ttl: pollMs, fetchMethod: (number) => reread(number).then(() => true) });
  let newestUpdate: number | undefined;
  let recountAt = 0;
  let trouble: string | undefined;
  let endFirstReading = (): void => {};
  const firstReading = new Promise<void>((resolve) => (endFirstReading = resolve));

  function forget(number: number): void {
    open.delete(number);
    closed.delete(number);
  }

  async function learn(pull: Pull): Promise<void> {
    if (!pull.branch.startsWith(branchPrefix)) return;
    const known = open.get(pull.number) ?? closed.get(pull.number);
    if (known && (isOlder(pull, known) || deepEqual(pull, known))) return;
    forget(pull.number);
    (pull.state === "open" ? open : closed).set(pull.number, pull);
    await tell(pull);
  }

  async function tell(pull: Pull): Promise<void> {
    untold.delete(pull.number);
    await listener.changed(pull).catch((error: unknown) => {
      log.warn({ err: error, change: pull.number }, "a pull request could not be read as a change");
      untold.set(pull.number, pull);
    });
  }

  async function reread(number: number): Promise<void> {
    const pull = await forge.getPull(number);
    if (pull) return learn(pull);
    forget(number);
    listener.vanished(number);
  }

  async function readRecent(): Promise<void> {
    let newest = newestUpdate ?? 0;
    let ours = 0;
    for (let page = 1; page <= history.pages && ours < history.changes; page++) {
      const { pulls, more } = await forge.listPulls({ page });
      for (const pull of pulls) await learn(pull);
      const updates = pulls.map(({ updatedAt }) => Date.parse(updatedAt));
      newest = Math.max(newest, ...updates);
      ours += pulls.filter((pull) => pull.ours && pull.state !== "open").length;
      if (!more || Math.min(...updates) <= (newestUpdate ?? 0)) break;
    }
    newestUpdate = newest;
  }

  async function recount(): Promise<void> {
    const missing = new Set(open.keys());
    for (let page = 1, more = true; more; page++) {
      const answer = await forge.listPulls({ page, state: "open" });
      more = answer.more;
      for (const pull of answer.pulls) {
        missing.delete(pull.number);
        await learn(pull);
      }
    }
    for (const number of missing) await reread(number);
    for (const pull of [...untold.values()]) await tell(pull);
  }

  function setTrouble(now: string | undefined): void {
    const before = trouble;
    trouble = now;
    endFirstReading();
    if (now !== before) listener.troubleChanged();
  }

  async function read(): Promise<void> {
    await readRecent();
    if (Date.now() >= recountAt) {
      await recount();
      recountAt = Date.now() + recountMs;
    }
    setTrouble(undefined);
  }

  const polling = createPoller(read, pollMs, (error) => {
    if (!trouble) log.warn({ err: error }, "pull requests cannot be followed");
    setTrouble(explain(error));
  });

  return {
    start: polling.start,
    stop: polling.stop,
    wake: polling.wake,
    async refresh({ everyOpen = false } = {}) {
      await polling.run();
      if (everyOpen) await recount();
    },
    learn,
    lookUp: async (number) => void (await lookedUp.fetch(number)),
    openOn: (branch) => [...open.values()].find((pull) => pull.branch === branch),
    firstReading,
    trouble: () => trouble,
  };
}
