import type { Catalog } from "@/lib/catalog/contract";
import { isApiError } from "@/lib/cluster/api-error";
import { pathOf } from "@/lib/cluster/collection";
import { observedGenerationOf } from "@/lib/health/conditions";
import { diagnose, diagnoseMissing } from "@/lib/health/diagnosis";
import { assess } from "@/lib/health/health";
import { containersOf, summariseEvents, summarisePods, type Workloads } from "@/lib/health/workloads";
import { isPortalError, PortalError } from "@/lib/model/errors";
import type { ResourceAddress } from "@/lib/model/links";
import type { Pod } from "@/lib/model/native";
import { refOf, type Resource } from "@/lib/model/resource";
import type { Log } from "@/lib/model/runtime";
import { mostRevisions, type Diagnosis, type FieldSource, type ResourceDetail } from "@/lib/model/status";
import type { User } from "@/lib/model/user";
import { withTimeout } from "@/lib/model/with-timeout";
import type { Declarations } from "@/lib/render/contract";
import type { StatusStore, Syncing } from "./contract";
import { covers, isStale, stateOf, whyUnwatched, type EnvironmentKind } from "./environment-kinds";
import { fieldSourcesOf } from "./field-sources";
import type { Inventory } from "./inventory";
import { entryKey, type StatusEntry } from "./status-entry";
import type { SyncerIndex } from "./syncer-index";
import type { RedactSyncing } from "./syncer-redaction";
import { childName, type WorkloadReader } from "./workloads";

const limits = { workloads: 10, pods: 100, events: 50, logLines: 500, logBytes: 1_000_000 };
/** A page does not wait longer for what it reads from Git. Its stream sends the rest later. */
const gitTimeoutMs = 500;

interface DetailParts {
  catalog: Catalog;
  inventory: Inventory;
  syncers: SyncerIndex;
  redactSyncing: RedactSyncing;
  declarations?: Declarations;
  workloads: WorkloadReader;
  log: Log;
}

function notFound({ kind, name, environment }: ResourceAddress): PortalError {
  return new PortalError("not-found", {
    message: `There is no ${kind} "${name}" that you may see in ${environment}.`,
    remedy: "Check the address, or ask for the right to list it.",
  });
}

function addressInCluster({ envKind, object, item }: StatusEntry): ResourceDetail["address"] {
  const service = object && childName(envKind, object, "service");
  const port = object?.spec?.port;
  if (!service || typeof port !== "number") return undefined;
  // Only root may listen on a port below 1024.
  const localPort = port < 1024 ? 8000 + port : port;
  return {
    url: `http://${service}.${item.namespace}.svc.cluster.local:${port}`,
    portForward: `kubectl -n ${item.namespace} port-forward service/${service} ${localPort}:${port}`,
    publicUrl: typeof object.status?.url === "string" ? object.status.url : undefined,
  };
}

function diagnosisOf(entry: StatusEntry, workloads: Workloads, { seen, syncer }: Syncing): Diagnosis | undefined {
  const { envKind, object, item, release, assessment } = entry;
  if (item.health === "missing") return diagnoseMissing(syncer, seen);
  const subject = object ?? release?.workloads[0];
  if (subject) return diagnose(subject, assessment, workloads);
  if (release) return item.message ? { cause: item.message, nextStep: "See its Application in Argo CD." } : undefined;
  const state = stateOf(envKind, item.namespace);
  const wanted =
    state === "absent" ? "install its CRD with that version" : "check the portal's connection to the cluster and its rights there";
  return { cause: item.message ?? "", nextStep: `Ask the platform team to ${wanted}.` };
}

/** Chooses a container that is failing, or else the one that kubectl would choose. */
function containerToRead(pod: Pod): string | undefined {
  const failing = containersOf(pod).find(({ state }) => state?.waiting?.reason === "CrashLoopBackOff" || state?.terminated?.exitCode);
  return failing?.name ?? pod.metadata.annotations?.["kubectl.kubernetes.io/default-container"] ?? pod.spec?.containers?.[0]?.name;
}

