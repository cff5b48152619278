// What differs between the renders of two trees. Only the units that read a changed file are built.
import { deepEqual } from "fast-equals";
import type { Environment } from "@/lib/config/platform-config";
import { Tree } from "@/lib/git/tree";
import { changesBetween } from "@/lib/manifests/value-changes";
import { groupedBy } from "@/lib/model/grouped-by";
import { isHelmValues } from "@/lib/model/helm-values";
import type { KindSchema } from "@/lib/model/kind-schema";
import type { FieldChange } from "@/lib/model/merge-patch";
import { keyOf, refOf, type Json, type Path, type Resource, type ResourceRef } from "@/lib/model/resource";
import { isRenderSetting, isSyncer } from "@/lib/syncers/kinds";
import { changedUnits, type ChangedUnits } from "./changed-units";
import { compareUnits, differs, type ComparedResource, type Pair } from "./compare";
import { decidersOf } from "./discovery/discovery";
import { withEffectiveNamespace } from "./identity";
import { lazyBuild } from "./index/lazy-build";
import {
  environmentIn,
  resourcesIn,
  withoutRepeats,
  type EnvironmentIndex,
  type RenderFailure,
  type RenderIndex,
} from "./index/render-index";
import { failureOf } from "./index/render-pending";
import { withoutHashes } from "./kustomize/generated-names";
import type { Inputs } from "./renderer";
import { withoutSecretText, withoutSecretValues } from "./secrets";
import { clusterOf } from "./source";
import type { Workspace } from "./workspace";

export interface ResourceChange {
  /** Where the environment's clusters do not all change alike, it is followed by a slash and the cluster. */
  environment: string;
  target: ResourceRef;
  before?: Resource;
  after?: Resource;
  /** It follows from another change in the list. */
  derived?: true;
}

export interface RenderDiff {
  changes: ResourceChange[];
  failures: RenderFailure[];
}

/** A change, with what it is rendered from. Unlike the change itself, the rest holds a Secret's values. */
export interface TracedChange {
  change: ResourceChange;
  environment: Environment;
  pair: Pair;
  before?: Resource;
  after?: Resource;
}

export interface TracedDiff {
  changes: TracedChange[];
  failures: { failure: RenderFailure; inputs: Inputs }[];
  /** Every resource of the units that were compared, whether or not it differs. */
  pairs: Pair[];
}

interface Found {
  environment: Environment;
  pair: Pair;
  /** Either side. */
  sample: ComparedResource;
  /** Whether more than hashes differ. */
  isReal: boolean;
}

const declarationKey = (sourceKey: string, ref: ResourceRef): string => `${sourceKey} ${keyOf(ref)}`;

function changesIn({ before: [old], after: [now] }: Pair): FieldChange[] {
  return changesBetween(old?.resource as Json | undefined, now?.resource as Json | undefined);
}

/** A new value for a setting that is already there, which is what the planner would edit in order to change the resources. */
function onlyRetunes({ pair, sample: { resource, isFromChart } }: Found): boolean {
  const isSetting = (path: Path): boolean => (isSyncer(resource) ? isRenderSetting(resource, path) : path[0] === "data");
  const isScalar = (value: Json | undefined): boolean => value !== undefined && typeof value !== "object";
  return !isFromChart && changesIn(pair).every(({ path, before, after }) => isSetting(path) && isScalar(before) && isScalar(after));
}

function derivedAmong(all: Found[]): Set<Found> {
  const real = all.filter(({ isReal }) => isReal);
  const derived = new Set(all.filter(({ isReal }) => !isReal));
  const byKey = new Map(real.map((found) => [declarationKey(found.sample.sourceKey, refOf(found.sample.resource)), found]));
  const releases = new Set(real.flatMap(({ sample }) => (isHelmValues(refOf(sample.resource)) ? [sample.sourceKey] : [])));
  for (const found of real) {
    if (found.sample.isFromChart && releases.has(found.sample.sourceKey)) derived.add(found);
    for (const { source, ref } of decidersOf(found.sample.source)) {
      const parent = byKey.get(declarationKey(source.key, ref));
      if (parent && parent !== found) derived.add(onlyRetunes(parent) ? parent : found);
    }
  }
  return derived;
}

