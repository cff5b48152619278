import { environmentNamed } from "@/lib/config/platform-config";
import { isPortalError, PortalError } from "@/lib/model/errors";
import { fieldChanges } from "@/lib/model/merge-patch";
import { formatPath, keyOf, refOf } from "@/lib/model/resource";
import { describeResource, withEffectiveNamespace } from "@/lib/render/identity";
import { environmentIn, resourcesIn, type RenderedResource } from "@/lib/render/index/render-index";
import type { Layer } from "@/lib/render/renderer";
import { planContextOf, type PlanTarget } from "./context";
import type { Plan, PlanItem, Resolution, ResolvedItem } from "./contract";
import { describeEdits } from "./diff";
import { createAttempts } from "./edit/create";
import { deleteAttempts } from "./edit/delete";
import { refuseSops } from "./edit/draft";
import { updateAttempts, type Attempts } from "./edit/update";
import { prove, type Proof } from "./proof";
import { blankResource, topLayerOf } from "./resolve/create";
import { declarationsOf, declaredTwice } from "./resolve/lookup";
import { settersOf } from "./setters/setters";
import { checkSubstitution } from "./substitution";
import { isSameResource } from "./value-changes";

/** A syncer applies nothing from a root that is broken anywhere, so a change to it would not take effect. */
function checkRoot({ index, environment, root, kinds, target }: PlanTarget): void {
  const found = environmentIn(index, environment.name).roots.get(root);
  const failure = found?.units.find((unit) => unit.failure)?.failure;
  if (failure)
    throw new PortalError(failure.isTransient ? "unavailable" : "refused", {
      message: `${environment.name} cannot be changed while ${root} does not render. ${failure.message}`,
    });
  const seen = new Map<string, RenderedResource>();
  for (const rendered of resourcesIn([found])) {
    const key = keyOf(refOf(withEffectiveNamespace(rendered.resource, environment, kinds)));
    const { namespace = target.namespace } = rendered.resource.metadata;
    if (seen.has(key) && namespace === target.namespace) throw declaredTwice([seen.get(key)!, rendered]);
    // The requester may have no right to see that namespace, so nothing of it is named.
    if (seen.has(key))
      throw new PortalError("refused", {
        message: `${root} declares a resource of another namespace twice, so ${environment.name} cannot be changed there.`,
        remedy: "Ask your platform team to run `slipway validate`, which names it.",
      });
    seen.set(key, rendered);
  }
}

export async function checkNameIsFree(resolution: Resolution, { environment: name, target, kind }: ResolvedItem): Promise<void> {
  const environment = environmentNamed(resolution.config, name);
  if ((await declarationsOf({ ...resolution, kinds: [kind] }, environment, target)).length > 0) {
    const message = `${describeResource(target)} already exists in ${environment.name}.`;
    throw new PortalError("name-taken", { field: "metadata.name", message, remedy: "Choose another name, or edit the existing resource." });
  }
}

/** The ways to carry out one item. */
interface Edits {
  attempts: Attempts;
  /** The kustomization that a refusal points to. */
  top?: Layer;
}

async function editsToCreate(resolution: Resolution, item: PlanTarget, resolved: ResolvedItem): Promise<Edits> {
  const [{ workspace, tree, root }, { after, given }] = [item, resolved];
  await checkNameIsFree(resolution, resolved);
  checkRoot(item);
  const top = await topLayerOf(workspace, tree, root);
  await checkSubstitution(resolution, item, blankResource(after!, top), after!);
  return { attempts: createAttempts(item, top, given!), top };
}

async function editsToChange(resolution: Resolution, item: PlanTarget, { before, after, existing }: ResolvedItem): Promise<Edits> {
  checkRoot(item);
  if (after) await checkSubstitution(resolution, item, before, after);
  const context = await planContextOf(item, item.tree, existing!.unit);
  if (!context.rendered)
    throw new PortalError("not-found", { message: `${item.environment.name} no longer renders ${describeResource(item.target)}.` });
  if (after && before!.sops)
    throw refuseSops((await settersOf(context, {})).findLast((setter) => setter.sets({ path: ["sops"] }))?.location.file ?? existing!.file);
  return { attempts: after ? updateAttempts(context, after) : deleteAttempts(context), top: context.inputs.top };
}

function unprovable({ target, environment, before, after }: PlanItem, why: string, top: Layer | undefined): PortalError {
  const fields = before && after ? fieldChanges(before, after).slice(0, 3) : [];
  const asked = fields.length > 0 ? ` (${fields.map(({ path }) => formatPath(path)).join(", ")})` : "";
  const message = `${describeResource(target)} cannot be changed as asked in ${environment}${asked}: ${why}.`;
  const remedy = top
    ? `A patch, images: entry, label or replacement in or below ${top.file} needs a change by hand.`
    : "Make this change by hand.";
  return new PortalError("refused", { message, remedy });
}

/** The first attempt at the last of the items that is proven for all of them. If none is, it throws the fault of the first attempt. */
async function firstProven(resolution: Resolution, items: ResolvedItem[], { attempts, top }: Edits): Promise<Proof> {
  const item = items.at(-1)!;
  const tried = new Set<string>();
  let refusal: PortalError | undefined;
  try {
    for await (const tree of attempts) {
      const differences = await tree.differencesFrom(resolution.index.tree);
      const signature = JSON.stringify(differences.map(({ path, after }) => [path, after?.id]));
      if (tried.has(signature)) continue;
      tried.add(signature);
      const proof = await prove({ ...resolution, items }, tree);
      if (typeof proof !== "string") return proof;
      refusal ??= unprovable(item, proof, top);
    }
  } catch (error) {
    if (!refusal || !isPortalError(error, "refused")) throw error;
  }
  throw refusal ?? unprovable(item, "no file of this environment decides it", top);
}

function checksOf(items: PlanItem[], { affected, usedKustomize }: Proof): string[] {
  return [
    `${usedKustomize ? "Built with kustomize" : "Read as the syncer reads it"} before and after: ${affected.join(", ")}`,
    ...items.map(
      ({ target, environment, after }) =>
        `${target.kind} ${target.name} ${after ? "comes out as requested" : "is no longer rendered"} in ${environment}`,
    ),
    "Nothing else changes, in any environment",
  ];
}

/** Finds the smallest edit that does what was asked, and proves it by rendering. It writes nothing. Throws `name-taken`, `invalid` or `refused`. */
export async function planChange(resolution: Resolution): Promise<Plan> {
  const { repository, config, commit, index } = resolution;
  const changing = resolution.items.filter(({ before, after }) => !isSameResource(before, after));
  let proof: Proof | undefined;
  for (const [position, resolved] of changing.entries()) {
    const item: PlanTarget = {
      workspace: repository.workspace,
      index,
      tree: proof?.tree ?? index.tree,
      environment: environmentNamed(config, resolved.environment),
      kinds: [resolved.kind],
      target: resolved.target,
      root: resolved.root,
    };
    const edits = await (resolved.existing ? editsToChange : editsToCreate)(resolution, item, resolved);
    proof = await firstProven(resolution, changing.slice(0, position + 1), edits);
  }
  const items = resolution.items.map(({ environment, target, root, before, after }) => ({ environment, target, root, before, after }));
  const edits = await describeEdits(index.tree, proof?.differences ?? [], items);
  return { base: commit, items, ...edits, checks: proof ? checksOf(changing, proof) : [] };
}
