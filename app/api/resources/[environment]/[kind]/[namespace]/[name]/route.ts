import { addressOf, type ResourceParams } from "@/lib/model/links";
import { portal } from "@/lib/server/current";
import { withUser } from "@/lib/server/http/handler";

export const GET = withUser<ResourceParams>(async (_request, user, params) =>
  Response.json(await portal().status.detail(user, addressOf(params))),
);
