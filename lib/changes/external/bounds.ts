// What one review may take, since anyone who can push may have written the branch.
import { PortalError } from "@/lib/model/errors";
import { withinBounds } from "@/lib/render/program";
import type { ReviewLimits, TreeReview } from "../review/contract";

const mebibyte = 2 ** 20;
export const limits: ReviewLimits = { entries: 2_000, fileBytes: 16 * mebibyte, units: 200, resources: 500 };
const mostResultCharacters = 16 * mebibyte;
const programBounds = { mostMemoryBytes: 1024 * mebibyte, mostOutputBytes: 16 * mebibyte };
const timeoutMs = 60_000;

/** Throws `too-large` past any bound. */
export async function bounded(shutdown: AbortSignal, work: () => Promise<TreeReview>): Promise<TreeReview> {
  const stopping = new AbortController();
  const stop = (): void => stopping.abort(new PortalError("unavailable", { message: "The portal is stopping." }));
  const tooSlow = new PortalError("too-large", { message: `It takes more than ${timeoutMs / 1000} s to render.`, retryAfterSeconds: 900 });
  const timer = setTimeout(() => stopping.abort(tooSlow), timeoutMs);
  shutdown.addEventListener("abort", stop);
  try {
    const review = await withinBounds({ ...programBounds, stopping }, work).finally(() => stopping.signal.throwIfAborted());
    if (JSON.stringify(review.changes).length <= mostResultCharacters) return review;
    throw new PortalError("too-large", { message: "The resources that it changes are too large." });
  } finally {
    clearTimeout(timer);
    shutdown.removeEventListener("abort", stop);
  }
}
