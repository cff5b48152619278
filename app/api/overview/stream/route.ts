import { overviewQuerySchema } from "@/lib/status/api-schemas";
import { portal } from "@/lib/server/current";
import { snapshotStream } from "@/lib/server/http/event-stream";
import { withUser } from "@/lib/server/http/handler";
import { parseQuery } from "@/lib/server/http/parse";

export const GET = withUser((request, user) => {
  const { page, ...filter } = parseQuery(request, overviewQuerySchema);
  const { status } = portal();
  return snapshotStream(request, user, { subscribe: status.subscribeToOverview, read: () => status.overview(user, filter, page) });
});
