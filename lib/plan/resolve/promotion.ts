import { isEntryFor } from "@/lib/config/kind-entries";
import { environmentNamed, type Environment, type PlatformConfig } from "@/lib/config/platform-config";
import type { Target } from "@/lib/model/change-request";
import { microserviceCrdName } from "@/lib/model/crd";
import { PortalError } from "@/lib/model/errors";
import { promotedImagePaths } from "@/lib/model/helm-images";
import { helmValuesPathOf } from "@/lib/model/helm-values";
import { pathsOfHint } from "@/lib/model/hint-paths";
import { leavesOf } from "@/lib/model/json-walk";
import type { KindSchema } from "@/lib/model/kind-schema";
import { refOf, type Json, type Path, type Resource } from "@/lib/model/resource";
import { describeResource, withEffectiveNamespace } from "@/lib/render/identity";
import { closest, counterpartsOf } from "@/lib/render/index/counterparts";
import type { ResourceQuery } from "@/lib/render/index/lazy-build";
import { environmentIn, type RenderedResource } from "@/lib/render/index/render-index";
import type { CopiedFields } from "../contract";
import { invalid } from "../limits";
import { isContainerImage } from "../setters/configurations";
import { contentPathsOf, copyFields } from "./copy-fields";
import { buildMatching, findExisting, whyMissing, type Existing, type Lookup } from "./lookup";

/** Two resources are counterparts only if each is the other's best match, so the candidates' own matches must be built too. */
async function findCounterparts(
  lookup: Lookup,
  source: RenderedResource,
  origin: Environment,
  destination: Environment,
): Promise<RenderedResource[]> {
  const [from, to] = [environmentIn(lookup.index, origin.name), environmentIn(lookup.index, destination.name)];
  const related = ({ resource, wildcard, file }: RenderedResource): ResourceQuery => ({
    name: resource.metadata.name,
    kind: resource.kind,
    wildcard,
    file: wildcard ? undefined : file,
  });
  await buildMatching(lookup, destination, related(source));
  for (const candidate of closest(source, from, to)) await buildMatching(lookup, origin, related(candidate));
  return counterpartsOf(source, from, to);
}

/** By default a workload or a Helm release takes its images along, and any other kind all that it says. */
export function promotedPaths({ kinds }: PlatformConfig, kind: KindSchema, source: Resource, destination: Resource): Path[] {
  const name = `${kind.plural}.${kind.group}`;
  const hints = kinds.find((entry) => isEntryFor(entry, kind))?.promote ?? (name === microserviceCrdName ? ["spec.image"] : undefined);
  if (hints) return hints.flatMap((hint) => pathsOfHint(hint, [source, destination]));
  const values = helmValuesPathOf(source);
  if (values) return promotedImagePaths(source as Json, destination as Json, values);
  const images = kind.crd ? [] : leavesOf(source).flatMap(([path]) => (isContainerImage(path) ? [path] : []));
  return images.length > 0 ? images : contentPathsOf(source, destination);
}

export async function resolvePromotion(
  lookup: Lookup,
  environment: Environment,
  { from, target }: { from: string; target: Target },
): Promise<Existing & { after: Resource; copied: CopiedFields }> {
  const origin = environmentNamed(lookup.config, from);
  if (origin === environment)
    throw invalid(["from"], `${from} is also the environment to promote to.`, "Choose two different environments.", "FieldValueInvalid");
  const source = await findExisting({ ...lookup, cluster: undefined }, origin, target);
  const counterparts = await findCounterparts(lookup, source.rendered, origin, environment);
  const described = describeResource(refOf(source.resource));
  if (!counterparts[0]) {
    const message = `${described} has no counterpart in ${environment.name}.`;
    const facts = { message, remedy: "Create it there first.", extensions: { noCounterpart: true } };
    throw whyMissing(lookup, environment, refOf(source.resource), new PortalError("not-found", facts));
  }
  const existing = await findExisting(
    lookup,
    environment,
    refOf(withEffectiveNamespace(counterparts[0].resource, environment, [source.kind])),
  );
  if (counterparts.length > 1) {
    const message = `${described} has several possible counterparts in ${environment.name}: ${counterparts.map(({ file }) => file).join(" and ")}.`;
    throw new PortalError("refused", { message, remedy: "Update the one that you mean." });
  }
  const paths = promotedPaths(lookup.config, source.kind, source.resource, existing.resource);
  return {
    ...existing,
    after: copyFields(paths, source.resource, existing.resource),
    copied: { resource: source.resource, paths, generatedNames: source.rendered.generatedNames },
  };
}
