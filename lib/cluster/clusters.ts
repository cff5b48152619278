import { KubeConfig } from "@kubernetes/client-node";
import type { Variables } from "@/lib/config/check";
import type { Log } from "@/lib/model/runtime";
import { proxyFor } from "@/lib/network/proxy";
import { createCluster } from "./cluster";
import type { Cluster, Clusters } from "./contract";
import { splitCredentials } from "./credentials";
import { brokenKubeconfig, readKubeconfig } from "./kubeconfig";
import { createTransport } from "./transport";

export const noClusters: Clusters = { get: () => undefined, openWatches: () => 0 };

/** The pod's own API server is reached directly, since no proxy outside the cluster can reach its address. */
function proxyOfServer(server: URL, variables: Variables): string | undefined {
  const host = server.hostname.replace(/^\[|\]$/g, "");
  const isOwn = host === variables.KUBERNETES_SERVICE_HOST || /^kubernetes\.default(\.svc(\..+)?)?$/.test(host);
  return isOwn ? undefined : proxyFor(server, variables)?.href;
}

/** Reads the kubeconfig once. No cluster is contacted until a request is made. */
export function loadClusters(variables: Variables, log: Log): Clusters {
  const kubeconfig = readKubeconfig(variables) ?? new KubeConfig();
  const { currentContext } = kubeconfig;
  const opened = new Map<string, Cluster>();

  function problemWith(name: string): string | undefined {
    const context = kubeconfig.getContextObject(name);
    if (!context) return "is not defined";
    const cluster = kubeconfig.getCluster(context.cluster);
    if (!cluster) return `names the cluster "${context.cluster}", which is not defined`;
    if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server)) return "has a server that is not an https URL";
    if (context.user && !kubeconfig.getUser(context.user)) return `names the user "${context.user}", who is not defined`;
    return undefined;
  }

  function open(name: string): Cluster {
    const context = kubeconfig.getContextObject(name)!;
    const cluster = kubeconfig.getCluster(context.cluster)!;
    const { fixed, source } = splitCredentials(kubeconfig.getUser(context.user) ?? { name: "" }, cluster);
    const config = new KubeConfig();
    config.loadFromOptions({
      clusters: [{ ...cluster, proxyUrl: cluster.proxyUrl ?? proxyOfServer(new URL(cluster.server), variables) }],
      users: [fixed],
      contexts: [{ ...context, user: fixed.name }],
      currentContext: name,
    });
    return createCluster(name, createTransport(config, source), log);
  }

  const problem = currentContext && problemWith(currentContext);
  if (problem) throw brokenKubeconfig(`The kubeconfig's current context "${currentContext}" ${problem}.`);

  return {
    get(name = currentContext) {
      if (!opened.has(name) && !problemWith(name)) opened.set(name, open(name));
      return opened.get(name);
    },
    openWatches: () => [...opened.values()].reduce((sum, cluster) => sum + cluster.openWatches(), 0),
  };
}
