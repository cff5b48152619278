import { resourcesQuerySchema } from "@/lib/status/api-schemas";
import { portal } from "@/lib/server/current";
import { parseQuery, withUser } from "@/lib/server/http/handler";

export const GET = withUser(async (request, user) => {
  const { limit, cursor, ...filter } = parseQuery(request, resourcesQuerySchema);
  return Response.json(await portal().status.list(user, filter, { limit, cursor }));
});
