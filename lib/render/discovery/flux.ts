// Completes a Flux Kustomization with what it takes from other objects: its repository, and its variables.
import { posix } from "node:path";
import { withValue } from "@/lib/manifests/edit";
import { valueAt, type Json, type Resource, type ResourceRef } from "@/lib/model/resource";
import type { SyncInstructions } from "@/lib/syncers/contract";
import { kustomizationSource, repositoryOfSource, sourceRefOf, textValuesOf, variableReferencesOf } from "@/lib/syncers/flux/kustomization";
import { hasUnresolvedVariable, type Variables } from "@/lib/syncers/flux/variables-substitute";
import { textAt } from "@/lib/syncers/spec";
import { sourceOf, type Declaration, type Sync } from "../source";
import { Search, type FoundObject } from "./search";

/** What one cluster is known to hold so far. */
export interface Surroundings {
  search: Search;
  objects: FoundObject[];
  /** Other syncs of the cluster, which may apply a ConfigMap that is not among `objects` yet. */
  neighbours: Sync[];
}

function isNamed({ resource: { kind, metadata } }: FoundObject, wanted: Omit<ResourceRef, "group">): boolean {
  // A manifest that names no namespace may get it from whoever applies it.
  return (
    kind === wanted.kind &&
    metadata.name === wanted.name &&
    (!metadata.namespace || !wanted.namespace || metadata.namespace === wanted.namespace)
  );
}

function commonDepth(one: string, other: string): number {
  const others = other.split("/");
  return one.split("/").findIndex((name, index) => name !== others[index]) >>> 0;
}

/** Undefined when the Kustomization reads another repository. */
export async function fluxSourceOf(
  { search, objects }: Surroundings,
  { resource, declaration }: FoundObject,
): Promise<(SyncInstructions & Pick<Sync, "ignore">) | undefined> {
  const [instructions, ref] = [kustomizationSource(resource), sourceRefOf(resource)];
  const nearness = (other: FoundObject): number => commonDepth(other.declaration!.file, declaration?.file ?? "");
  const source =
    objects.findLast((each) => isNamed(each, ref)) ??
    (await search.writtenGitRepositories()).filter((each) => isNamed(each, ref)).sort((one, other) => nearness(other) - nearness(one))[0];
  const repository = source && repositoryOfSource(source.resource);
  const isBootstrapped = ref.name === "flux-system";
  // `flux bootstrap` makes the source flux-system. Any other that is not declared is told by whether its path is here.
  const isOurs =
    search.isOwnUrl(repository?.repositoryUrl) ??
    (ref.kind === "GitRepository" && isBootstrapped && !source
      ? true
      : (isBootstrapped || (ref.kind === "GitRepository" && instructions.path !== ".")) && (await search.hasDirectory(instructions.path!)));
  return isOurs
    ? { ...instructions, ...repository, ignore: await search.ignoreFiles(textAt(source?.resource, "spec", "ignore")) }
    : undefined;
}

async function findConfigMap({ search, objects, neighbours }: Surroundings, sync: Sync, name: string): Promise<FoundObject | undefined> {
  const isIt = (each: FoundObject): boolean => isNamed(each, { kind: "ConfigMap", namespace: sync.syncer.namespace, name });
  const applied = objects.findLast(isIt);
  if (applied) return applied;
  const reaching = await search.pathsWithConfigMap(name);
  for (const neighbour of neighbours.filter(({ path }) => path && reaching.has(path))) {
    const found = (await search.objectsOf(sourceOf(neighbour), (unit) => reaching.has(unit))).find(isIt);
    if (found) return found;
  }
  // Files that are applied by hand are applied a folder at a time.
  const { declaration } = sync;
  if (!declaration || declaration.source.sync) return undefined;
  const beside = [...reaching].filter((path) => search.scan.has(path) && posix.dirname(path) === posix.dirname(declaration.file));
  return (await Promise.all(beside.map((file) => search.writtenIn(file)))).flat().find(isIt);
}

export async function withVariables(surroundings: Surroundings, sync: Sync): Promise<Sync> {
  if (!sync.settings.postBuild) return sync;
  const variables: Variables = { values: {}, others: "none" };
  const variableSources: Record<string, Declaration> = {};
  for (const { kind, name, isOptional } of variableReferencesOf(sync.settings)) {
    const found = kind === "ConfigMap" ? await findConfigMap(surroundings, sync, name) : undefined;
    if (!found && variables.others !== "unknown") variables.others = isOptional ? "optional" : "unknown";
    const values = textValuesOf(found?.resource.data);
    Object.assign(variables.values, values);
    if (found?.declaration) for (const variable of Object.keys(values)) variableSources[variable] = found.declaration;
  }
  for (const [variable, value] of Object.entries(textValuesOf(valueAt(sync.settings, ["postBuild", "substitute"])))) {
    variables.values[variable] = value;
    delete variableSources[variable];
  }
  // The parent could not fill this value in, so the fields that take it are not known either.
  const isParentUnsure = (sync.declaration?.source.sync?.variables?.others ?? "none") !== "none";
  if (variables.others === "none" && isParentUnsure && Object.values(variables.values).some(hasUnresolvedVariable))
    variables.others = "optional";
  return { ...sync, variables, variableSources };
}

/** A Kustomization that applies itself fills its own variables in, both in its path and in the values of its other variables. */
export function withOwnVariables(found: FoundObject): FoundObject {
  const { resource } = found;
  const substitutePath = ["spec", "postBuild", "substitute"];
  const values = textValuesOf(valueAt(resource, substitutePath));
  const path = textAt(resource, "spec", "path");
  if (resource.kind !== "Kustomization" || !path) return found;
  const filledIn = (text: string): string =>
    text.replace(/(?<!\$)\$\{(\w+)\}/g, (written, name: string) => textAt(values, name)?.replaceAll('"', "") ?? written);
  let filled = withValue(resource as Json, ["spec", "path"], filledIn(path));
  for (const [name, value] of Object.entries(values))
    if (filledIn(value) !== value) filled = withValue(filled, [...substitutePath, name], filledIn(value));
  return { ...found, resource: filled as Resource };
}
