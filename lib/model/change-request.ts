import { z } from "zod";
import type { JsonObject, Resource } from "./resource";

const text = (most: number): z.ZodString => z.string().trim().min(1).max(most);
const jsonObject = z.record(z.string(), z.unknown());

export const targetSchema = z.strictObject({
  group: z.string().trim().max(253).optional(),
  kind: text(63),
  namespace: z.string().trim().max(63).optional(),
  name: text(253),
});

/** These are about the pull request as a whole. */
const submission = {
  reason: z.string().trim().max(2000).optional(),
  baseCommit: z
    .string()
    .regex(/^[0-9a-f]{7,64}$/, "must be a commit hash")
    .optional(),
  replaces: z.coerce.number().int().positive().optional(),
  /** With `replaces`, keeps the fields that the replaced change asked for. */
  combine: z.boolean().optional(),
};

const common = { environment: text(63), ...submission };

export const changeRequestSchema = z.discriminatedUnion("action", [
  z.strictObject({ action: z.literal("create"), ...common, resource: jsonObject as unknown as z.ZodType<Resource> }),
  z.strictObject({ action: z.literal("update"), ...common, target: targetSchema, patch: jsonObject as z.ZodType<JsonObject> }),
  z.strictObject({ action: z.literal("delete"), ...common, target: targetSchema }),
  z.strictObject({ action: z.literal("promote"), ...common, target: targetSchema, from: text(63) }),
  z.strictObject({ action: z.literal("rollback"), ...common, target: targetSchema, to: text(255) }),
]);

export const maxBatchItems = 100;

/** Several requests as one pull request, all or nothing. */
export const batchRequestSchema = z.strictObject({
  action: z.literal("batch"),
  ...submission,
  items: z
    .array(changeRequestSchema)
    .min(1, "must have at least one item")
    .max(maxBatchItems, `must have at most ${maxBatchItems} items; split it into several changes`),
});

/** What `slipway plan` takes. */
export const changeOrBatchSchema = z.discriminatedUnion("action", [...changeRequestSchema.options, batchRequestSchema]);

/** Undoes every item of a merged change. */
const revertRequestSchema = z.strictObject({
  action: z.literal("revert"),
  change: z.int().positive(),
  reason: submission.reason,
  baseCommit: submission.baseCommit,
  replaces: submission.replaces,
});

/** What `POST /api/changes` takes. */
export const portalRequestSchema = z.discriminatedUnion("action", [...changeOrBatchSchema.options, revertRequestSchema]);

export type Target = z.infer<typeof targetSchema>;
export type ChangeRequest = z.infer<typeof changeRequestSchema>;
export type Action = ChangeRequest["action"];
export type BatchRequest = z.infer<typeof batchRequestSchema>;
export type ChangeOrBatch = ChangeRequest | BatchRequest;
export type RevertRequest = z.infer<typeof revertRequestSchema>;
export type PortalRequest = ChangeOrBatch | RevertRequest;

export function requestsOf(request: ChangeOrBatch): ChangeRequest[] {
  return request.action === "batch" ? request.items : [request];
}