/** The end of a cluster's name that tells it from the environment's others. */
function shortName(cluster: string, all: string[]): string {
  const names = cluster.split("/");
  const endings = names.map((_, index) => names.slice(-1 - index).join("/"));
  return endings.find((ending) => all.every((other) => other === cluster || !`/${other}`.endsWith(`/${ending}`))) ?? cluster;
}

export async function diffTrees(workspace: Workspace, index: RenderIndex, tree: Tree, kinds: KindSchema[]): Promise<RenderDiff> {
  const paths = (await tree.differencesFrom(index.tree)).map(({ path }) => path);
  const { changes, failures } = await diffUnits(workspace, index, await changedUnits(workspace, index, tree, paths), kinds);
  return { changes: changes.map(({ change }) => change), failures: withoutRepeats(failures.map(({ failure }) => failure)) };
}

export async function diffUnits(workspace: Workspace, index: RenderIndex, all: ChangedUnits[], kinds: KindSchema[]): Promise<TracedDiff> {
  const failures: TracedDiff["failures"] = [];
  const compared: Pair[][] = [];
  const comparing = all.map(async (units): Promise<Found[]> => {
    const { environment } = units;
    const [before, after] = [units.before, units.after].map((side) => side.filter(({ source }) => !source.isUnread));
    const { pairs, failures: failed, generatedNames } = await compareUnits(workspace, { ...units, before: before!, after: after! });
    for (const { inputs, error } of failed) {
      const failure = { environment: environment.name, root: inputs.source.path, ...failureOf(error) };
      failures.push({ inputs, failure: await withoutSecretText(failure, inputs) });
    }
    compared.push(pairs);
    const changed = pairs.filter((pair) => differs(pair, []));
    return changed.map((pair) => ({
      environment,
      pair,
      sample: (pair.after[0] ?? pair.before[0])!,
      isReal: differs(pair, generatedNames),
    }));
  });
  const found = (await Promise.all(comparing)).flat();
  const derived = derivedAmong(found);

  const copies = groupedBy(
    found,
    ({ sample }) => `${sample.environment} ${keyOf(withoutHashes(refOf(sample.resource), sample.generatedNames))}`,
  );
  const changes: TracedChange[] = [];
  for (const group of copies.values()) {
    const [{ environment, pair: first, sample }] = group as [Found];
    const indexed = environmentIn(index, environment.name);
    const clusters = [...new Set([...indexed.selection.synced.values()].map(clusterOf))];
    const edits = ({ pair }: Found): unknown => (first.before[0] ? changesIn(pair).map(({ path, after }) => [path, after]) : undefined);
    const isAlike =
      group.every((each) => deepEqual(edits(each), edits(group[0]!))) &&
      !(await hasUnchangedCopy(workspace, index, indexed, group, clusters));
    for (const each of isAlike ? group.slice(0, 1) : group) {
      const [before, after] = [each.pair.before.at(-1), each.pair.after.at(-1)].map(
        (side) => side && withEffectiveNamespace(side.resource, environment, kinds),
      );
      const change: ResourceChange = {
        environment: isAlike ? sample.environment : `${environment.name}/${shortName(each.sample.cluster, clusters)}`,
        target: refOf((before ?? after)!),
        before: before && withoutSecretValues(before),
        after: after && withoutSecretValues(after, before),
        derived: derived.has(each) || undefined,
      };
      changes.push({ change, environment, pair: each.pair, before, after });
    }
  }
  return { changes, failures, pairs: compared.flat() };
}

/** Whether another of the environment's clusters has the resource too, and keeps it as it is. */
async function hasUnchangedCopy(
  workspace: Workspace,
  index: RenderIndex,
  indexed: EnvironmentIndex,
  group: Found[],
  clusters: string[],
): Promise<boolean> {
  const old = group[0]!.pair.before[0];
  const others = clusters.filter((cluster) => !group.some(({ sample }) => sample.cluster === cluster));
  if (!old || others.length === 0) return false;
  const roots = new Map([...indexed.roots].filter(([, { source }]) => others.includes(clusterOf(source))));
  await lazyBuild(workspace, index, { ...indexed, roots }, refOf(old.resource));
  return resourcesIn(roots.values(), ({ resource }) => keyOf(refOf(resource)) === keyOf(refOf(old.resource))).length > 0;
}
