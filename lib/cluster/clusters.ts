import { KubeConfig } from "@kubernetes/client-node";
import type { Variables } from "@/lib/config/check";
import type { Log } from "@/lib/model/runtime";
import { createCluster } from "./cluster";
import type { Cluster, Clusters } from "./contract";
import { brokenKubeconfig, readKubeconfig } from "./kubeconfig";

export const noClusters: Clusters = { get: () => undefined, openWatches: () => 0 };

/** Reads the kubeconfig once. No cluster is contacted until a request is made. */
export function loadClusters(variables: Variables, log: Log): Clusters {
  const kubeconfig = readKubeconfig(variables) ?? new KubeConfig();
  const { clusters, contexts, users, currentContext } = kubeconfig;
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

  const problem = currentContext && problemWith(currentContext);
  if (problem) throw brokenKubeconfig(`The kubeconfig's current context "${currentContext}" ${problem}.`);

  return {
    get(name = currentContext) {
      if (!opened.has(name) && !problemWith(name)) {
        const config = new KubeConfig();
        config.loadFromOptions({ clusters, contexts, users, currentContext: name });
        opened.set(name, createCluster(config, log));
      }
      return opened.get(name);
    },
    openWatches: () => [...opened.values()].reduce((sum, cluster) => sum + cluster.openWatches(), 0),
  };
}
