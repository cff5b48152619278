import { conditionsOf } from "@/lib/health/health";
import type { JsonObject, Resource } from "@/lib/model/resource";
import type { SyncerStatus } from "@/lib/model/status";
import type { Reader, SyncerTool } from "./contract";

interface Source {
  repoURL?: string;
  path?: string;
  directory?: { recurse?: boolean };
}

type Revisions = {
  revision?: string;
  revisions?: string[];
};

type Application = Resource<
  {
    source?: Source;
    sources?: Source[];
    destination?: { server?: string; name?: string; namespace?: string };
    syncPolicy?: { automated?: { enabled?: boolean; prune?: boolean } };
  },
  {
    sync?: Revisions & { status?: string };
    operationState?: { phase?: string; message?: string; syncResult?: Revisions };
    history?: Revisions[];
    conditions?: JsonObject[];
  }
>;

interface Generator {
  git?: { directories?: { path: string; exclude?: boolean }[] };
  matrix?: { generators?: Generator[] };
  merge?: { generators?: Generator[] };
}

type ApplicationSet = Resource<{ generators?: Generator[]; template?: Pick<Application, "spec"> }>;

const revisionsIn = ({ revision, revisions }: Revisions = {}): Revisions => ({ revision, revisions });

/** An Application lists every resource and past sync, which is most of its size. */
function trim(object: Resource): Resource {
  const { apiVersion, kind, metadata, spec, status = {} } = object as Application;
  const { sync, operationState: { phase, message, syncResult } = {}, history, conditions } = status;
  const kept = {
    sync: { status: sync?.status, ...revisionsIn(sync) },
    operationState: { phase, message, syncResult: revisionsIn(syncResult) },
    history: history?.slice(-1).map(revisionsIn),
    conditions,
  };
  return { apiVersion, kind, metadata: { ...metadata, annotations: undefined }, spec, status: kept } as Resource;
}

function stateOf(application: Application): Pick<SyncerStatus, "state" | "message"> {
  const { sync, operationState: { phase = "", message } = {} } = application.status ?? {};
  if (["Running", "Terminating"].includes(phase)) return { state: "syncing", message };
  const error = conditionsOf(application).find(({ type }) => type.endsWith("Error"));
  if (error) return { state: "failed", message: error.message };
  // The last operation may be about an older commit, so its failure is history once all is in sync.
  if (sync?.status === "Synced") return { state: "synced" };
  if (["Failed", "Error"].includes(phase)) return { state: "failed", message };
  return { state: sync?.status === "OutOfSync" ? "out-of-sync" : "unknown" };
}

/** `sync.revision` is the commit last compared, which is the one applied only if the comparison found no difference. */
function appliedRevision({ status = {} }: Application, sourceIndex: number): string | undefined {
  const { sync, operationState, history } = status;
  const lastSuccess = operationState?.phase === "Succeeded" ? operationState.syncResult : history?.at(-1);
  const applied = sync?.status === "Synced" ? sync : lastSuccess;
  return applied?.revisions?.[sourceIndex] ?? applied?.revision;
}

function applicationReaders(application: Application, webUrl?: string): Reader[] {
  const { name, namespace = "" } = application.metadata;
  const { source, sources, destination = {}, syncPolicy } = application.spec ?? {};
  const automatic = Boolean(syncPolicy?.automated) && syncPolicy?.automated?.enabled !== false;
  return (sources?.length ? sources : [source ?? {}]).map(({ repoURL, path, directory }, index) => ({
    path,
    recurses: directory?.recurse ?? false,
    repositoryUrl: repoURL,
    namespace: destination.namespace,
    remote: destination.name !== "in-cluster" && !destination.server?.startsWith("https://kubernetes.default.svc"),
    marks: [name, `${namespace}_${name}`],
    status: {
      tool: "Argo CD",
      name,
      ...stateOf(application),
      revision: appliedRevision(application, index),
      automatic,
      prunes: automatic && syncPolicy?.automated?.prune === true,
      url: webUrl && `${webUrl}/applications/${encodeURIComponent(namespace)}/${encodeURIComponent(name)}`,
    },
  }));
}

function directoriesOf(generators: Generator[] = []): { path: string; exclude?: boolean }[] {
  return generators.flatMap(({ git, matrix, merge }) => [...(git?.directories ?? []), ...directoriesOf((matrix ?? merge)?.generators)]);
}

/** A new service's folder has no Application yet, but a set that generates one for each folder will see to it. */
function setReaders({ spec, ...set }: ApplicationSet): Reader[] {
  const directories = directoriesOf(spec?.generators);
  return applicationReaders({ ...set, spec: spec?.template?.spec, status: undefined }).flatMap(
    ({ path, repositoryUrl, remote, status }) => {
      if (!path?.includes("{{") || directories.length === 0) return [];
      const globs = (excluded: boolean): string[] =>
        directories
          .filter(({ exclude = false }) => exclude === excluded)
          .map((directory) => path.replace(/\{\{\s*\.?path(\.path)?\s*\}\}/g, () => directory.path).replace(/\{\{.*?\}\}/g, "*"));
      const include = globs(false);
      return {
        generates: { include, exclude: globs(true).filter((glob) => !include.includes(glob)) },
        recurses: false,
        repositoryUrl: repositoryUrl?.includes("{{") ? undefined : repositoryUrl,
        remote,
        marks: [],
        status: { ...status, message: "This ApplicationSet makes an Application for the folder within a few minutes of its first commit." },
      };
    },
  );
}

export function argoCd(webUrl?: string): SyncerTool[] {
  const apiVersion = "argoproj.io/v1alpha1";
  const common: Pick<SyncerTool, "usualNamespace" | "markOn"> = {
    usualNamespace: "argocd",
    markOn: ({ metadata }) =>
      metadata.annotations?.["argocd.argoproj.io/tracking-id"]?.split(":")[0] ?? metadata.labels?.["app.kubernetes.io/instance"],
  };
  return [
    {
      ...common,
      collection: { apiVersion, plural: "applications", trim },
      readersIn: (object) => applicationReaders(object as Application, webUrl),
    },
    { ...common, collection: { apiVersion, plural: "applicationsets" }, readersIn: (object) => setReaders(object as ApplicationSet) },
  ];
}
