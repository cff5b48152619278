import { text } from "node:stream/consumers";
import type { KubeConfig, V1SubjectAccessReview, V1TokenReview } from "@kubernetes/client-node";
import type { Log } from "@/lib/model/runtime";
import { listAll, type Stored } from "./collection";
import type { ApiRequest, Cluster, Collection, Watched } from "./contract";
import { createTransport } from "./transport";
import { createWatch } from "./watch";

/** The cluster of the configuration's current context. */
export function createCluster(config: KubeConfig, log: Log): Cluster {
  const send = createTransport(config);
  const readText = async (call: ApiRequest): Promise<string> => text(await send(call));
  const request = async <Answer>(call: ApiRequest): Promise<Answer> => JSON.parse(await readText(call)) as Answer;
  const open = new Set<object>();

  return {
    name: config.getCurrentContext(),
    request,
    readText,
    openWatches: () => open.size,
    list: async <Item>(collection: Collection) => (await listAll<Item>(send, collection)).items,

    watch<Item extends Stored>(collection: Collection): Watched<Item> {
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
      // The API server puts everyone who signs in to it in this group, but adds nothing to a review.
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
      // An authenticator that knows nothing of audiences accepts the token and names the API server's own.
      if (!status?.authenticated || !status.user?.username || !status.audiences?.includes(audience)) return undefined;
      return { name: status.user.username, groups: status.user.groups ?? [] };
    },
  };
}