/** Answers the requests about a single resource: its page, its pods' logs and its history in Git. */
export function createDetails({
  catalog,
  inventory,
  syncers,
  redactSyncing,
  declarations,
  workloads: reader,
  log,
}: DetailParts): Pick<StatusStore, "detail" | "logs" | "history"> {
  async function visibleEnvKind(user: User, address: ResourceAddress): Promise<EnvironmentKind> {
    const mayList = await catalog.allows(user, "list", address);
    const envKind = inventory.envKinds.find(address);
    if (mayList && envKind && covers(envKind, address.namespace)) return envKind;
    throw notFound(address);
  }

  function entryAt(envKind: EnvironmentKind, address: ResourceAddress): StatusEntry {
    const entry = inventory.table.get(entryKey(envKind, address.namespace, address.name));
    if (entry) return entry;
    const state = stateOf(envKind, address.namespace);
    const unknown = (why: string, advice: object = { remedy: "Try again in a moment.", retryAfterSeconds: 2 }): PortalError =>
      new PortalError("unavailable", { message: `${why} So nothing is known of "${address.name}".`, ...advice });
    if (isStale(state)) throw unknown(`The cluster of ${address.environment} has not answered.`);
    if (inventory.isReadingGit()) throw unknown("The portal is still reading the repository.");
    const unwatched = whyUnwatched(envKind, state);
    if (unwatched) throw unknown(unwatched, { remedy: "Ask the platform team." });
    throw new PortalError("not-found", { message: `There is no ${address.kind} "${address.name}" in ${address.environment}.` });
  }

  /** A release may have workloads in other namespaces. They are shown to those who may list its kind there too. */
  async function workloadsOf(user: User, { envKind, object, item, release }: StatusEntry): Promise<Workloads> {
    const all = release?.workloads ?? [];
    const mayList = await Promise.all(all.map(({ metadata: { namespace = "" } }) => isAllowed(user, "list", { ...item, namespace })));
    const isReady = (workload: Resource): number => Number(assess(workload).health === "ready");
    const shown = all.filter((_, index) => mayList[index]).sort((one, other) => isReady(one) - isReady(other));
    return reader.all(envKind, [...(object ? [object] : []), ...shown.slice(0, limits.workloads)]);
  }

  async function sourcesOf({ declared }: StatusEntry): Promise<FieldSource[] | undefined> {
    if (!declared || !declarations) return undefined;
    const reading = fieldSourcesOf(declarations.repository, declared, catalog.kinds()).catch(
      (error: unknown) => void log.warn({ err: error, file: declared.file }, "the files that set a resource's fields could not be read"),
    );
    return withTimeout(gitTimeoutMs, reading, undefined);
  }

  function compareWithHistory(entry: StatusEntry): Promise<boolean | undefined> {
    const comparing = inventory.compareWithHistory(entry).then(
      () => true,
      (error: unknown) => void log.warn({ err: error }, "a resource's history could not be read"),
    );
    return withTimeout(gitTimeoutMs, comparing, false);
  }

  /** If the cluster cannot review an action, the action is not offered, but the page is still shown. */
  async function isAllowed(user: User, verb: "list" | "propose" | "logs", address: ResourceAddress): Promise<boolean> {
    return catalog
      .allows(user, verb, address)
      .catch((error: unknown) => (isPortalError(error, "unavailable") ? false : Promise.reject(error)));
  }

  return {
    async detail(user, address) {
      const envKind = await visibleEnvKind(user, address);
      const asked = entryAt(envKind, address);
      const [workloads, sources, syncing, propose, readLogs, isCompared] = await Promise.all([
        workloadsOf(user, asked),
        sourcesOf(asked),
        redactSyncing(user, address, syncers.find(envKind.environment, asked.declared?.root, asked)),
        isAllowed(user, "propose", address),
        isAllowed(user, "logs", { ...address, namespace: asked.release?.workloads[0]?.metadata.namespace ?? address.namespace }),
        compareWithHistory(asked),
      ]);
      // The entry is read again, because its health may have changed while the pods were being listed.
      const entry = entryAt(envKind, address);
      const { item, object, declared } = entry;
      const commit = declarations?.state().commit;
      return {
        ...item,
        declared: declared && commit ? { resource: declared.resource, file: declared.file, commit, sources } : undefined,
        generation: object?.metadata.generation,
        observedGeneration: object && observedGenerationOf(object),
        diagnosis: diagnosisOf(entry, workloads, syncing),
        drift: entry.drift,
        comparing: inventory.isReadingGit() || !isCompared || declared !== asked.declared,
        syncer: syncing.syncer,
        pods: summarisePods(workloads).slice(0, limits.pods),
        events: summariseEvents(workloads.events).slice(0, limits.events),
        address: addressInCluster(entry),
        can: { propose: propose && !item.partOf, readLogs },
      };
    },

    async logs(user, address, podName, { previous = false } = {}) {
      const envKind = await visibleEnvKind(user, address);
      const entry = entryAt(envKind, address);
      const pod = (await workloadsOf(user, entry)).pods.find(({ metadata }) => metadata.name === podName);
      const { namespace = address.namespace } = pod?.metadata ?? {};
      if (!(await catalog.allows(user, "logs", { ...address, namespace }))) {
        throw new PortalError("forbidden", {
          message: `You may not read logs in ${namespace}.`,
          remedy: "Ask for the right to get pods/log there.",
        });
      }
      if (!pod || !envKind.cluster) {
        throw new PortalError("not-found", {
          message: `${address.name} has no pod "${podName}".`,
          remedy: "It may have been replaced: choose a current one.",
        });
      }
      const path = `${pathOf({ apiVersion: "v1", plural: "pods", namespace }, podName)}/log`;
      const query = {
        container: containerToRead(pod),
        previous: `${previous}`,
        tailLines: `${limits.logLines}`,
        limitBytes: `${limits.logBytes}`,
      };
      return envKind.cluster.readText({ path, query }).catch((cause: unknown) => {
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
    async history(user, address, limit = mostRevisions) {
      const envKind = await visibleEnvKind(user, address);
      const declared = inventory.table.get(entryKey(envKind, address.namespace, address.name))?.declared;
      const { environment, ...ref } = address;
      return (await declarations?.history(environment, declared ? refOf(declared.resource) : ref, { limit })) ?? [];
    },
  };
}
