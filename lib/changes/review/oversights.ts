// What a reviewer who reads only the files' diff would miss.
import { posix } from "node:path";
import { deepEqual } from "fast-equals";
import type { FileChange, Tree } from "@/lib/git/tree";
import type { Finding } from "@/lib/model/change";
import { isHelmValues } from "@/lib/model/helm-values";
import { isInside } from "@/lib/model/paths";
import type { Resource } from "@/lib/model/resource";
import type { ChangedUnits } from "@/lib/render/changed-units";
import { differs } from "@/lib/render/compare";
import { describeProblem } from "@/lib/render/definition-problems";
import { configName } from "@/lib/render/definitions";
import type { TracedChange, TracedDiff } from "@/lib/render/diff";
import type { RenderedResource } from "@/lib/render/index/render-index";
import { kustomizationNames } from "@/lib/render/kustomize/references";
import type { Source } from "@/lib/render/source";
import { optsOutOf, outlivesApplication } from "@/lib/syncers/argo-cd/application";
import { inWords, someOf } from "../text/items";
import type { ReviewContext } from "./contract";
import { itemOf } from "./verdicts";

const warning = (message: string, file?: string): Finding => ({ severity: "warning", message, file });

function optsOutOfPruning(resource: Resource, tool: string): boolean {
  const { annotations, labels } = resource.metadata;
  if (tool === "Flux") return [annotations, labels].some((marks) => marks?.["kustomize.toolkit.fluxcd.io/prune"] === "disabled");
  return optsOutOf("Prune", resource);
}

/** A source also goes when its Application only moves to another path. */
function isRemovedByItsSet({ key, sync }: Source, changed: ChangedUnits[]): boolean {
  const isGone = sync?.generatedFor !== undefined && changed.some(({ removedRoots }) => removedRoots.some((root) => root.key === key));
  return isGone && !changed.some(({ after }) => after.some(({ source }) => deepEqual(source.sync?.syncer, sync.syncer)));
}

async function deletionFindings({ liveSyncerOf }: ReviewContext, traced: TracedChange, changed: ChangedUnits[]): Promise<Finding[]> {
  const { change, pair, before, after } = traced;
  if (after || isHelmValues(change.target)) return [];
  const { source } = pair.before.at(-1)!;
  const { sync } = source;
  if (sync && isRemovedByItsSet(source, changed)) {
    const removal = `the ApplicationSet removes ${sync.syncer.name}`;
    return outlivesApplication(before!, sync)
      ? [warning(`It keeps running until someone deletes it, although ${removal}.`)]
      : [warning(`It will be deleted from the cluster, since ${removal} and its resources.`)];
  }
  // Where the syncer itself is removed, its finalizer decides what becomes of its resources.
  if (change.derived && !pair.before.at(-1)!.isFromChart)
    return [warning("It is no longer synced, and may be deleted from the cluster with its syncer.")];
  const syncer = sync ? { ...sync.syncer, prunes: sync.prunes } : await liveSyncerOf?.(itemOf(traced));
  if (!syncer) return [warning("It is deleted from Git, and so from the cluster if its syncer prunes.")];
  const who = `${syncer.tool} (${syncer.name})`;
  if (!syncer.prunes) return [warning(`It is deleted from Git, and keeps running until someone prunes it, since ${who} does not.`)];
  if (optsOutOfPruning(before!, syncer.tool)) return [warning("It is deleted from Git, and keeps running, since it opts out of pruning.")];
  return [warning(`It will be deleted from the cluster, since ${who} prunes.`)];
}

function duplicateFindings({ pair }: TracedChange): Finding[] {
  // Of an Application's sources, the last one is meant to win.
  const copies = pair.after.filter(({ sourceNumber }) => sourceNumber === undefined);
  if (copies.length < 2 || copies.length <= pair.before.length) return [];
  const message = `It is declared ${copies.length} times, in ${someOf(copies.map(({ file }) => file))}, and only one would count.`;
  return [{ severity: "error", message, file: copies.at(-1)!.file }];
}

export async function resourceOversights(context: ReviewContext, traced: TracedChange, changed: ChangedUnits[]): Promise<Finding[]> {
  return [...duplicateFindings(traced), ...(await deletionFindings(context, traced, changed))];
}

async function looksDeployable(tree: Tree, { path, after }: FileChange): Promise<boolean> {
  if (!after || !/\.(ya?ml|json)$/.test(path) || path.startsWith(".")) return false;
  const text = String(await tree.read(after));
  return kustomizationNames.includes(posix.basename(path)) || (/^\s*"?apiVersion"?:/m.test(text) && /^\s*"?kind"?:/m.test(text));
}

function manifestsOf(resources: Pick<RenderedResource, "environment" | "file" | "isFromChart">[]): Set<string> {
  const written = resources.filter(({ file, isFromChart }) => !isFromChart && !kustomizationNames.includes(posix.basename(file)));
  return new Set(written.map(({ environment, file }) => `${environment} ${file}`));
}

/** For each file: the environments that it reaches, and those in which it changes nothing. */
export async function fileOversights(
  { config, definitions }: ReviewContext,
  tree: Tree,
  files: FileChange[],
  changed: ChangedUnits[],
  { pairs, failures }: TracedDiff,
): Promise<Finding[]> {
  const differing = pairs.filter((pair) => differs(pair, [])).flatMap(({ before, after }) => [...before, ...after]);
  const effective = new Set(differing.map(({ environment, sourceKey, unit }) => `${environment} ${sourceKey} ${unit}`));
  const [manifests, effectiveManifests] = [pairs.flatMap(({ before, after }) => [...before, ...after]), differing].map(manifestsOf);
  const failing = new Set(failures.map(({ inputs }) => inputs.source.key));
  const findings: Finding[] = [];
  for (const file of files) {
    const { path } = file;
    const [reached, unaffected]: [string[], string[]] = [[], []];
    let isRead = false;
    for (const { environment, before, after } of changed) {
      const readers = [...before, ...after].filter(({ files, source }) => files.has(path) && !source.isUnread);
      isRead ||= readers.length > 0;
      const unitDiffers = readers.some(({ source, path }) => effective.has(`${environment.name} ${source.key} ${path}`));
      // Another file may be what changes the unit. That can be told of a manifest, but not of a patch or a kustomization.
      const own = `${environment.name} ${path}`;
      if (unitDiffers && (effectiveManifests!.has(own) || !manifests!.has(own))) reached.push(environment.name);
      else if (readers.length > 0 && !readers.some(({ source }) => failing.has(source.key))) unaffected.push(environment.name);
    }
    const isRule = [configName, ...config.crds, ...config.policies].some((place) => isInside(place, path));
    if (isRule) findings.push(warning("This review uses the version on main, so it does not show what this edit allows or forbids.", path));
    if (reached.length > 1 && file.before)
      findings.push(warning(`This file is shared, so the edit reaches ${inWords.format(reached)}.`, path));
    if (unaffected.length > 0 && file.before && file.after)
      findings.push(
        warning(`This edit changes nothing in ${inWords.format(unaffected)}. If it should, something overrides it there.`, path),
      );
    if (!isRead && !isRule && failures.length === 0 && (await looksDeployable(tree, file)))
      findings.push(warning("No environment reads this file from main, so it is not deployed.", path));
  }
  const unreadable = pairs.length > 0 ? definitions.problems.filter(({ severity }) => severity === "error") : [];
  return [
    ...findings,
    ...unreadable.map((problem): Finding => ({ severity: "unchecked", message: `Not checked against ${describeProblem(problem)}` })),
  ];
}
