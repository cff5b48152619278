import { addressOf, type ResourceParams } from "@/lib/model/links";
import { portal } from "@/lib/server/current";
import { snapshotStream } from "@/lib/server/http/event-stream";
import { withUser } from "@/lib/server/http/handler";

export const GET = withUser<ResourceParams>((request, user, params) => {
  const { status } = portal();
  const address = addressOf(params);
  return snapshotStream(request, user, {
    subscribe: (wake) => status.subscribeToDetail(address, wake),
    read: () => status.detail(user, address),
  });
});
