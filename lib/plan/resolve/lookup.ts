// Finds the resource that a request names, among those that an environment renders.
import type { Environment } from "@/lib/config/platform-config";
import type { Target } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import type { KindSchema } from "@/lib/model/kind-schema";
import { refOf, type Resource, type ResourceRef } from "@/lib/model/resource";
import { defaultNamespace, describeResource, hasIdentity, withEffectiveNamespace } from "@/lib/render/identity";
import { lazyBuild, type ResourceQuery } from "@/lib/render/index/lazy-build";
import { environmentIn, failuresOf, resourcesIn, type RenderedResource, type RenderIndex } from "@/lib/render/index/render-index";
import { wildcardOf } from "@/lib/render/index/roots";
import type { PlanSource } from "../contract";
import { checkNamespace, invalid } from "../limits";

/** Where to look. `kinds` are those that the request's kind may stand for. */
export interface Lookup extends PlanSource {
  index: RenderIndex;
}

export interface Existing {
  rendered: RenderedResource;
  kind: KindSchema;
  /** With the namespace that it has in the cluster. */
  resource: Resource;
}

export function buildMatching({ repository, index }: Lookup, environment: Environment, query: ResourceQuery): Promise<void> {
  return lazyBuild(repository.workspace, index, environmentIn(index, environment.name), query);
}

export async function declarationsOf(lookup: Lookup, environment: Environment, ref: ResourceRef): Promise<RenderedResource[]> {
  await buildMatching(lookup, environment, ref);
  const { roots } = environmentIn(lookup.index, environment.name);
  return resourcesIn(roots.values(), ({ resource }) => hasIdentity(resource, ref, environment, lookup.kinds));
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
  const suspect = failures.find(({ root }) => ref.name.includes(wildcardOf(environment, root) ?? ""));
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
  if (all.length > 1) throw declaredTwice(all);
  return { rendered: all[0]!, kind, resource: withEffectiveNamespace(all[0]!.resource, environment, [kind]) };
}
