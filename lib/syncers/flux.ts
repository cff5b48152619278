import { conditionsOf } from "@/lib/health/health";
import type { Resource } from "@/lib/model/resource";
import type { SyncerStatus } from "@/lib/model/status";
import type { SyncerTool } from "./contract";

type Kustomization = Resource<
  { path?: string; prune?: boolean; suspend?: boolean; targetNamespace?: string; kubeConfig?: object },
  { observedGeneration?: number; lastAppliedRevision?: string; lastAppliedOriginRevision?: string }
>;

function stateOf(kustomization: Kustomization): Pick<SyncerStatus, "state" | "message"> {
  if (kustomization.spec?.suspend) return { state: "suspended" };
  const ready = conditionsOf(kustomization).find(({ type }) => type === "Ready");
  if (!ready) return { state: "unknown" };
  if (ready.status === "False" && ready.reason !== "DependencyNotReady") return { state: "failed", message: ready.message };
  if (ready.status !== "True") return { state: "syncing", message: ready.message };
  return { state: kustomization.status?.observedGeneration === kustomization.metadata.generation ? "synced" : "syncing" };
}

/** From `main@sha1:COMMIT`, or the older `main/COMMIT`. An OCI artifact names its commit apart from its own digest. */
function appliedCommit({ status }: Kustomization): string | undefined {
  return /(?:^|sha1:|\/)([0-9a-f]{40})$/.exec(status?.lastAppliedOriginRevision || status?.lastAppliedRevision || "")?.[1];
}

export const flux: SyncerTool = {
  collection: {
    apiVersion: "kustomize.toolkit.fluxcd.io/v1",
    plural: "kustomizations",
    trim: (object) => ({ ...object, status: { ...object.status, inventory: undefined, history: undefined } }),
  },
  usualNamespace: "flux-system",

  readersIn(object) {
    const kustomization = object as Kustomization;
    const { name, namespace } = kustomization.metadata;
    const { path = ".", prune = false, suspend = false, targetNamespace, kubeConfig } = kustomization.spec ?? {};
    const status = {
      tool: "Flux",
      name,
      ...stateOf(kustomization),
      revision: appliedCommit(kustomization),
      automatic: !suspend,
      prunes: prune,
    } as const;
    return [{ path, recurses: true, namespace: targetNamespace, remote: Boolean(kubeConfig), marks: [`${namespace}/${name}`], status }];
  },

  markOn({ metadata: { labels = {} } }) {
    const name = labels["kustomize.toolkit.fluxcd.io/name"];
    return name && `${labels["kustomize.toolkit.fluxcd.io/namespace"]}/${name}`;
  },
};
