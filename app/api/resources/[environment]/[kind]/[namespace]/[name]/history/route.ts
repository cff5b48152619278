import { addressOf, type ResourceParams } from "@/lib/model/links";
import { portal } from "@/lib/server/current";
import { withUser } from "@/lib/server/http/handler";

export const GET = withUser<ResourceParams>(async (_request, user, params) => {
  const { status, changes } = portal();
  const address = addressOf(params);
  return Response.json({ items: await changes.describeRevisions(user, address, await status.history(user, address)) });
});
