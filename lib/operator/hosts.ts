// A host belongs to whoever has a route for it first. The operator never takes one over, whatever the services' ages or names.
import { settingsIn } from "@/lib/config/operator-settings";
import { hostProblem } from "@/lib/model/microservice";
import { valueAt, type Condition, type Metadata } from "@/lib/model/resource";
import type { Child, ChildKind, Microservice } from "@/lib/workload/kinds";
import { isOwned } from "./child";
import type { HostRegister, ReconcileContext } from "./contract";
import { failed, progressing, type ServiceState } from "./status";

const keyFor = ({ namespace, name }: Metadata): string => `${namespace}/${name}`;

/** The routes in the cluster decide. The claims cover the time until a watch shows a new route, when two passes could both find none. */
export function createHostRegister(routesFor: (host: string) => Child[]): HostRegister {
  const holders = new Map<string, string>();
  const hostsByHolder = new Map<string, string>();

  function release(service: Metadata): void {
    const [key, host] = [keyFor(service), hostsByHolder.get(keyFor(service))];
    if (host && holders.get(host) === key) holders.delete(host);
    hostsByHolder.delete(key);
  }

  return {
    release,
    claim(host, service) {
      const [key, routes] = [keyFor(service.metadata), routesFor(host)];
      const isFree = routes.length === 0 && (holders.get(host) ?? key) === key;
      const isGranted = isFree || routes.some((route) => isOwned(route, service));
      release(service.metadata);
      if (!isGranted) return false;
      holders.set(host, key);
      hostsByHolder.set(key, host);
      return true;
    },
  };
}

/** Why the service cannot have the route that its host needs. Without a problem, the host is the service's from now on. */
export function claimHost(context: ReconcileContext, service: Microservice, route: Child | undefined): ServiceState | undefined {
  const { host } = service.spec!;
  if (!host || !route) {
    context.hosts.release(service.metadata);
    const problem = host && hostProblem(host, settingsIn(context.settings(), service.metadata.namespace!).hosts.domains);
    return problem ? failed("HostNotAllowed", `The host ${host} is not allowed. ${problem}`) : undefined;
  }
  const state = context.watchState(route.kind as ChildKind);
  if (state === "absent" || state === "forbidden") {
    const cause = state === "absent" ? `The cluster does not serve ${route.apiVersion}` : `The operator may not list ${route.kind} objects`;
    return failed(`${route.kind}Refused`, `${cause}, so ${host} cannot be routed. Ask the platform team.`);
  }
  // The holder is not named, since it may be in a namespace that this service's owner cannot see.
  return context.hosts.claim(host, service)
    ? undefined
    : failed("HostTaken", `Something else already serves ${host}. Choose another host.`);
}

/** A Gateway says whether it takes a route, and one that does not exist says nothing. An Ingress has no such condition. */
export function routeProblem(route: Child | undefined): ServiceState | undefined {
  if (route?.kind !== "HTTPRoute") return undefined;
  const { generation } = route.metadata;
  const parents = (valueAt(route, ["status", "parents"]) ?? []) as { conditions?: Condition[] }[];
  const answers = parents
    .flatMap(({ conditions = [] }) => conditions)
    .filter(({ type, observedGeneration = generation }) => type === "Accepted" && observedGeneration === generation);
  const rejection = answers.find(({ status }) => status === "False");
  if (rejection) return failed("RouteNotAccepted", `The Gateway does not accept the route: ${rejection.message || rejection.reason}`);
  return answers.some(({ status }) => status === "True")
    ? undefined
    : progressing("WaitingForGateway", "No Gateway has accepted its route yet. Ask the platform team if this lasts.");
}
