import { resourceFilterSchema } from "@/lib/status/api-schemas";
import { portal } from "@/lib/server/current";
import { eventStream } from "@/lib/server/http/event-stream";
import { withUser } from "@/lib/server/http/handler";
import { parseQuery } from "@/lib/server/http/parse";

export const GET = withUser((request, user) => {
  const feed = portal().status.feed(user, parseQuery(request, resourceFilterSchema));
  return eventStream(request, user, { ...feed, spacingMs: 20 });
});
