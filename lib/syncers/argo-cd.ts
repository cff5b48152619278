import { syncStateOf } from "@/lib/health/argo-cd";
import { valueAt, type JsonObject, type Resource } from "@/lib/model/resource";
import { annotationsRead, applicationSources } from "./argo-cd/application";
import { generatedGlobs } from "./argo-cd/future-folders";
import type { LiveSource, SyncerKind } from "./contract";

type Revisions = {
  revision?: string;
  revisions?: string[];
};

type Application = Resource<
  { syncPolicy?: { automated?: { enabled?: boolean; prune?: boolean } } },
  {
    sync?: Revisions & { status?: string; comparedTo?: JsonObject };
    health?: JsonObject;
    operationState?: { phase?: string; message?: string; syncResult?: Revisions };
    history?: Revisions[];
    conditions?: JsonObject[];
  }
>;

const revisionsIn = ({ revision, revisions }: Revisions = {}): Revisions => ({ revision, revisions });

/** Drops the Application's list of resources and its past syncs, which are most of its size. */
function trim(object: Resource): Resource {
  const { apiVersion, kind, metadata, spec, status = {} } = object as Application;
  const { sync, operationState: { phase, message, syncResult } = {}, history, conditions, health } = status;
  const kept = {
    health,
    sync: { status: sync?.status, comparedTo: sync?.comparedTo, ...revisionsIn(sync) },
    operationState: { phase, message, syncResult: revisionsIn(syncResult) },
    history: history?.slice(-1).map(revisionsIn),
    conditions,
  };
  return { apiVersion, kind, metadata: { ...metadata, annotations: annotationsRead(object) }, spec, status: kept } as Resource;
}

/** `sync.revision` is the commit that was last compared. It is also the applied one only if the comparison found no difference. */
function appliedRevision({ status = {} }: Application, sourceIndex: number): string | undefined {
  const { sync, operationState, history } = status;
  const lastSuccess = operationState?.phase === "Succeeded" ? operationState.syncResult : history?.at(-1);
  const applied = sync?.status === "Synced" ? sync : lastSuccess;
  return applied?.revisions?.[sourceIndex] ?? applied?.revision;
}

function liveApplicationSources(application: Application, webUrl?: string): LiveSource[] {
  const { name, namespace = "" } = application.metadata;
  const automated = application.spec?.syncPolicy?.automated;
  const automatic = Boolean(automated) && automated?.enabled !== false;
  return applicationSources(application).map((source, index) => ({
    ...source,
    trackingIds: [name, `${namespace}_${name}`],
    status: {
      tool: "Argo CD",
      name,
      ...syncStateOf(application),
      revision: appliedRevision(application, index),
      automatic,
      prunes: automatic && automated?.prune === true,
      url: webUrl && `${webUrl}/applications/${encodeURIComponent(namespace)}/${encodeURIComponent(name)}`,
    },
  }));
}

/** A new service's folder has no Application yet, but an ApplicationSet that generates one for each folder will create it. */
function liveApplicationSetSources(set: Resource): LiveSource[] {
  const application = { ...set, spec: valueAt(set.spec, ["template", "spec"]), status: undefined } as Application;
  return liveApplicationSources(application).flatMap((template) => {
    const { path, repositoryUrl, remote, status } = template;
    const generates = generatedGlobs(set, path ?? "");
    if (!path?.includes("{{") || generates.include.length === 0) return [];
    return {
      generates,
      recurses: false,
      repositoryUrl: repositoryUrl?.includes("{{") ? undefined : repositoryUrl,
      remote,
      trackingIds: [],
      status: { ...status, message: "This ApplicationSet makes an Application for the folder within a few minutes of its first commit." },
    };
  });
}

export function argoCdTrackingIdOf({ metadata }: Resource): string | undefined {
  return metadata.annotations?.["argocd.argoproj.io/tracking-id"]?.split(":")[0] ?? metadata.labels?.["app.kubernetes.io/instance"];
}

export function argoCd(webUrl?: string): SyncerKind[] {
  const apiVersion = "argoproj.io/v1alpha1";
  const common: Pick<SyncerKind, "usualNamespace" | "trackingIdOf"> = {
    usualNamespace: "argocd",
    trackingIdOf: argoCdTrackingIdOf,
  };
  return [
    {
      ...common,
      collection: { apiVersion, plural: "applications", trim },
      sourcesOf: (object) => liveApplicationSources(object as Application, webUrl),
    },
    { ...common, collection: { apiVersion, plural: "applicationsets" }, sourcesOf: liveApplicationSetSources },
  ];
}
