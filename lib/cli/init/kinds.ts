// Which of the kinds that a repository uses are for service owners.
import { builtInCrd } from "@/lib/config/built-in-crd";
import { stringText } from "@/lib/manifests/write";
import { microserviceCrdName } from "@/lib/model/crd";
import { groupedBy } from "@/lib/model/grouped-by";
import { helmValuesKind, isHelmValues } from "@/lib/model/helm-values";
import { refOf, type Resource } from "@/lib/model/resource";
import { controlsSyncing } from "@/lib/syncers/kinds";
import { textAt } from "@/lib/syncers/spec";

const mostComments = 10;

/** What teams release their services as. */
const serviceKinds = [
  "Deployment.apps",
  "StatefulSet.apps",
  "CronJob.batch",
  "Rollout.argoproj.io",
  "Service.serving.knative.dev",
  "HelmRelease.helm.toolkit.fluxcd.io",
  helmValuesKind.kind,
];

export interface DraftKinds {
  /** As `slipway.yaml` has them, such as `kind: Deployment.apps`. */
  offered: string[];
  others: string[];
  isOffered(resource: Resource): boolean;
  /** Whether a document defines one of the offered kinds. */
  defines(resource: Resource): boolean;
  /** The repository has kinds of its own for services, so directories that hold none of them are the platform's. */
  hasContract: boolean;
}

function nameOf(resource: Resource): string {
  const { group, kind } = refOf(resource);
  return group && !isHelmValues({ group, kind }) ? `${kind}.${group}` : kind;
}

/** The kinds that a CRD or a Crossplane XRD defines. */
function namesDefinedBy({ kind, spec }: Resource): string[] {
  if (!["CustomResourceDefinition", "CompositeResourceDefinition"].includes(kind)) return [];
  return ["names", "claimNames"].flatMap((key) => textAt(spec, key, "kind") ?? []).map((name) => `${name}.${textAt(spec, "group")}`);
}

/** `all` are the checkout's documents, and `deployed` those that are in some environment. */
export function draftKinds(all: Resource[], deployed: Resource[]): DraftKinds {
  const definitions = new Map(
    [builtInCrd() as unknown as Resource, ...all].flatMap((each) => namesDefinedBy(each).map((name) => [name, each] as const)),
  );
  const isListable = (resource: Resource): boolean =>
    resource.kind !== "Secret" && !controlsSyncing(refOf(resource)) && !/\bconfig\.k8s\.io\/|^builtin$/.test(resource.apiVersion);
  const used = [...groupedBy(deployed.filter(isListable), nameOf)]
    .sort(([, one], [, other]) => other.length - one.length)
    .map(([name]) => name);
  const defined = used.filter((name) => definitions.has(name) && !/\.(argoproj|fluxcd)\.io$/.test(name));
  const claims = defined.filter((name) => definitions.get(name)!.kind === "CompositeResourceDefinition");
  const services = used.filter((name) => serviceKinds.includes(name));
  const contract = defined.some((name) => definitions.get(name)!.metadata.name === microserviceCrdName)
    ? defined.filter((name) => name.endsWith(`.${builtInCrd().spec.group}`))
    : [];
  // A repository also holds the CRDs of everything that the platform installs, and those should not be offered to service owners.
  const offered = contract.length > 0 ? [...contract, ...claims] : services.length > 0 ? [...services, ...claims] : defined;
  const entryOf = (name: string): string => {
    const definition = definitions.get(name);
    return definition?.kind === "CustomResourceDefinition" ? `crd: ${stringText(definition.metadata.name)}` : `kind: ${stringText(name)}`;
  };
  return {
    offered: offered.map(entryOf),
    others: [...new Set([...services, ...defined, ...used])]
      .filter((name) => !offered.includes(name))
      .slice(0, mostComments)
      .map(entryOf),
    isOffered: (resource) => offered.includes(nameOf(resource)),
    defines: (resource) =>
      resource.metadata.name === microserviceCrdName || namesDefinedBy(resource).some((name) => offered.includes(name)),
    hasContract: contract.length > 0 || (services.length === 0 && defined.length > 0),
  };
}
