// Finds the resource that a request names, among those that an environment renders.
import type { Environment } from "@/lib/config/platform-config";
import type { Target } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import { withoutHash } from "@/lib/model/generated-name";
import { helmValuesKind } from "@/lib/model/helm-values";
import type { KindSchema } from "@/lib/model/kind-schema";
import { refOf, type Resource, type ResourceRef } from "@/lib/model/resource";
import { defaultNamespace, describeResource, hasIdentity, withEffectiveNamespace } from "@/lib/render/identity";
import { lazyBuild, type ResourceQuery } from "@/lib/render/index/lazy-build";
import {
  environmentIn,
  failuresOf,
  resourcesIn,
  withoutOverridden,
  type RenderedResource,
  type RenderIndex,
} from "@/lib/render/index/render-index";
import { matchEnvironment } from "@/lib/render/index/roots";
import type { PlanSource, ResolvedItem } from "../contract";
import { checkNamespace, invalid } from "../limits";

/** Where to look. `kinds` are those that the request's kind may stand for. */
export interface Lookup extends PlanSource {
  index: RenderIndex;
  /** Looks in only one of the environment's clusters, named by the end of its name. */
  cluster?: string;
}

export interface Existing {
  rendered: RenderedResource;
  kind: KindSchema;
  /** With the namespace that it has in the cluster. */
  resource: Resource;
  copies: ResolvedItem["copies"];
}

export function buildMatching({ repository, index }: Lookup, environment: Environment, query: ResourceQuery): Promise<void> {
  return lazyBuild(repository.workspace, index, environmentIn(index, environment.name), query);
}

export async function declarationsOf(lookup: Lookup, environment: Environment, ref: ResourceRef): Promise<RenderedResource[]> {
  await buildMatching(lookup, environment, ref);
  const { roots } = environmentIn(lookup.index, environment.name);
  const isInCluster = (cluster: string): boolean => lookup.cluster === undefined || `/${cluster}`.endsWith(`/${lookup.cluster}`);
  // A generated name is found whichever hash it ends in now.
  const nameIn = ({ generatedNames }: RenderedResource): string =>
    generatedNames?.find((name) => withoutHash(name) === withoutHash(ref.name)) ?? ref.name;
  const isIt = (each: RenderedResource): boolean =>
    [ref.name, nameIn(each)].some((name) =>
      hasIdentity(each.resource, name === ref.name ? ref : { ...ref, name }, environment, lookup.kinds),
    );
  return withoutOverridden(
    resourcesIn(roots.values(), (each) => each.resource.kind === ref.kind && isIt(each) && isInCluster(each.cluster)),
  );
}

export function declaredTwice(all: RenderedResource[]): PortalError {
  const [{ resource, environment }] = all as [RenderedResource];
  const places = all.map(({ file, root }) => (all.every((other) => other.file === file) ? `${file} (through ${root})` : file));
  return new PortalError("refused", {
    message: `${describeResource(refOf(resource))} is declared more than once in ${environment}: ${places.join(" and ")}.`,
    remedy: "Remove all but one.",
  });
}

/** A resource that was not found may be in a directory that does not render. Then that is the cause to report, and not `notFound`. */
export function whyMissing({ index }: Lookup, environment: Environment, ref: ResourceRef, notFound: PortalError): PortalError {
  const failures = failuresOf(index).filter((failure) => failure.environment === environment.name);
  const suspect = failures.find(({ root }) => ref.name.includes(matchEnvironment(environment, root)?.wildcard ?? ""));
  if (!suspect) return notFound;
  const message = `${describeResource(ref)} cannot be found while ${suspect.root} does not render. ${suspect.message}`;
  return new PortalError(index.hasTransientFailure ? "unavailable" : "refused", { message });
}

export async function findExisting(lookup: Lookup, environment: Environment, target: Target): Promise<Existing> {
  const candidates = [];
  for (const kind of lookup.kinds) {
    const namespace = kind.namespaced ? target.namespace || (defaultNamespace(environment) ?? "") : "";
    const ref = { group: kind.group, kind: target.kind, namespace, name: target.name };
    checkNamespace(environment, ref, kind);
    candidates.push({ kind, ref, all: await declarationsOf(lookup, environment, ref) });
  }
  const [found, another] = candidates.filter(({ all }) => all.length > 0);
  if (another) {
    const message = `Both ${found!.ref.group} and ${another.ref.group} have ${describeResource(another.ref)}.`;
    throw invalid(["target", "group"], message, "Give the target's group.", "FieldValueRequired");
  }
  if (!found) {
    const { ref } = candidates[0]!;
    const message = `${environment.name} does not render ${describeResource(ref)}.`;
    const remedy = "Give the name and namespace as they are after any overlay.";
    throw whyMissing(lookup, environment, ref, new PortalError("not-found", { message, remedy }));
  }
  const { kind, all } = found;
  const twice = all.filter((each) => all.some((other) => other !== each && other.cluster === each.cluster));
  if (twice.length > 0) throw declaredTwice(twice);
  const [first, ...copies] = all.map((rendered) => ({
    rendered,
    resource: withEffectiveNamespace(rendered.resource, environment, [kind]),
  }));
  return { ...first!, kind, copies };
}

/** The kinds that a target may be of, going by what the environment renders under its name. */
export async function kindsRendered(lookup: Lookup, environment: Environment, { group, kind, name }: Target): Promise<KindSchema[]> {
  await buildMatching(lookup, environment, { name, kind });
  const isIt = ({ resource }: RenderedResource): boolean =>
    resource.kind === kind &&
    withoutHash(resource.metadata.name) === withoutHash(name) &&
    (kind === helmValuesKind.kind || (group ?? refOf(resource).group) === refOf(resource).group);
  const found = resourcesIn(environmentIn(lookup.index, environment.name).roots.values(), isIt);
  const versions = new Map(found.map(({ resource }) => [refOf(resource).group, resource.apiVersion]));
  return Promise.all(
    (versions.size > 0 ? [...versions.values()] : [group ? `${group}/v1` : "v1"]).map((version) => lookup.schemaOf!(version, kind)),
  );
}
