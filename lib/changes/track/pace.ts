// How often the forge is polled. Webhooks slow that down for as long as they prove complete.

export const usualIntervals = { pullsMs: 3_000, fullListMs: 60_000, unwatchedRotationMs: 0 };
const slowIntervals = { pullsMs: 30_000, fullListMs: 10 * 60_000, unwatchedRotationMs: 60_000 };
/** What a webhook announces has been read within this time. */
const announcedMs = 10_000;

export interface Pace {
  intervals(): typeof usualIntervals;
  noteWebhook(): void;
  /** Main or a pull request has changed. If no webhook announced that, they do not all reach this replica. */
  noteChange(): void;
}

/** An idle repository sends no webhooks, so silence alone never speeds polling up again. */
export function createPace(onSwitch: (isSlow: boolean) => void): Pace {
  let webhookAt = -Infinity;
  let isSlow = false;

  function set(wanted: boolean): void {
    if (wanted === isSlow) return;
    isSlow = wanted;
    onSwitch(wanted);
  }

  return {
    intervals: () => (isSlow ? slowIntervals : usualIntervals),
    noteWebhook() {
      webhookAt = Date.now();
      set(true);
    },
    noteChange() {
      if (Date.now() - webhookAt > announcedMs) set(false);
    },
  };
}
