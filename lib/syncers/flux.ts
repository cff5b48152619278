import { conditionsOf } from "@/lib/health/conditions";
import { isFluxFailure } from "@/lib/health/conventions";
import type { Resource } from "@/lib/model/resource";
import type { SyncerStatus } from "@/lib/model/status";
import type { SyncerKind } from "./contract";
import { kustomizationSource, sourceRefOf } from "./flux/kustomization";

type Kustomization = Resource<
  { prune?: boolean; suspend?: boolean },
  { observedGeneration?: number; lastAppliedRevision?: string; lastAppliedOriginRevision?: string }
>;

function stateOf(kustomization: Kustomization): Pick<SyncerStatus, "state" | "message"> {
  if (kustomization.spec?.suspend) return { state: "suspended" };
  const ready = conditionsOf(kustomization).find(({ type }) => type === "Ready");
  if (!ready) return { state: "unknown" };
  if (isFluxFailure(ready)) return { state: "failed", message: ready.message };
  if (ready.status !== "True") return { state: "syncing", message: ready.message };
  return { state: kustomization.status?.observedGeneration === kustomization.metadata.generation ? "synced" : "syncing" };
}

/** Reads `main@sha1:COMMIT` and the older `main/COMMIT`. For an OCI artifact, the commit is in the origin revision. */
function appliedCommit({ status }: Kustomization): string | undefined {
  return /(?:^|sha1:|\/)([0-9a-f]{40})$/.exec(status?.lastAppliedOriginRevision || status?.lastAppliedRevision || "")?.[1];
}

export const flux: SyncerKind = {
  collection: {
    apiVersion: "kustomize.toolkit.fluxcd.io/v1",
    plural: "kustomizations",
    trim: (object) => ({ ...object, status: { ...object.status, inventory: undefined, history: undefined } }),
  },
  usualNamespace: "flux-system",

  sourcesOf(object) {
    const kustomization = object as Kustomization;
    const { name, namespace } = kustomization.metadata;
    const { prune = false, suspend = false } = kustomization.spec ?? {};
    const status = {
      tool: "Flux",
      name,
      ...stateOf(kustomization),
      revision: appliedCommit(kustomization),
      automatic: !suspend,
      prunes: prune,
    } as const;
    const source = sourceRefOf(object);
    const gitRepository = source.kind === "GitRepository" ? `${source.namespace}/${source.name}` : undefined;
    return [{ ...kustomizationSource(object), gitRepository, trackingIds: [`${namespace}/${name}`], status }];
  },

  trackingIdOf({ metadata: { labels = {} } }) {
    const name = labels["kustomize.toolkit.fluxcd.io/name"];
    return name && `${labels["kustomize.toolkit.fluxcd.io/namespace"]}/${name}`;
  },
};

/** They apply nothing, and are watched because they say which repository each Kustomization reads. */
export const gitRepositories: SyncerKind = {
  collection: {
    apiVersion: "source.toolkit.fluxcd.io/v1",
    plural: "gitrepositories",
    trim: (object) => ({ ...object, status: undefined }),
  },
  usualNamespace: flux.usualNamespace,
  sourcesOf: () => [],
  trackingIdOf: () => undefined,
};
