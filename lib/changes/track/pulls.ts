import { deepEqual } from "fast-equals";
import { LRUCache } from "lru-cache";
import type { Pull } from "@/lib/forge/contract";
import { branchPrefix } from "@/lib/git/mirror";
import { coalesce } from "@/lib/model/coalesce";
import { explain } from "@/lib/model/errors";
import type { Parts } from "../parts";
import { usualIntervals, type Pace } from "./pace";

/** How far back a start looks for closed changes. Older ones are read when someone asks for them. */
const history = { pages: 10, changes: 300 };

/** The pull requests against main. While nothing happens, it reads one page however many there are. */
export interface Pulls {
  /** Reads the recently updated ones. With `everyOpen`, it also lists all the open ones. */
  refresh(options?: { everyOpen?: boolean }): Promise<void>;
  /** Takes in an answer that the forge gave to another call. `isLatest` says that no earlier answer can be newer. */
  learn(pull: Pull, options?: { isLatest?: boolean }): Promise<void>;
  /** Reads one, unless it was read a moment ago. */
  lookUp(number: number): Promise<void>;
  reread(number: number): Promise<void>;
  /** The branch's open pull request, whoever opened it. */
  openOn(branch: string): Pull | undefined;
  /** Resolves when the first reading has succeeded or failed. */
  firstReading: Promise<void>;
  trouble(): string | undefined;
}

export interface PullListener {
  changed(pull: Pull): Promise<void>;
  vanished(number: number): void;
  troubleChanged(): void;
}

/** Answers can arrive out of order, and a forge's times are whole seconds, so the state breaks a tie. */
function isOlder(pull: Pull, known: Pull): boolean {
  const difference = Date.parse(pull.updatedAt) - Date.parse(known.updatedAt);
  if (pull.state === "merged" && known.state !== "merged") return false;
  return (
    difference < 0 ||
    (difference === 0 && pull.state === "open" && known.state !== "open") ||
    (known.state === "merged" && pull.state !== "merged")
  );
}

export function createPulls({ forge, log }: Parts, pace: Pace, listener: PullListener): Pulls {
  const open = new Map<number, Pull>();
  const closed = new LRUCache<number, Pull>({ max: 200 });
  const unread = new Map<number, Pull>();
  const lookedUp = new LRUCache<number, true>({
    max: 1_000,
    ttl: usualIntervals.pullsMs,
    fetchMethod: (number) => reread(number).then(() => true),
  });
  let newestUpdate: number | undefined;
  let fullListAt = 0;
  let trouble: string | undefined;
  let endFirstReading = (): void => {};
  const firstReading = new Promise<void>((resolve) => (endFirstReading = resolve));

  function forget(number: number): void {
    open.delete(number);
    closed.delete(number);
  }

  async function learn(pull: Pull, { isLatest = false } = {}): Promise<void> {
    const known = open.get(pull.number) ?? closed.get(pull.number);
    if (!known && !pull.targetsMain && !pull.branch.startsWith(branchPrefix)) return;
    if (known && ((isOlder(pull, known) && !isLatest) || deepEqual(pull, known))) return;
    const isNews = known ? known.state !== pull.state || known.headCommit !== pull.headCommit : pull.state === "open";
    if (isNews && fullListAt > 0) pace.noteChange();
    forget(pull.number);
    (pull.state === "open" ? open : closed).set(pull.number, pull);
    await notify(pull);
  }

  async function notify(pull: Pull): Promise<void> {
    unread.delete(pull.number);
    await listener.changed(pull).catch((error: unknown) => {
      log.warn({ err: error, change: pull.number }, "a pull request could not be read as a change");
      unread.set(pull.number, pull);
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

  async function listAllOpen(): Promise<void> {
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
    for (const pull of [...unread.values()]) await notify(pull);
  }

  function setTrouble(now: string | undefined): void {
    const before = trouble;
    trouble = now;
    endFirstReading();
    if (now !== before) listener.troubleChanged();
  }

  const poll = coalesce(async () => {
    try {
      await readRecent();
      if (fullListAt === 0 || Date.now() >= fullListAt + pace.intervals().fullListMs) {
        await listAllOpen();
        fullListAt = Date.now();
      }
      setTrouble(undefined);
    } catch (error) {
      if (!trouble) log.warn({ err: error }, "pull requests cannot be followed");
      setTrouble(explain(error));
      throw error;
    }
  });

  return {
    async refresh({ everyOpen = false } = {}) {
      await poll();
      if (everyOpen) await listAllOpen();
    },
    learn,
    reread,
    lookUp: async (number) => void (await lookedUp.fetch(number)),
    openOn: (branch) => [...open.values()].find((pull) => pull.branch === branch && !pull.isFork),
    firstReading,
    trouble: () => trouble,
  };
}
