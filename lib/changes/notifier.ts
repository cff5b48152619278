// Sends failures and wanted reviews to one webhook. Adding a ref to the remote succeeds for one replica only, and that one sends.
import { LRUCache } from "lru-cache";
import { explain } from "@/lib/model/errors";
import type { Runnable, Unsubscribe } from "@/lib/model/runtime";
import { createWorkQueue } from "@/lib/model/work-queue";
import { fetchOutside } from "@/lib/network/fetch";
import type { Parts } from "./parts";
import { failureText, reviewWantedText } from "./text/notification";
import { unwatchedFailure } from "./track/outcome";
import type { ChangeState } from "./track/state";
import type { Tracker } from "./track/tracker";

const dayMs = 24 * 60 * 60_000;
/** Nothing is sent about a change that was opened, or merged, longer ago. So its mark can be deleted after that. */
const newsMs = { review: 7 * dayMs, failure: dayMs };
const keptMs = newsMs.review + 2 * dayMs;
const mostAttempts = 8;
const mostRemovedAtOnce = 200;
const folder = "notified/";

interface Notification {
  /** The name of its ref, which is the same on every replica. */
  mark: string;
  text: string;
}

function notificationOf(change: ChangeState, publicUrl: string): Notification | undefined {
  const { pull, record, items, feedback } = change;
  const markIfNews = (kind: keyof typeof newsMs, at: string): string | undefined =>
    Date.now() - Date.parse(at) < newsMs[kind] ? `${folder}${at.slice(0, 10)}/${pull.number}-${kind}` : undefined;
  if (pull.state === "open") {
    const states = feedback?.reviews.map(({ state }) => state);
    // Many of a bot's pull requests are merged with no review, so an external one counts once it asks for one.
    const isWanted = states && !pull.isDraft && (states.includes("awaited") || (!record.isExternal && states.length === 0));
    const mark = isWanted && markIfNews("review", pull.createdAt);
    return mark ? { mark, text: reviewWantedText(change, publicUrl) } : undefined;
  }
  const standing = items.map(({ outcome, effect }, position) =>
    effect && !effect.overtakenBy ? outcome : unwatchedFailure(change, position),
  );
  const position = standing.findIndex((outcome) => outcome?.stage === "failed");
  const mark = position >= 0 && markIfNews("failure", pull.closedAt ?? "");
  return mark ? { mark, text: failureText(change, position, standing[position]!.cause ?? "", publicUrl) } : undefined;
}

export function createNotifier({ mirror, settings, log }: Parts, tracker: Tracker, url: string): Runnable {
  const queue = createWorkQueue({ workers: 1, work, backoff: { firstMs: 1_000, longestMs: 5 * 60_000 } });
  /** The marks that the remote is known to have. */
  const taken = new LRUCache<string, true>({ max: 20_000 });
  const unsent = new Map<string, Notification & { isOurs?: boolean; attempts: number }>();
  let listedAt = 0;
  let unsubscribe: Unsubscribe | undefined;

  /** Spares a start one push for each open change, and deletes the marks that can no longer matter. */
  async function readMarks(): Promise<void> {
    if (Date.now() - listedAt < dayMs) return;
    const marks = (await mirror.marks.list()).filter((mark) => mark.startsWith(folder));
    for (const mark of marks) taken.set(mark, true);
    listedAt = Date.now();
    const old = marks.filter((mark) => Date.now() - Date.parse(mark.split("/")[1]!) > keptMs);
    for (let start = 0; start < old.length; start += mostRemovedAtOnce)
      await mirror.marks.remove(old.slice(start, start + mostRemovedAtOnce));
  }

  async function send(text: string): Promise<void> {
    const body = JSON.stringify({ text, unfurl_links: false });
    const init = { method: "POST", headers: { "content-type": "application/json" }, body, redirect: "manual" } as const;
    // The address is a secret, and a network error may quote it.
    const response = await fetchOutside(url, { ...init, signal: AbortSignal.timeout(10_000) }).catch(() => undefined);
    await response?.body?.cancel();
    if (!response?.ok) throw new Error(`SLIPWAY_NOTIFY_URL ${response ? `answered ${response.status}` : "did not answer"}.`);
  }

  async function work(mark: string): Promise<boolean> {
    const notification = unsent.get(mark);
    if (!notification) return false;
    try {
      await readMarks();
      notification.isOurs ||= !taken.has(mark) && (await mirror.marks.add(mark));
      if (notification.isOurs) await send(notification.text);
    } catch (error) {
      const willRetry = ++notification.attempts < mostAttempts;
      log.warn({ cause: explain(error), mark, willRetry }, "a notification could not be sent");
      if (willRetry) return true;
    }
    taken.set(mark, true);
    unsent.delete(mark);
    return false;
  }

  function consider(id: number | undefined): void {
    const change = id === undefined ? undefined : tracker.get(id);
    const notification = change && notificationOf(change, settings.publicUrl);
    if (!notification || taken.has(notification.mark) || unsent.has(notification.mark)) return;
    unsent.set(notification.mark, { ...notification, attempts: 0 });
    queue.add(notification.mark, change.pull.state === "open" ? "normal" : "high");
  }

  return {
    start: () => void (unsubscribe = tracker.changed.subscribe(consider)),
    async stop() {
      unsubscribe?.();
      await queue.stop();
    },
  };
}
