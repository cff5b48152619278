import { z } from "zod";
import {
  versionStates,
  type Change,
  type ChangeDetail,
  type ChangeList,
  type HistoryEntry,
  type Preview,
  type SubmittedChange,
} from "@/lib/model/change";
import type { FieldChange } from "@/lib/model/merge-patch";
import { revisionSchema } from "@/lib/status/api-schemas";

const stage = z.enum(["in-review", "declined", "merged", "synced", "ready", "failed", "superseded"]);
const optionalText = z.string().optional();
const target = z.object({ group: z.string(), kind: z.string(), namespace: z.string(), name: z.string() });
const field = z.object({ path: z.array(z.union([z.string(), z.number()])), before: z.unknown().optional(), after: z.unknown().optional() });
const fields = z.array(field as z.ZodType<FieldChange>);
const word = z.string().trim().max(253).optional();

/** Strict, since a misspelt dry run would otherwise open a pull request. */
export const submitQuerySchema = z.strictObject({
  dryRun: z.stringbool().default(false).describe("Answer with the diff, and propose nothing."),
});

export const changeQuerySchema = z.object({
  stage: stage.optional(),
  environment: word,
  mine: z.stringbool().optional().describe("Only those that the caller proposed."),
  kind: word,
  namespace: word,
  name: word,
  limit: z.coerce.number().int().min(1).max(500).default(50),
  cursor: z
    .string()
    .regex(/^\d{1,10}$/, "must be the `next` of the page before")
    .optional(),
});

const itemSummarySchema = z.object({
  action: z.enum(["create", "update", "delete", "promote", "rollback"]),
  environment: z.string(),
  target,
  fields,
});

const findings = z
  .array(
    z.object({ severity: z.enum(["error", "warning", "unchecked"]), message: z.string(), file: optionalText, line: z.int().optional() }),
  )
  .optional();

const itemSchema = itemSummarySchema.extend({
  findings: findings.describe("What the review says of it, while an external change is in review."),
  unwatched: z
    .boolean()
    .optional()
    .describe("The portal does not watch its resource, so it stays `merged`, or fails if the merge leaves its directory broken."),
  stage,
  cause: optionalText.describe("Why it failed, or what it is waiting for."),
  timeline: z.array(
    z.object({
      step: z.enum(["proposed", "checks", "reviews", "merged", "synced", "observed", "ready"]),
      state: z.enum(["done", "current", "pending", "failed", "skipped"]),
      at: optionalText.describe("Absent when nobody observed the moment."),
      detail: optionalText,
      url: optionalText,
    }),
  ),
  overtakenBy: z
    .object({ commit: z.string(), change: z.int().optional(), undoes: z.boolean() })
    .optional()
    .describe("The first later commit that changed one of the same fields."),
});

/** The members that it shares with an item describe its first item, except for `stage` and `cause`. */
export const changeSchema = itemSchema.extend({
  id: z.int().describe("The pull request's number."),
  title: z.string(),
  requester: z.string(),
  reason: optionalText,
  createdAt: z.string(),
  stage: stage.describe("`failed` if any item has failed, and otherwise that of its least advanced item."),
  items: z
    .array(itemSchema)
    .describe("Those that the caller may see. `action`, `environment`, `target`, `fields` and `timeline` are the first one's."),
  hiddenItems: z.int().describe("How many more items it has."),
  external: z.boolean().describe("The portal did not open it."),
  notes: findings.describe("What the review of an external change says beyond its items. Absent while items are hidden."),
  reverts: z.int().optional().describe("The change that it undoes."),
  pullRequest: z.object({ number: z.int(), url: z.string() }),
  mergeCommit: optionalText,
  proof: z
    .object({ state: z.enum(["holds", "edited", "failed", "pending"]), detail: z.string() })
    .optional()
    .describe("While it is in review: what merging it into today's main would do."),
  closure: z
    .object({
      reason: z.enum(["declined", "withdrawn", "replaced"]),
      by: optionalText,
      comment: optionalText,
      replacedBy: z.int().optional(),
    })
    .optional()
    .describe("Why it was closed without merging."),
  amended: z.boolean().optional().describe("The title, fields and diff are what was or would be merged, which is not what was asked for."),
  reviews: z.array(z.object({ reviewer: z.string(), state: z.enum(["awaited", "approved", "changes-requested"]), at: optionalText })),
  checks: z.array(
    z.object({ name: z.string(), state: z.enum(["pending", "passed", "failed", "unknown"]), description: optionalText, url: optionalText }),
  ),
  stale: z.boolean().describe("The forge or the cluster cannot be reached, so this is the last known state."),
}) satisfies z.ZodType<Change>;

export const changeDetailSchema = changeSchema.extend({
  patch: z.string().describe("Empty while items are hidden."),
  canWithdraw: z.boolean(),
  canPropose: z.boolean(),
}) satisfies z.ZodType<ChangeDetail>;

export const changeListSchema = z.object({
  items: z.array(changeSchema),
  total: z.int(),
  next: z.string().nullable(),
  stale: z.boolean().describe("The forge or a cluster does not answer, so items may be old or left out."),
}) satisfies z.ZodType<ChangeList>;

const previewSchema = z.object({
  patch: z.string().describe("Empty when nothing would change."),
  warnings: z.array(z.string()),
  items: z.array(itemSummarySchema).describe("Those that would change or, if none would, all of them."),
  target,
  files: z.array(z.string()),
  fields,
  checks: z.array(z.string()),
  children: z
    .array(z.object({ environment: z.string(), namespace: z.string(), name: z.string(), kind: z.string(), yaml: z.string() }))
    .optional()
    .describe("What the operator would make of the first ten services. Empty where its settings are not known."),
  baseCommit: z.string().describe("Submit with it, and nothing but this preview is proposed."),
  openChange: z.int().optional().describe("A change to the same resource that is still open, if the caller may name it in `replaces`."),
}) satisfies z.ZodType<Preview>;

export const submittedChangeSchema = changeSchema.extend({ warnings: z.array(z.string()) }) satisfies z.ZodType<SubmittedChange>;

const unchangedSchema = z.object({
  unchanged: z.literal(true),
  open: changeSchema.optional().describe("A change to the same resource that is still open. Resubmit with `replaces` to withdraw it."),
  withdrawn: z.int().optional().describe("The change that `replaces` named, which was closed."),
});

export const submissionSchema = z.union([submittedChangeSchema, unchangedSchema, previewSchema]);

export const historySchema = z.object({
  items: z.array(
    revisionSchema.extend({
      change: changeSchema.pick({ id: true, title: true, requester: true }).optional().describe("The change that the commit merged."),
      status: z
        .object({ state: z.enum(versionStates), detail: z.string() })
        .optional()
        .describe("Whether this version worked."),
    }),
  ),
}) satisfies z.ZodType<{ items: HistoryEntry[] }>;

/** Anything but a pull request's number gives 0, which no change has. */
export function changeIdOf(segment: string): number {
  return /^[1-9]\d{0,8}$/.test(segment) ? Number(segment) : 0;
}
