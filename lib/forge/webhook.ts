// A webhook is only a hint to look now. Nothing in it is believed, so one that is lost, late or replayed does no harm.
import { createHmac, timingSafeEqual } from "node:crypto";
import { z } from "zod";
import { PortalError } from "@/lib/model/errors";

export interface Hint {
  /** Someone has pushed to a branch. */
  refsMoved?: boolean;
  pull?: { number: number; hasChanged: boolean; hasReviews: boolean };
  /** A check has reported on this commit. */
  commit?: string;
}

const optional = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
const numbered = optional(z.object({ number: z.int().positive() }));
const payloadSchema = z.object({
  repository: optional(z.object({ full_name: z.string() })),
  pull_request: numbered,
  sha: optional(z.string()),
  check_run: optional(z.object({ head_sha: z.string() })),
});

/** Gitea sends GitHub's headers beside its own. */
function checkSignature(secret: string, headers: Headers, body: Buffer): void {
  const given = Buffer.from(headers.get("x-hub-signature-256") ?? "");
  const expected = Buffer.from(`sha256=${createHmac("sha256", secret).update(body).digest("hex")}`);
  if (given.length === expected.length && timingSafeEqual(given, expected)) return;
  const remedy = "Give the webhook the secret that is in SLIPWAY_WEBHOOK_SECRET.";
  throw new PortalError("unauthenticated", { message: `The webhook's signature is ${given.length > 0 ? "wrong" : "missing"}.`, remedy });
}

function payloadOf(headers: Headers, body: Buffer): z.infer<typeof payloadSchema> {
  // A form is GitHub's default.
  const isForm = headers.get("content-type")?.startsWith("application/x-www-form-urlencoded");
  try {
    return payloadSchema.parse(JSON.parse(isForm ? (new URLSearchParams(String(body)).get("payload") ?? "") : String(body)));
  } catch (cause) {
    throw new PortalError("bad-request", { message: "The webhook's body is not a JSON object.", cause });
  }
}

/** Undefined when it is not about `repository`, as with most webhooks of an App or an organization. */
export function readWebhook(secret: string, repository: string, headers: Headers, body: Buffer): Hint | undefined {
  checkSignature(secret, headers, body);
  const payload = payloadOf(headers, body);
  if (payload.repository?.full_name.toLowerCase() !== repository.toLowerCase()) return undefined;
  const event = headers.get("x-github-event") ?? "";
  if (event === "push") return { refsMoved: true };
  if (event === "status" || event === "check_run") return { commit: payload.sha ?? payload.check_run?.head_sha };
  // Gitea has an event of its own for each verdict of a review.
  const isReview = /^pull_request_(review|approved|rejected)/.test(event);
  return { pull: payload.pull_request && { number: payload.pull_request.number, hasChanged: !isReview, hasReviews: isReview } };
}
