import { deepEqual } from "fast-equals";
import pLimit from "p-limit";
import { explain, isPortalError, PortalError } from "@/lib/model/errors";
import { fieldChanges } from "@/lib/model/merge-patch";
import { formatPath, keyOf, refOf, type Path, type Resource } from "@/lib/model/resource";
import { describeResource, hasIdentity, withEffectiveNamespace } from "@/lib/render/identity";
import { inputsOfUnit, type Inputs } from "@/lib/render/kustomize/inputs";
import { render } from "@/lib/render/render";
import { inspectRoot, touchedRoots, type EnvironmentIndex } from "@/lib/render/index/render-index";
import type { FileChange, Tree } from "@/lib/git/tree";
import { isSameResource, withoutEmptyMetadata } from "./value-changes";
import type { PlanTarget } from "./context";

export interface Proof {
  differences: FileChange[];
  /** The environments that read an edited file. */
  affected: string[];
  usedKustomize: boolean;
}

export interface Claim {
  /** Absent when the target is to be gone. */
  wanted?: Resource;
  /** Even a namespace that the cluster would ignore counts as a difference. */
  isExact: boolean;
}

interface Rendering {
  before: Resource[];
  after: Resource[];
  units: number;
  built: boolean;
}

/** All that the units which differ between the two trees render, on each side. */
async function renderDifference(job: PlanTarget, surveyed: EnvironmentIndex, tree: Tree, paths: string[]): Promise<Rendering> {
  const { workspace, survey } = job;
  const older: Inputs[] = [];
  const newer: Inputs[] = [];
  for (const path of await touchedRoots(surveyed, tree, paths)) {
    const { root, pending } = await inspectRoot(workspace, tree, surveyed, path);
    const kept = new Set(root?.units);
    const replaced = surveyed.roots.get(path)?.units.filter((unit) => !kept.has(unit)) ?? [];
    for (const unit of replaced) older.push(await inputsOfUnit(workspace, survey.tree, unit.path));
    newer.push(...pending.map(({ inputs }) => inputs));
  }
  const limit = pLimit(4);
  const renderAll = async (units: Inputs[]): Promise<Resource[]> => (await limit.map(units, (unit) => render(workspace, unit))).flat();
  const [before, after] = await Promise.all([renderAll(older), renderAll(newer)]);
  return { before, after, units: older.length + newer.length, built: [...older, ...newer].some(({ top }) => top) };
}

function grouped(resources: Resource[]): Map<string, Resource[]> {
  const byKey = new Map<string, Resource[]>();
  for (const resource of resources) byKey.set(keyOf(refOf(resource)), [...(byKey.get(keyOf(refOf(resource))) ?? []), resource]);
  return byKey;
}

function firstDifferent(before: Resource[], after: Resource[]): Resource | undefined {
  const [old, now] = [grouped(before), grouped(after)];
  return [...after, ...before].find((resource) => !deepEqual(old.get(keyOf(refOf(resource))), now.get(keyOf(refOf(resource)))));
}

function shortfall(outcome: Resource[], wanted: Resource | undefined): string | undefined {
  const [got] = outcome;
  if (outcome.length > 1) return "it would be rendered twice";
  if (isSameResource(got, wanted)) return undefined;
  if (!got || !wanted) return got ? "it would still be rendered" : "it would not be rendered under that name and namespace";
  const shown = (value: unknown): string => (value === undefined ? "unset" : JSON.stringify(value).slice(0, 120));
  const wrong = fieldChanges(withoutEmptyMetadata(wanted), withoutEmptyMetadata(got)).slice(0, 3);
  return wrong.map(({ path, before, after }) => `${formatPath(path)} would be ${shown(after)} instead of ${shown(before)}`).join(", and ");
}

/** Renders whatever reads an edited file, before and after. Answers with what is wrong, unless the target alone changes, and as claimed. */
export async function prove(job: PlanTarget, tree: Tree, differences: FileChange[], { wanted, isExact }: Claim): Promise<Proof | string> {
  const proof: Proof = { differences, affected: [], usedKustomize: false };
  const paths = differences.map(({ path }) => path);
  try {
    for (const surveyed of job.survey.environments) {
      const { environment } = surveyed;
      const { before, after, units, built } = await renderDifference(job, surveyed, tree, paths);
      const isOurs = environment.name === job.environment.name;
      const isTarget = (resource: Resource): boolean => isOurs && hasIdentity(resource, job.target, environment, job.crds);
      const outcome = after
        .filter(isTarget)
        .map((resource) => (isExact ? resource : withEffectiveNamespace(resource, environment, job.crds)));
      const wrong = isOurs && (units === 0 ? "the edit would have no effect" : shortfall(outcome, wanted));
      if (wrong) return wrong;
      const other = firstDifferent(
        before.filter((resource) => !isTarget(resource)),
        after.filter((resource) => !isTarget(resource)),
      );
      // Its namespace may be one that the requester cannot see.
      const isBeside = other && isOurs && refOf(other).namespace === job.target.namespace;
      const bystander = isBeside ? describeResource(refOf(other)) : `a ${other?.kind}`;
      if (other) return `an edit to ${paths.slice(0, 3).join(" and ")} would also change ${bystander} in ${environment.name}`;
      if (units > 0) proof.affected.push(environment.name);
      proof.usedKustomize ||= built;
    }
    return proof;
  } catch (error) {
    if (!isPortalError(error, "refused")) throw error;
    return explain(error).replace(/\.$/, "");
  }
}

export function unprovable({ target, environment }: PlanTarget, fields: Path[], why: string, decidingFiles: string[]): PortalError {
  const asked = fields.length > 0 ? ` (${fields.slice(0, 3).map(formatPath).join(", ")})` : "";
  const message = `${describeResource(target)} cannot be changed as asked in ${environment.name}${asked}: ${why}.`;
  const remedy = `A patch, images: entry, label or replacement in or below ${decidingFiles.join(" and ")} needs a change by hand.`;
  return new PortalError("refused", { message, remedy: decidingFiles.length > 0 ? remedy : "Make this change by hand." });
}
