import { text } from "node:stream/consumers";
import type { V1SubjectAccessReview, V1TokenReview } from "@kubernetes/client-node";
import type { Log } from "@/lib/model/runtime";
import { listAll, type WithMetadata } from "./collection";
import type { ApiRequest, Cluster, Collection, Watched } from "./contract";
import type { Send } from "./transport";
import { createWatch } from "./watch";

export function createCluster(name: string, send: Send, log: Log): Cluster {
  const readText = async (call: ApiRequest): Promise<string> => text(await send(call));
  const request = async <Answer>(call: ApiRequest): Promise<Answer> => JSON.parse(await readText(call)) as Answer;
  const open = new Set<object>();

  return {
    name,
    request,
    readText,
    openWatches: () => open.size,
    list: async <Item>(collection: Collection) => (await listAll<Item>(send, collection)).items,

    watch<Item extends WithMetadata>(collection: Collection): Watched<Item> {
      const watch = createWatch<Item>(send, collection, log);
      return {
        ...watch,
        start() {
          open.add(watch);
          watch.start();
        },
        stop() {
          open.delete(watch);
          return watch.stop();
        },
      };
    },

    async reviewAccess(user, { verb, group, resource, subresource, namespace }) {
      // The API server adds this group to everyone who authenticates with it, but does not add it to the user in a review.
      const groups = [...new Set([...user.groups, "system:authenticated"])];
      const spec = { user: user.name, groups, resourceAttributes: { verb, group, resource, subresource, namespace } };
      const { status } = await request<V1SubjectAccessReview>({
        method: "POST",
        path: "/apis/authorization.k8s.io/v1/subjectaccessreviews",
        body: { apiVersion: "authorization.k8s.io/v1", kind: "SubjectAccessReview", spec },
      });
      return status?.allowed === true;
    },

    async reviewToken(token, audience) {
      const { status } = await request<V1TokenReview>({
        method: "POST",
        path: "/apis/authentication.k8s.io/v1/tokenreviews",
        body: { apiVersion: "authentication.k8s.io/v1", kind: "TokenReview", spec: { token, audiences: [audience] } },
      });
      // An authenticator that does not support audiences accepts the token and returns the API server's own audience, so check it here.
      if (!status?.authenticated || !status.user?.username || !status.audiences?.includes(audience)) return undefined;
      return { name: status.user.username, groups: status.user.groups ?? [] };
    },
  };
}
