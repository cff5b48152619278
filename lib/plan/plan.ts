import pLimit from "p-limit";
import { environmentNamed } from "@/lib/config/platform-config";
import { Tree } from "@/lib/git/tree";
import { isSameResource } from "@/lib/manifests/value-changes";
import { isPortalError, PortalError, unlessRefused } from "@/lib/model/errors";
import { fieldChanges } from "@/lib/model/merge-patch";
import { formatPath } from "@/lib/model/resource";
import { describeResource } from "@/lib/render/identity";
import { environmentIn } from "@/lib/render/index/render-index";
import { readInputs, renderEach } from "@/lib/render/render";
import { describeSync } from "@/lib/render/source";
import { editsFor, type Edits } from "./attempts";
import { sourceIn } from "./context";
import type { Plan, PlanItem, Resolution } from "./contract";
import { describeEdits } from "./diff";
import { checksOf, warningsOf } from "./findings";
import { changesOf, goalsOf, type Goal } from "./goals";
import { prove, type Proof } from "./proof";
import { proveRemoteCharts } from "./remote-charts";

function unprovable({ target, environment, before, after }: PlanItem, why: string, { top, source: { sync }, inputs }: Edits): PortalError {
  const fields = before && after ? fieldChanges(before, after).slice(0, 3) : [];
  const asked = fields.length > 0 ? ` (${fields.map(({ path }) => formatPath(path)).join(", ")})` : "";
  const message = `${describeResource(target)} cannot be changed as asked in ${environment}${asked}: ${why}.`;
  const places = [
    ...(top && !top.isGenerated ? [`A patch, images: entry, label or replacement in or below ${top.file}`] : []),
    ...(sync && Object.keys(inputs?.settings ?? sync.settings).length > 0
      ? [`${top && !top.isGenerated ? "a" : "A"} setting of ${describeSync(sync)}`]
      : []),
  ];
  const remedy = places.length > 0 ? `${places.join(", or ")} needs a change by hand.` : "Make this change by hand.";
  return new PortalError("refused", { message, remedy });
}

/** The first attempt at the last of the goals that is proven for all of them. If none is, it throws the fault of the first attempt. */
async function firstProven(resolution: Resolution, goals: Goal[], pending: Goal[], edits: Edits): Promise<Proof> {
  const goal = goals.at(-1)!;
  const tried = new Set<string>();
  let refusal: PortalError | undefined;
  try {
    for await (const tree of edits.attempts) {
      const differences = await tree.differencesFrom(resolution.index.tree);
      const signature = JSON.stringify(differences.map(({ path, after }) => [path, after?.id]));
      if (tried.has(signature)) continue;
      tried.add(signature);
      const proof = await prove(resolution, tree, { goals, pending });
      if (typeof proof !== "string") return proof;
      refusal ??= unprovable(goal, proof, edits);
    }
  } catch (error) {
    if (!refusal || !isPortalError(error, "refused")) throw error;
  }
  throw refusal ?? unprovable(goal, "no file of this environment decides it", edits);
}

interface Proven {
  proof: Proof;
  edits: Map<Goal, Edits>;
}

/** Proves each goal's edit before it goes on to the next. */
async function stepByStep(resolution: Resolution, goals: Goal[]): Promise<Proven> {
  const edits = new Map<Goal, Edits>();
  let proof: Proof | undefined;
  for (const [position, goal] of goals.entries()) {
    edits.set(goal, await editsFor(resolution, goal, goals, proof?.tree ?? resolution.index.tree));
    proof = await firstProven(resolution, goals.slice(0, position + 1), goals.slice(position + 1), edits.get(goal)!);
  }
  return { proof: proof!, edits };
}

/** Takes the best attempt at every goal, and proves them together. That nearly always holds, and costs one proof instead of one each. */
async function allAtOnce(resolution: Resolution, goals: Goal[]): Promise<Proven | undefined> {
  const { repository, index } = resolution;
  // Building the units side by side here leaves their output in the cache.
  await pLimit(4).map(goals, async ({ environment, existing }) => {
    const root = existing && environmentIn(index, environment).roots.get(existing.sourceKey);
    if (root) await renderEach(repository.workspace, [await readInputs(repository.workspace, index.tree, root.source, existing.unit)], []);
  });
  const edits = new Map<Goal, Edits>();
  let { tree } = index;
  for (const goal of goals) {
    edits.set(goal, await editsFor(resolution, goal, goals, tree));
    tree = ((await edits.get(goal)!.attempts.next()).value as Tree | undefined) ?? tree;
  }
  const proof = await prove(resolution, tree, { goals });
  return typeof proof === "string" ? undefined : { proof, edits };
}

/** Finds the smallest edit that does what was asked, and proves it by rendering. It writes nothing. Throws `name-taken`, `invalid` or `refused`. */
export async function planChange(resolution: Resolution): Promise<Plan> {
  const { commit, index } = resolution;
  const items = resolution.items.map(({ environment, target, root, before, after }) => ({ environment, target, root, before, after }));
  const changing = resolution.items.filter(({ before, after }) => !isSameResource(before, after));
  if (changing.length === 0) return { base: commit, items, edits: [], patch: "", preview: "", checks: [], notes: [], warnings: [] };
  // What several ask for alike goes first, so that it can be made in their base before any of them overrides it.
  const goals = changing
    .flatMap(goalsOf)
    .sort((one, other) => Number(!one.after) - Number(!other.after) || changesOf(one).length - changesOf(other).length);
  const { proof, edits } =
    (goals.length > 1 && (await unlessRefused(allAtOnce(resolution, goals)))) || (await stepByStep(resolution, goals));
  const remote = await proveRemoteCharts(resolution.repository.workspace, proof.compared);
  proof.fromCharts.push(...remote.pairs);
  const described = await describeEdits(index.tree, proof.differences, items);
  const units = new Map([...edits].flatMap(([goal, { inputs }]) => (inputs ? [[goal, inputs]] : [])));
  const sources = await Promise.all(
    [...edits].map(([goal, { inputs, source }]) =>
      inputs
        ? source
        : sourceIn(
            {
              workspace: resolution.repository.workspace,
              index,
              environment: environmentNamed(resolution.config, goal.environment),
              root: goal.root,
            },
            proof.tree,
          ),
    ),
  );
  return {
    base: commit,
    items,
    ...described,
    ...checksOf(changing, sources, proof),
    fromCharts: proof.fromCharts.flatMap(({ before: [old], after: [now] }) =>
      now ? [{ environment: now.environment, before: old?.resource, after: now.resource, unknownFields: now.unknownFields }] : [],
    ),
    removedSyncers: proof.removed.map(({ key }) => key),
    warnings: [...warningsOf(changing, units, proof, described.patch), ...new Set(remote.warnings)],
  };
}
