import type { Environment } from "@/lib/config/platform-config";
import type { Tree } from "@/lib/git/tree";
import { PortalError } from "@/lib/model/errors";
import { distinctBy, groupedBy } from "@/lib/model/grouped-by";
import { keyOf, refOf } from "@/lib/model/resource";
import type { SyncerRef } from "@/lib/syncers/contract";
import type { Discovery } from "../discovery/discovery";
import type { Groups, Inputs, Output } from "../renderer";
import { sourceOf, type Source, type Sync } from "../source";
import type { Selection } from "./selection";

/** A rendered resource, and where it is from. */
export interface RenderedResource extends Omit<Output, "built"> {
  environment: string;
  /** The directory that the syncer reads. */
  root: string;
  /** The key of its source, which tells apart syncers that read one directory. */
  sourceKey: string;
  cluster: string;
  syncer?: SyncerRef;
  /** Which of its Application's several sources it is from. */
  sourceNumber?: number;
  /** What the `*` of the environment's path stands for. */
  wildcard?: string;
  unit: string;
  file: string;
  /** As that file has them. */
  writtenName: string;
  writtenNamespace: string;
  /** False for what a generator, a chart or a remote base makes. */
  hasManifest: boolean;
  /** The names in its unit that end in a hash of their content. */
  generatedNames?: string[];
  /** For what a chart makes, the name of its release's HelmValues. */
  releaseName?: string;
}

export interface UnitFailure {
  message: string;
  /** The files at fault, where they are known. */
  files: string[];
  /** It may not happen again, as with a build that timed out or a program that is missing. */
  isTransient: boolean;
  /** The syncer may well render it, and Slipway does not. */
  isUnsupported: boolean;
}

export interface RenderFailure extends UnitFailure {
  environment: string;
  root: string;
}

export interface Unit {
  path: string;
  digest: string;
  files: string[];
  resources: RenderedResource[];
  failure?: UnitFailure;
  /** Set while a lazy index has not built it. Until `lazyBuild` does, only its files are known. */
  unbuilt?: Inputs;
}

export interface Root {
  source: Source;
  /** Free of symbolic links. */
  directory: string;
  units: Unit[];
}

export interface EnvironmentIndex {
  environment: Environment;
  selection: Selection;
  /** By the keys of their sources. */
  roots: ReadonlyMap<string, Root>;
}

/** What the environments render from one tree. The next index shares the parts that a commit did not touch. Only `lazyBuild` adds to it. */
export interface RenderIndex {
  tree: Tree;
  groups: Groups;
  discovery: Discovery;
  environments: EnvironmentIndex[];
  /** Something failed that may not fail again, such as a build that timed out. */
  hasTransientFailure: boolean;
}

export function* unitsOf(roots: Iterable<Root | undefined>): Generator<Unit> {
  for (const root of roots) yield* root?.units ?? [];
}

export function resourcesIn(
  roots: Iterable<Root | undefined>,
  isWanted: (rendered: RenderedResource) => boolean = () => true,
): RenderedResource[] {
  const found: RenderedResource[] = [];
  for (const root of roots) for (const unit of root?.units ?? []) for (const each of unit.resources) if (isWanted(each)) found.push(each);
  return found;
}

export function failuresOf({ environments }: RenderIndex): RenderFailure[] {
  const failures: RenderFailure[] = [];
  for (const { environment, roots } of environments) {
    for (const { source, units } of roots.values())
      for (const { failure } of source.isUnread ? [] : units)
        if (failure) failures.push({ environment: environment.name, root: source.path, ...failure });
  }
  return withoutRepeats(failures);
}

/** One directory fails the same way for each cluster that it goes to. */
export function withoutRepeats(failures: RenderFailure[]): RenderFailure[] {
  return distinctBy(failures, (failure) => `${failure.environment} ${failure.root} ${failure.message}`);
}

export function environmentIn({ environments }: RenderIndex, name: string): EnvironmentIndex {
  return environments.find(({ environment }) => environment.name === name)!;
}

export function coversGroups(index: RenderIndex | undefined, groups: Groups): index is RenderIndex {
  return index !== undefined && (!index.groups || Boolean(groups?.every((group) => index.groups!.includes(group))));
}

/** Of an Application's sources that give the same resource, Argo CD applies the last. */
export function withoutOverridden<Rendered extends Pick<RenderedResource, "syncer" | "sourceNumber" | "cluster" | "resource">>(
  all: Rendered[],
): Rendered[] {
  const identityOf = ({ syncer, cluster, resource }: Rendered): string =>
    `${cluster} ${syncer?.namespace} ${syncer?.name} ${keyOf(refOf(resource))}`;
  const rivals = groupedBy(
    all.filter(({ sourceNumber }) => sourceNumber !== undefined),
    identityOf,
  );
  return all.filter(
    (each) =>
      each.sourceNumber === undefined || rivals.get(identityOf(each))!.every(({ sourceNumber }) => sourceNumber! <= each.sourceNumber!),
  );
}

/** A program that is missing or timed out says nothing about the files. */
export function throwIfTransient(failures: RenderFailure[]): void {
  const transient = failures.find(({ isTransient }) => isTransient);
  if (transient) throw new PortalError("unavailable", { message: transient.message });
}

export function isInEnvironment(environments: EnvironmentIndex[], sync: Sync): boolean {
  return environments.some(({ selection }) => selection.synced.has(sourceOf(sync).key));
}
