import { changeQuerySchema } from "@/lib/changes/api-schemas";
import { portal } from "@/lib/server/current";
import { snapshotStream } from "@/lib/server/http/event-stream";
import { parseQuery, withUser } from "@/lib/server/http/handler";

export const GET = withUser((request, user) => {
  const { changes } = portal();
  const filter = parseQuery(request, changeQuerySchema);
  return snapshotStream(request, user, { subscribe: changes.subscribe, read: () => changes.list(user, filter), spacingMs: 500 });
});
