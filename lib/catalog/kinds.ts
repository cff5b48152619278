import { builtInCrd } from "@/lib/config/built-in-crd";
import type { KindHints } from "@/lib/config/platform-config";
import { microserviceCrdName, preferredVersion, type Crd } from "@/lib/model/crd";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import type { Notice, OfferedKind } from "./contract";

export interface CrdSources {
  git: Crd[];
  cluster(name: string): Crd | undefined;
}

function findCrd(name: string, sources: CrdSources): Pick<OfferedKind, "crd" | "source"> | undefined {
  const inGit = sources.git.find(({ metadata }) => metadata.name === name);
  if (inGit) return { crd: inGit, source: "git" };
  const inCluster = sources.cluster(name);
  if (inCluster) return { crd: inCluster, source: "cluster" };
  if (name !== microserviceCrdName) return undefined;
  return { crd: builtInCrd(), source: "built-in" };
}

/** The kind that an item of `kinds` in `slipway.yaml` offers, or a notice that says why it cannot be offered. */
export function offerKind(hints: KindHints, sources: CrdSources): OfferedKind | Notice {
  const found = findCrd(hints.crd, sources);
  if (!found) {
    return {
      message: `The CRD ${hints.crd} is neither in Git nor in a cluster.`,
      remedy: "Correct its name under kinds in slipway.yaml, or add it to a crds folder.",
    };
  }
  const { apiVersion, kind, spec } = found.crd;
  const served = spec.versions.filter((version) => version.served);
  const version = hints.version ? served.find(({ name }) => name === hints.version) : preferredVersion(found.crd);
  if (!version) {
    const remedy = served.length
      ? `In slipway.yaml, choose one of: ${served.map(({ name }) => name).join(", ")}.`
      : "Mark one as served in the CRD.";
    return { message: `${hints.crd} does not serve ${hints.version ?? "any version"}.`, remedy };
  }
  return {
    // The cluster's own metadata and status are left out, so that a write to them does not count as a new schema.
    ...kindSchemaOfCrd({ apiVersion, kind, metadata: { name: hints.crd }, spec }),
    title: hints.title ?? (hints.crd === microserviceCrdName ? "Service" : spec.names.kind),
    version,
    hints,
    source: found.source,
  };
}
