import { changeIdOf } from "@/lib/changes/api-schemas";
import { portal } from "@/lib/server/current";
import { snapshotStream } from "@/lib/server/http/event-stream";
import { withUser } from "@/lib/server/http/handler";

export const GET = withUser<{ id: string }>((request, user, params) => {
  const { changes } = portal();
  const id = changeIdOf(params.id);
  return snapshotStream(request, user, {
    subscribe: (wake) => changes.subscribe((changed = id) => changed === id && wake()),
    read: () => changes.get(user, id),
  });
});
