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

const common = {
  environment: text(63),
  reason: z.string().trim().max(2000).optional(),
  baseCommit: z
    .string()
    .regex(/^[0-9a-f]{7,64}$/, "must be a commit hash")
    .optional(),
  replaces: z.coerce.number().int().positive().optional(),
  /** With `replaces`, keeps the fields that the replaced change asked for. */
  combine: z.boolean().optional(),
};

export const changeRequestSchema = z.discriminatedUnion("action", [
  z.strictObject({ action: z.literal("create"), ...common, resource: jsonObject as unknown as z.ZodType<Resource> }),
  z.strictObject({ action: z.literal("update"), ...common, target: targetSchema, patch: jsonObject as z.ZodType<JsonObject> }),
  z.strictObject({ action: z.literal("delete"), ...common, target: targetSchema }),
  z.strictObject({ action: z.literal("promote"), ...common, target: targetSchema, from: text(63) }),
  z.strictObject({ action: z.literal("rollback"), ...common, target: targetSchema, to: text(255) }),
]);

export type Target = z.infer<typeof targetSchema>;
export type ChangeRequest = z.infer<typeof changeRequestSchema>;
export type Action = ChangeRequest["action"];
