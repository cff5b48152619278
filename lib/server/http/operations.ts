import { z } from "zod";
import * as status from "@/lib/status/api-schemas";
import * as changes from "@/lib/changes/api-schemas";
import { portalRequestSchema } from "@/lib/model/change-request";
import { imageQuerySchema, imageReportSchema } from "@/lib/registry/api-schemas";

export interface ResponseSpec {
  description: string;
  /** The schema of the JSON body or, for a stream, of each event's `data`. */
  schema?: z.ZodType;
  media?: "text/event-stream" | "text/plain";
}

export interface Operation {
  id: string;
  method: "GET" | "POST" | "DELETE";
  /** Path parameters are in braces. */
  path: string;
  summary: string;
  /** Whether it can be called without signing in. */
  open?: boolean;
  query?: z.ZodType;
  body?: z.ZodType;
  /** Keyed by status code. A response with neither a schema nor a media type is an RFC 9457 problem. */
  responses: Record<number, ResponseSpec>;
}

function read(id: string, path: string, summary: string, schema: z.ZodType, query?: z.ZodType): Operation {
  return { id, method: "GET", path, summary, query, responses: { 200: { description: "OK", schema } } };
}

/** A read, and the stream that repeats its answer whenever that changes. */
function readAndFollow(...given: Parameters<typeof read>): Operation[] {
  const [id, path, summary, schema] = given;
  const responses: Operation["responses"] = {
    200: { description: "Each event's data is the whole answer.", schema, media: "text/event-stream" },
  };
  return [
    read(...given),
    { ...read(...given), id: `${id}Stream`, path: `${path}/stream`, summary: `${summary}, and follow it`, responses },
  ];
}

const resource = "/api/resources/{environment}/{kind}/{namespace}/{name}";
const probeSchema = z.object({ status: z.enum(["ok", "loading", "stopping"]) });
const noticesSchema = z.object({ items: z.array(z.object({ message: z.string(), remedy: z.string().optional() })) });

/** Every route that programs call. The OpenAPI document and the metrics' `route` label come from this list. */
export const operations: Operation[] = [
  {
    id: "submitChange",
    method: "POST",
    path: "/api/changes",
    summary: "Propose a change, a batch or the undoing of a change, or preview it",
    query: changes.submitQuerySchema,
    body: portalRequestSchema,
    responses: {
      200: {
        description: "The same change is already open, nothing would change, or this is a dry run.",
        schema: changes.submissionSchema,
      },
      201: { description: "A pull request was opened.", schema: changes.submittedChangeSchema },
      409: {
        description: "`name-taken`, `change-open` with that `change`, or `edited-meanwhile` with `conflicts` and the current `baseCommit`.",
      },
      422: { description: "`invalid` with `errors`, or `refused` where the repository cannot take it safely." },
      429: { description: "`rate-limited`, with the wait in `retryAfterSeconds`." },
    },
  },
  ...readAndFollow(
    "listChanges",
    "/api/changes",
    "Get the list of changes, newest first",
    changes.changeListSchema,
    changes.changeQuerySchema,
  ),
  ...readAndFollow("getChange", "/api/changes/{id}", "Get a change", changes.changeDetailSchema),
  { ...read("withdrawChange", "/api/changes/{id}", "Withdraw an open change", changes.changeSchema), method: "DELETE" },

  read("listResources", "/api/resources", "List resources", status.resourcePageSchema, status.resourcesQuerySchema),
  {
    id: "followResources",
    method: "GET",
    path: "/api/stream",
    summary: "Follow resources",
    query: status.resourceFilterSchema,
    responses: { 200: { description: "The first event has `reset: true`.", schema: status.streamEventSchema, media: "text/event-stream" } },
  },
  ...readAndFollow("getOverview", "/api/overview", "Get a page of the dashboard", status.overviewSchema, status.overviewQuerySchema),
  ...readAndFollow("getResource", resource, "Get a resource", status.resourceDetailSchema),
  read("getHistory", `${resource}/history`, "List the commits that changed a resource", changes.historySchema),
  read("getLogs", `${resource}/logs`, "Get the last log lines of one of a resource's pods", status.logsSchema, status.logsQuerySchema),

  read("inspectImage", "/api/images", "Look up an image's tags, digest and ports", imageReportSchema, imageQuerySchema),
  read("listNotices", "/api/notices", "List what is missing or wrong in the set-up", noticesSchema),

  {
    id: "receiveWebhook",
    method: "POST",
    path: "/api/webhooks",
    summary: "Take a webhook from GitHub or Gitea, signed with SLIPWAY_WEBHOOK_SECRET",
    open: true,
    responses: {
      202: { description: "`followed` is false for one about another repository.", schema: z.object({ followed: z.boolean() }) },
      401: { description: "`unauthenticated`: the signature is missing or wrong." },
      404: { description: "`not-found`: no secret is set." },
    },
  },

  { ...read("getOpenApi", "/api/openapi.json", "Get this document", z.object({ openapi: z.string() })), open: true },
  { ...read("probeLife", "/healthz", "Ask whether the portal runs", probeSchema), open: true },
  {
    id: "probeReadiness",
    method: "GET",
    path: "/readyz",
    summary: "Ask whether the portal can serve",
    open: true,
    responses: {
      200: { description: "It can.", schema: probeSchema },
      503: { description: "It is starting or stopping.", schema: probeSchema },
    },
  },
  {
    id: "getMetrics",
    method: "GET",
    path: "/metrics",
    summary: "Get Prometheus metrics",
    open: true,
    responses: { 200: { description: "The text exposition format.", media: "text/plain" } },
  },
];
