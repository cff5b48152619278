import { isApiError } from "@/lib/cluster/api-error";
import { pathOf } from "@/lib/cluster/collection";
import type { Declarations } from "@/lib/render/contract";
import { diagnose, diagnoseMissing } from "@/lib/health/diagnosis";
import { assess, observedGenerationOf } from "@/lib/health/health";
import { containersOf, noWorkloads, summariseEvents, summarisePods, type Pod, type Workloads } from "@/lib/health/workloads";
import { isPortalError, PortalError } from "@/lib/model/errors";
import type { ResourceAddress } from "@/lib/model/links";
import { refOf } from "@/lib/model/resource";
import type { Log } from "@/lib/model/runtime";
import type { Diagnosis, ResourceDetail } from "@/lib/model/status";
import type { User } from "@/lib/model/user";
import type { StatusStore, Syncing } from "./contract";
import { driftOf, entryKey, type StatusEntry } from "./entry";
import { covers, type Inventory } from "./inventory";
import type { Catalog } from "@/lib/catalog/contract";
import type { Scope } from "./scopes";
import type { TellSyncing } from "./syncer-message";
import type { Syncers } from "./syncers";
import { childName, createWorkloadReader } from "./workloads";

const most = { pods: 100, events: 50, revisions: 50, logLines: 500, logBytes: 1_000_000 };

interface DetailParts {
  catalog: Catalog;
  inventory: Inventory;
  syncers: Syncers;
  tellSyncing: TellSyncing;
  declarations?: Declarations;
  log: Log;
}

function notFound({ kind, name, environment }: ResourceAddress): PortalError {
  return new PortalError("not-found", {
    message: `There is no ${kind} "${name}" that you may see in ${environment}.`,
    remedy: "Check the address, or ask for the right to list it.",
  });
}

function addressInCluster({ scope, object, item }: StatusEntry): ResourceDetail["address"] {
  const service = object && childName(scope, object, "service");
  const port = object?.spec?.port;
  if (!service || typeof port !== "number") return undefined;
  // Only root may listen below 1024.
  const localPort = port < 1024 ? 8000 + port : port;
  return {
    url: `http://${service}.${item.namespace}.svc.cluster.local:${port}`,
    portForward: `kubectl -n ${item.namespace} port-forward service/${service} ${localPort}:${port}`,
  };
}

function diagnosisOf({ scope, object, item }: StatusEntry, workloads: Workloads, { seen, syncer }: Syncing): Diagnosis | undefined {
  if (object) return diagnose(object, assess(object, scope.healthRule), workloads);
  const state = scope.watch?.stateIn(item.namespace);
  if (item.health === "missing" && state !== "absent") return diagnoseMissing(syncer, seen);
  const wanted = state === "absent" ? "install its CRD" : "check the portal's connection to the cluster and its rights there";
  return { cause: item.message ?? "", nextStep: `Ask the platform team to ${wanted}.` };
}

/** The one that is in trouble, else the one that kubectl would choose. */
function containerToRead(pod: Pod): string | undefined {
  const troubled = containersOf(pod).find(({ state }) => state?.waiting?.reason === "CrashLoopBackOff" || state?.terminated?.exitCode);
  return troubled?.name ?? pod.metadata.annotations?.["kubectl.kubernetes.io/default-container"] ?? pod.spec?.containers?.[0]?.name;
}

