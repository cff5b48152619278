import { changeQuerySchema } from "@/lib/changes/api-schemas";
import { portal } from "@/lib/server/current";
import { snapshotStream } from "@/lib/server/http/event-stream";
import { withUser } from "@/lib/server/http/handler";
import { parseQuery } from "@/lib/server/http/parse";

export const GET = withUser((request, user) => {
  const { changes } = portal();
  const filter = parseQuery(request, changeQuerySchema);
  return snapshotStream(request, user, { subscribe: changes.subscribe, read: () => changes.list(user, filter), spacingMs: 500 });
});
