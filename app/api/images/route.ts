import { portal } from "@/lib/server/current";
import { withUser } from "@/lib/server/http/handler";
import { parseQuery } from "@/lib/server/http/parse";
import { imageQuerySchema } from "@/lib/registry/api-schemas";

export const GET = withUser(async (request) => {
  const { reference } = parseQuery(request, imageQuerySchema);
  return Response.json(await portal().registries.inspect(reference));
});
