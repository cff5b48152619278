import { resourceFilterSchema } from "@/lib/status/api-schemas";
import { portal } from "@/lib/server/current";
import { eventStream } from "@/lib/server/http/event-stream";
import { parseQuery, withUser } from "@/lib/server/http/handler";

export const GET = withUser((request, user) => {
  const feed = portal().status.feed(user, parseQuery(request, resourceFilterSchema));
  return eventStream(request, user, { ...feed, spacingMs: 20 });
});
