import { catalogRevision } from "@/lib/server/pages/offered-kinds";
import { portal } from "@/lib/server/current";
import { snapshotStream } from "@/lib/server/http/event-stream";
import { withUser } from "@/lib/server/http/handler";

export const GET = withUser((request, user) =>
  snapshotStream(request, user, { subscribe: portal().catalog.subscribe, read: async () => catalogRevision() }),
);
