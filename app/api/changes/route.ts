import { changeQuerySchema, submitQuerySchema } from "@/lib/changes/api-schemas";
import { portalRequestSchema } from "@/lib/model/change-request";
import { changePath } from "@/lib/model/links";
import { portal } from "@/lib/server/current";
import { withUser } from "@/lib/server/http/handler";
import { parseBody, parseQuery } from "@/lib/server/http/parse";

export const GET = withUser(async (request, user) =>
  Response.json(await portal().changes.list(user, parseQuery(request, changeQuerySchema))),
);

export const POST = withUser(async (request, user) => {
  const { dryRun } = parseQuery(request, submitQuerySchema);
  const wanted = await parseBody(request, portalRequestSchema);
  if (dryRun) return Response.json(await portal().changes.preview(user, wanted));
  const submission = await portal().changes.submit(user, wanted);
  if ("unchanged" in submission) return Response.json(submission);
  const { change, created } = submission;
  return Response.json(change, created ? { status: 201, headers: { location: `/api${changePath(change.id)}` } } : {});
});
