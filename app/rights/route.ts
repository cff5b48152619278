import { portal } from "@/lib/server/current";
import { withUser } from "@/lib/server/http/handler";
import { parseBody } from "@/lib/server/http/parse";
import { rightsSchema } from "@/lib/server/rights";

export const POST = withUser(async (request, user) => {
  const asked = await parseBody(request, rightsSchema);
  return Response.json(await Promise.all(asked.map((right) => portal().rights.check(user, right))));
});
