import { resourcesQuerySchema } from "@/lib/status/api-schemas";
import { portal } from "@/lib/server/current";
import { withUser } from "@/lib/server/http/handler";
import { parseQuery } from "@/lib/server/http/parse";

export const GET = withUser(async (request, user) => {
  const { limit, cursor, ...filter } = parseQuery(request, resourcesQuerySchema);
  return Response.json(await portal().status.list(user, filter, { limit, cursor }));
});
