import { overviewQuerySchema } from "@/lib/status/api-schemas";
import { portal } from "@/lib/server/current";
import { withUser } from "@/lib/server/http/handler";
import { parseQuery } from "@/lib/server/http/parse";

export const GET = withUser(async (request, user) => {
  const { page, ...filter } = parseQuery(request, overviewQuerySchema);
  return Response.json(await portal().status.overview(user, filter, page));
});
