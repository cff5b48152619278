import { logsQuerySchema } from "@/lib/status/api-schemas";
import { addressOf, type ResourceParams } from "@/lib/model/links";
import { portal } from "@/lib/server/current";
import { withUser } from "@/lib/server/http/handler";
import { parseQuery } from "@/lib/server/http/parse";

export const GET = withUser<ResourceParams>(async (request, user, params) => {
  const { pod, previous } = parseQuery(request, logsQuerySchema);
  return Response.json({ text: await portal().status.logs(user, addressOf(params), pod, { previous }) });
});