/** Everything about one resource. */
export function createDetails({
  catalog,
  inventory,
  syncers,
  tellSyncing,
  declarations,
  log,
}: DetailParts): Pick<StatusStore, "detail" | "logs" | "history"> {
  const readWorkloads = createWorkloadReader(log);

  async function visibleScope(user: User, address: ResourceAddress): Promise<Scope> {
    const scope = inventory.scopes.find(address);
    if (scope && covers(scope, address.namespace) && (await catalog.allows(user, "list", address))) return scope;
    throw notFound(address);
  }

  function entryAt(scope: Scope, address: ResourceAddress): StatusEntry {
    const entry = inventory.table.get(entryKey(scope, address.namespace, address.name));
    if (entry) return entry;
    const state = scope.watch?.stateIn(address.namespace);
    if (state !== "loading" && state !== "stale") throw notFound(address);
    const message = `The cluster of ${address.environment} has not answered, so nothing is known of "${address.name}".`;
    throw new PortalError("unavailable", { message, remedy: "Try again in a moment." });
  }

  const workloadsOf = async ({ scope, object }: StatusEntry): Promise<Workloads> => (object ? readWorkloads(scope, object) : noWorkloads);

  /** An action that cannot be checked is not offered, which is no reason to withhold the page. */
  async function offers(user: User, verb: "propose" | "logs", address: ResourceAddress): Promise<boolean> {
    return catalog
      .allows(user, verb, address)
      .catch((error: unknown) => (isPortalError(error, "unavailable") ? false : Promise.reject(error)));
  }

  return {
    async detail(user, address) {
      const scope = await visibleScope(user, address);
      const asked = entryAt(scope, address);
      const [workloads, syncing, propose, readLogs] = await Promise.all([
        workloadsOf(asked),
        tellSyncing(user, address, syncers.find(scope.environment, asked.declared?.root, asked)),
        offers(user, "propose", address),
        offers(user, "logs", address),
      ]);
      // Read again, so that time spent on the pods does not make the health old.
      const entry = entryAt(scope, address);
      const { item, object, declared } = entry;
      const commit = declarations?.state().commit;
      return {
        ...item,
        declared: declared && commit ? { resource: declared.resource, file: declared.file, commit } : undefined,
        generation: object?.metadata.generation,
        observedGeneration: object && observedGenerationOf(object),
        diagnosis: diagnosisOf(entry, workloads, syncing),
        drift: driftOf(declared, object),
        syncer: syncing.syncer,
        pods: summarisePods(workloads).slice(0, most.pods),
        events: summariseEvents(workloads.events).slice(0, most.events),
        address: addressInCluster(entry),
        can: { propose, readLogs },
      };
    },

    async logs(user, address, podName, { previous = false } = {}) {
      const scope = await visibleScope(user, address);
      const entry = entryAt(scope, address);
      if (!(await catalog.allows(user, "logs", address))) {
        throw new PortalError("forbidden", {
          message: `You may not read logs in ${address.namespace}.`,
          remedy: "Ask for the right to get pods/log there.",
        });
      }
      const pod = (await workloadsOf(entry)).pods.find(({ metadata }) => metadata.name === podName);
      if (!pod || !scope.cluster) {
        throw new PortalError("not-found", {
          message: `${address.name} has no pod "${podName}".`,
          remedy: "It may have been replaced: choose a current one.",
        });
      }
      const path = `${pathOf({ apiVersion: "v1", plural: "pods", namespace: address.namespace }, podName)}/log`;
      const query = {
        container: containerToRead(pod),
        previous: `${previous}`,
        tailLines: `${most.logLines}`,
        limitBytes: `${most.logBytes}`,
      };
      return scope.cluster.readText({ path, query }).catch((cause: unknown) => {
        if (!isApiError(cause)) throw cause;
        const remedy = cause.status === 403 ? "Ask the platform team to let the portal get pods/log." : undefined;
        throw new PortalError(cause.status === 400 || cause.status === 404 ? "not-found" : "unavailable", {
          message: `The cluster gives no logs for ${podName}: ${cause.message}`,
          remedy,
          cause,
        });
      });
    },

    // A deleted resource has no entry, but it has a history, and can be brought back from it.
    async history(user, address) {
      const scope = await visibleScope(user, address);
      const declared = inventory.table.get(entryKey(scope, address.namespace, address.name))?.declared;
      const { environment, ...ref } = address;
      return (await declarations?.history(environment, declared ? refOf(declared.resource) : ref, { limit: most.revisions })) ?? [];
    },
  };
}
