// Turns an entry of `kinds` in slipway.yaml into the kind on offer.
import { builtInCrd } from "@/lib/config/built-in-crd";
import { builtInKind } from "@/lib/config/built-in-kinds";
import { groupOfEntry, isEntryFor, kindOfEntry, nameOfEntry } from "@/lib/config/kind-entries";
import { hintsFor } from "@/lib/config/kind-hints";
import type { KindHints } from "@/lib/config/platform-config";
import { isClusterScoped } from "@/lib/model/cluster-scoped";
import { microserviceCrdName, type Crd } from "@/lib/model/crd";
import { helmValuesApiVersion, helmValuesKind, isHelmValues } from "@/lib/model/helm-values";
import { hasSchema, kindSchemaOfCrd, kindWithoutSchema } from "@/lib/model/kind-schema";
import { versionOf, type Resource } from "@/lib/model/resource";
import type { Notice, OfferedKind } from "./contract";
import { foundInCrd, inVersions, type FoundKind } from "./found-kind";

/** A source that has not answered yet says "loading", so that a kind is not taken to have no schema meanwhile. */
export interface KindSources {
  git: Crd[];
  clusters(entry: KindHints): (FoundKind | "loading" | undefined)[];
  saved(entry: KindHints): FoundKind | "loading" | undefined;
  /** The resources of the entry's kind in Git. */
  declared(entry: KindHints): Resource[] | "loading";
}

type Sourced = FoundKind & Pick<OfferedKind, "source">;

const isDescribed = (found: FoundKind | "loading" | undefined): found is FoundKind => typeof found === "object" && hasSchema(found);

function amongCrds(crds: Crd[], entry: KindHints): FoundKind | undefined {
  const crd = crds.find((each) => each.metadata.name === entry.crd || isEntryFor(entry, kindSchemaOfCrd(each)));
  return crd && foundInCrd(crd);
}

const shipped = new WeakMap<KindHints, FoundKind | undefined>();

function shippedKind(entry: KindHints): FoundKind | undefined {
  if (shipped.has(entry)) return shipped.get(entry);
  const native = builtInKind({ group: groupOfEntry(entry), kind: kindOfEntry(entry) ?? "", version: entry.version }, { help: true });
  shipped.set(entry, native?.plural ? inVersions(native, [native.version]) : amongCrds([builtInCrd()], entry));
  return shipped.get(entry);
}

/** With no schema and no cluster, the resources in Git tell the kind's versions, the commonest first, and its scope. */
function asDeclared(entry: KindHints, resources: Resource[]): FoundKind {
  const counts = new Map<string, number>(entry.version ? [[entry.version, Infinity]] : []);
  for (const { apiVersion } of resources) counts.set(versionOf(apiVersion), (counts.get(versionOf(apiVersion)) ?? 0) + 1);
  const versions = [...counts].sort(([, one], [, other]) => other - one).map(([name]) => name);
  const names = { group: groupOfEntry(entry), kind: kindOfEntry(entry)! };
  const namespaced = !isClusterScoped(names) && (resources.length === 0 || resources.some(({ metadata }) => metadata.namespace));
  return inVersions(kindWithoutSchema(names, namespaced), versions);
}

const ofHelmValues = inVersions(kindWithoutSchema(helmValuesKind), [versionOf(helmValuesApiVersion)]);

function findKind(entry: KindHints, sources: KindSources): Sourced | "loading" | undefined {
  if (isEntryFor(entry, ofHelmValues)) return { ...ofHelmValues, source: "none" };
  const inGit = amongCrds(sources.git, entry);
  if (inGit) return { ...inGit, source: "git" };
  const [inClusters, saved] = [sources.clusters(entry), sources.saved(entry)];
  const inCluster = inClusters.find(isDescribed);
  if (inCluster) return { ...inCluster, source: "cluster" };
  if (isDescribed(saved)) return { ...saved, source: "saved" };
  const builtIn = shippedKind(entry);
  if (builtIn) return { ...builtIn, source: "built-in" };
  if ([...inClusters, saved].includes("loading")) return "loading";
  const served = inClusters.find((found) => typeof found === "object");
  if (served) return { ...served, source: "none" };
  // Every core kind has a schema, so one that has none is a slip.
  if (entry.crd || !groupOfEntry(entry)) return undefined;
  const declared = sources.declared(entry);
  return declared === "loading" ? declared : { ...asDeclared(entry, declared), source: "none" };
}

function unknownKind({ crd, kind }: KindHints): Notice {
  return crd
    ? {
        message: `The CRD ${crd} is neither in Git nor in a cluster.`,
        remedy: "Correct its name under kinds in slipway.yaml, or add it to a crds folder.",
      }
    : { message: `${kind} is not a core kind.`, remedy: "Add its API group under kinds in slipway.yaml, as in Deployment.apps." };
}

function unknownVersion(entry: KindHints, { versions, source }: Sourced): Notice {
  const name = nameOfEntry(entry);
  if (source === "none")
    return {
      message: `No schema, cluster or manifest knows ${name}.`,
      remedy: "Correct its name under kinds in slipway.yaml, or give its version there.",
    };
  const remedy = versions.length
    ? `In slipway.yaml, choose one of: ${versions.map((each) => each.name).join(", ")}.`
    : "Mark one as served in the CRD.";
  return { message: `${name} does not serve ${entry.version ?? "any version"}.`, remedy };
}

/** The kind that the entry offers, or a notice that says why it cannot be offered. Undefined while that is not known yet. */
export function offerKind(entry: KindHints, sources: KindSources): OfferedKind | Notice | undefined {
  const found = findKind(entry, sources);
  if (found === "loading") return undefined;
  if (!found) return unknownKind(entry);
  const { versions } = found;
  const version = entry.version
    ? versions.find(({ name }) => name === entry.version)
    : (versions.find(({ storage }) => storage) ?? versions[0]);
  if (!version) return unknownVersion(entry, found);
  const title =
    entry.title ?? (found.crd?.metadata.name === microserviceCrdName ? "Service" : isHelmValues(found) ? "Helm release" : found.kind);
  return { ...found, title, version, hints: hintsFor([entry], found) };
}
