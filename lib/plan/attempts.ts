// Checks that a goal can be carried out at all, and lists the ways to do it.
import { environmentNamed } from "@/lib/config/platform-config";
import { Tree } from "@/lib/git/tree";
import { PortalError } from "@/lib/model/errors";
import { helmValuesKind, isHelmValues } from "@/lib/model/helm-values";
import { keyOf, refOf } from "@/lib/model/resource";
import { releaseNameOf } from "@/lib/render/helm/renderer";
import { describeResource, withEffectiveNamespace } from "@/lib/render/identity";
import { environmentIn, resourcesIn, type RenderedResource } from "@/lib/render/index/render-index";
import type { Inputs, Layer } from "@/lib/render/renderer";
import { describePin, describeSync, type Source } from "@/lib/render/source";
import { planContextOf, sourceIn, type PlanTarget } from "./context";
import type { Resolution, ResolvedItem } from "./contract";
import { createAttempts } from "./edit/create";
import { deleteAttempts } from "./edit/delete";
import { refuseSops } from "./edit/draft";
import { updateAttempts, type Attempts } from "./edit/update";
import { peersOf, type Goal } from "./goals";
import { blankResource } from "./resolve/create";
import { destinationIn } from "./resolve/destination";
import { declarationsOf, declaredTwice } from "./resolve/lookup";
import { settersOf } from "./setters/setters";
import { checkSubstitution } from "./substitution";

/** A syncer applies nothing from a root that is broken anywhere, so a change to it would not take effect. */
function checkRoot({ index, environment, root, kinds, target }: PlanTarget, { key, sync }: Source): void {
  if (sync?.pin) {
    const message = `${describeResource(target)} does not follow this branch in ${environment.name}: ${describePin(sync)}.`;
    throw new PortalError("refused", { message, remedy: "Move that revision, or change it on the branch that it names." });
  }
  const found = environmentIn(index, environment.name).roots.get(key);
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

/** The ways to carry out one goal. */
export interface Edits {
  attempts: Attempts;
  /** The goal's unit. A new directory has none yet. */
  inputs?: Inputs;
  source: Source;
  top?: Layer;
}

async function editsToCreate(resolution: Resolution, [item]: PlanTarget[], goal: Goal): Promise<Edits> {
  const [{ workspace, tree }, { after, given, near }] = [item!, goal];
  const source = await sourceIn(item!, tree);
  await checkNameIsFree(resolution, goal);
  checkRoot(item!, source);
  const place = await destinationIn(workspace, tree, source, near);
  await checkSubstitution(resolution, item!, blankResource(after!, place), after!);
  return { attempts: createAttempts(item!, place, given!), source, top: place.top };
}

/** `readings` are the same target, with fewer and fewer of the files that it shares counted as its own. */
async function editsToChange(resolution: Resolution, readings: PlanTarget[], { before, after, existing }: Goal): Promise<Edits> {
  const item = readings[0]!;
  const described = describeResource(item.target);
  const source = await sourceIn(item, item.tree);
  checkRoot(item, source);
  if (existing!.isFromChart) {
    const message = `${described} comes from the chart that ${describeSync(source.sync!)} renders.`;
    throw new PortalError("refused", { message, remedy: `Change the ${helmValuesKind.kind} "${releaseNameOf(source.sync!)}" instead.` });
  }
  if (!after && isHelmValues(item.target)) {
    const message = `${described} exists for as long as ${describeSync(source.sync!)} does, which a request cannot delete.`;
    throw new PortalError("refused", { message, remedy: "Remove it by hand." });
  }
  if (after) await checkSubstitution(resolution, item, before, after);
  // An earlier item may have deleted it already, from a base that they share.
  const isGone = !after && item.tree !== item.index.tree && !(await item.tree.find(existing!.unit)).entry;
  const context = isGone ? undefined : await planContextOf(item, item.tree, existing!.unit);
  if (!context?.rendered && (after || item.tree === item.index.tree))
    throw new PortalError("not-found", { message: `${item.environment.name} no longer renders ${described}.` });
  if (after && before!.sops)
    throw refuseSops(
      (await settersOf(context!, {})).findLast((setter) => setter.sets({ path: ["sops"] }))?.location.file ?? existing!.file,
    );
  async function* attempts(): Attempts {
    if (!context?.rendered) return yield item.tree;
    for (const reading of readings) {
      const own = reading === item ? context : await planContextOf(reading, item.tree, existing!.unit);
      for await (const tree of after ? updateAttempts(own, after) : deleteAttempts(own)) {
        yield tree;
        // An edit of shared files either serves all who share them, or is not the way.
        if (reading !== readings.at(-1)) break;
      }
    }
  }
  return { attempts: attempts(), inputs: context?.inputs, source, top: context?.inputs.top };
}

export function editsFor(resolution: Resolution, goal: Goal, all: Goal[], tree: Tree): Promise<Edits> {
  const { repository, index, config } = resolution;
  const { target, root, existing } = goal;
  const peers = peersOf(goal, all);
  const among =
    (some: Goal[]): PlanTarget["isPeer"] =>
    (environment, source) =>
      some.some(
        (peer) => peer.environment === environment && (peer.existing ? peer.existing.sourceKey === source.key : peer.root === source.path),
      );
  const environment = environmentNamed(config, goal.environment);
  const alone: PlanTarget = {
    workspace: repository.workspace,
    index,
    tree,
    environment,
    kinds: [goal.kind],
    target,
    root,
    sourceKey: existing?.sourceKey,
    isPeer: among(peers.filter((peer) => peer.item === goal.item)),
  };
  const isForSeveral = peers.some((peer) => peer.environment !== goal.environment);
  const together = { ...alone, isPeer: among(peers), isForSeveral };
  // An environment that overrides the field is not changed by an edit of the base, so it need not ask. The proof shows whether that is so.
  const regardless = isForSeveral && goal.before && goal.after ? [{ ...together, isPeer: () => true }] : [];
  const readings = [...regardless, ...(peers.some((peer) => peer.item !== goal.item) ? [together] : []), alone];
  return (existing ? editsToChange : editsToCreate)(resolution, readings, goal);
}
