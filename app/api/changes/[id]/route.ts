import { changeIdOf } from "@/lib/changes/api-schemas";
import { portal } from "@/lib/server/current";
import { withUser } from "@/lib/server/http/handler";

export const GET = withUser<{ id: string }>(async (_request, user, { id }) =>
  Response.json(await portal().changes.get(user, changeIdOf(id))),
);

export const DELETE = withUser<{ id: string }>(async (_request, user, { id }) =>
  Response.json(await portal().changes.withdraw(user, changeIdOf(id))),
);
