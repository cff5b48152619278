import { z } from "zod";
import { healths, type Overview, type ResourceDetail, type ResourceItem, type Revision } from "@/lib/model/status";
import type { ResourcePage } from "./contract";

const text = z.string().trim().max(512, "is longer than 512 characters");
const health = z.enum(healths);
const time = z.string().describe("RFC 3339");
const whole = z.coerce.number("must be a number").int("must be a whole number");

export const resourceFilterSchema = z.object({
  environment: text.optional(),
  kind: text.optional().describe("`Kind`, or `Kind.group`"),
  namespace: text.optional(),
  owner: text.optional(),
  health: health.optional(),
  q: text.optional().describe("Words that must all occur in the name, namespace, owner or image, in any case"),
});

export const resourcesQuerySchema = resourceFilterSchema.extend({
  limit: whole.min(1, "must be at least 1").max(10_000, "must be at most 10000").default(100),
  cursor: z.string().max(2048).optional().describe("The `next` of the previous page"),
});

export const overviewQuerySchema = resourceFilterSchema.extend({ page: whole.min(1, "must be at least 1").default(1) });

export const logsQuerySchema = z.object({
  pod: z.string("name one of the resource's pods").trim().max(253),
  previous: z.stringbool().default(false).describe("The run before the last restart"),
});

const addressSchema = z.object({ environment: z.string(), group: z.string(), kind: z.string(), namespace: z.string(), name: z.string() });

const conditionSchema = z.object({
  type: z.string(),
  status: z.string(),
  reason: z.string().optional(),
  message: z.string().optional(),
  observedGeneration: z.number().optional(),
  lastTransitionTime: time.optional(),
});

export const resourceItemSchema = addressSchema.extend({
  owner: z.string().optional(),
  health,
  conditions: z.array(conditionSchema),
  message: z.string().optional().describe("Why it is not ready"),
  version: z.string().optional().describe("The image's tag or short digest"),
  createdAt: time.optional(),
  columns: z.array(z.object({ name: z.string(), value: z.string() })),
  drifted: z.boolean(),
  unmanaged: z.boolean().describe("Running, but not declared in Git"),
  partOf: addressSchema
    .pick({ group: true, kind: true, name: true })
    .optional()
    .describe("The Helm release or the owner that makes it. If that is on offer, this is listed only when its kind is asked for"),
  stale: z.boolean(),
}) satisfies z.ZodType<ResourceItem>;

export const resourcePageSchema = z.object({
  items: z.array(resourceItemSchema),
  total: z.number(),
  next: z.string().nullable(),
  stale: z
    .boolean()
    .describe("Items may be old or left out: a cluster is not answering, a kind cannot be watched, or Git is still being read"),
}) satisfies z.ZodType<ResourcePage>;

export const streamEventSchema = z.object({
  reset: z.boolean().describe("Forget every item first: the upserts are all there is"),
  upserts: z.array(resourceItemSchema),
  removals: z.array(addressSchema),
  stale: z.boolean(),
});

export const overviewSchema = z.object({
  counts: z.record(health, z.number()),
  rows: z.array(
    z.object({
      key: z.string(),
      kind: z.string(),
      name: z.string(),
      owner: z.string().optional(),
      cells: z.array(resourceItemSchema.omit({ conditions: true })),
    }),
  ),
  owners: z.array(z.string()).describe("The owners that can be filtered by"),
  totalRows: z.number(),
  page: z.number(),
  pageSize: z.number(),
  environments: z.array(
    z.object({ name: z.string(), stale: z.boolean(), unwatched: z.array(z.string()).describe("Why some kinds cannot be watched") }),
  ),
  loading: z.boolean(),
  indexing: z.object({ done: z.number(), total: z.number() }).optional(),
}) satisfies z.ZodType<Overview>;

const resourceSchema = z.looseObject({ apiVersion: z.string(), kind: z.string(), metadata: z.looseObject({ name: z.string() }) });

const fieldChanges = z.array(
  z.object({ path: z.array(z.union([z.string(), z.number()])), before: z.json().optional(), after: z.json().optional() }),
);

export const resourceDetailSchema = resourceItemSchema.extend({
  declared: z
    .object({
      resource: resourceSchema,
      file: z.string(),
      commit: z.string(),
      sources: z
        .array(z.object({ file: z.string(), fields: z.array(z.string()) }))
        .optional()
        .describe("The files that decide its values"),
    })
    .optional(),
  generation: z.number().optional(),
  observedGeneration: z.number().optional(),
  diagnosis: z.object({ cause: z.string(), nextStep: z.string() }).optional(),
  drift: fieldChanges.describe("`before` is Git's value and `after` the cluster's"),
  comparing: z.boolean().describe("Git is still being read, so `declared` or a part of `drift` may be missing"),
  syncer: z
    .object({
      tool: z.enum(["Argo CD", "Flux"]),
      name: z.string(),
      state: z.enum(["synced", "out-of-sync", "syncing", "failed", "suspended", "unknown"]),
      revision: z.string().optional(),
      automatic: z.boolean(),
      prunes: z.boolean(),
      message: z.string().optional(),
      url: z.string().optional(),
    })
    .optional(),
  pods: z.array(
    z.object({
      name: z.string(),
      state: z.string(),
      ready: z.boolean(),
      outdated: z.boolean(),
      restarts: z.number(),
      image: z.string().optional(),
      createdAt: time.optional(),
    }),
  ),
  events: z.array(
    z.object({ type: z.string(), reason: z.string(), message: z.string(), object: z.string(), count: z.number(), at: time.optional() }),
  ),
  address: z.object({ url: z.string(), portForward: z.string(), publicUrl: z.string().optional() }).optional(),
  can: z.object({ propose: z.boolean(), readLogs: z.boolean() }),
}) satisfies z.ZodType<ResourceDetail>;

export const logsSchema = z.object({ text: z.string() });

export const revisionSchema = z.object({
  commit: z.string(),
  at: time,
  author: z.string(),
  subject: z.string(),
  title: z.string().describe("The pull request's title, where the subject only says that one was merged"),
  action: z.enum(["create", "update", "delete"]),
  fields: fieldChanges.describe("What an update changed"),
  resource: resourceSchema.optional(),
}) satisfies z.ZodType<Revision>;
