import { PortalError } from "@/lib/model/errors";
import type { Json, Resource } from "@/lib/model/resource";
import { withEffectiveNamespace } from "@/lib/render/identity";
import { unlessRefused } from "@/lib/render/workspace";
import type { Tree } from "@/lib/git/tree";
import { changesBetween, isSameResource, overlaps, type ValueChange } from "../value-changes";
import { addOverlayPatch, addPatchTransformer, type PatchFormat } from "./overlay-patch";
import { Draft } from "./draft";
import { checkReach } from "../limits";
import { copiedFieldsOf } from "../setters/replacement";
import { planContextOf, type PlanContext } from "../context";
import { settersOf, type Setter } from "../setters/setters";

/** Trees that may do what was asked, best first. The proof picks among them. */
export type Attempts = AsyncGenerator<Tree>;

const mostChanges = 1000;

type MayEdit = (setter: Setter) => boolean;

interface Write {
  setter: Setter;
  change: ValueChange;
  isSetBelow: boolean;
}

/** The edits that make a change where its value is decided, or undefined if it must be covered with a new patch. */
function writesFor(asked: ValueChange, setters: Setter[], mayEdit: MayEdit): Write[] | undefined {
  let change = asked;
  /** The lowest setter so far that could be given the field, and would still beat those below. */
  let fallback: Write | undefined;
  const setting = setters.filter((setter) => setter.sets(asked));
  if (asked.after === undefined && setting.length > 0 && setting.every(mayEdit) && asked.path.every((step) => typeof step === "string")) {
    return setting.map((setter) => ({ setter, change: asked, isSetBelow: false }));
  }
  for (const [index, setter] of [...setters.entries()].reverse()) {
    const write = { setter, change, isSetBelow: index > 0 };
    if (setter.sets(change) || index === 0) return mayEdit(setter) ? [write] : fallback && [fallback];
    if (setter.takesAnything && mayEdit(setter)) fallback = write;
    change = setter.beneath?.(change) ?? change;
  }
  return undefined;
}

/** Makes the changes where their values are decided, and answers with those that it could not make there. */
async function edit(draft: Draft, changes: ValueChange[], setters: Setter[], mayEdit: MayEdit): Promise<ValueChange[]> {
  const planned = changes.map((change) => writesFor(change, setters, mayEdit));
  const writes = planned.flatMap((each) => each ?? []);
  for (const setter of new Set(writes.map((write) => write.setter))) {
    const own = writes.filter((write) => write.setter === setter);
    await draft.revise(setter.site, (old) => own.reduce((value, { change, isSetBelow }) => setter.revised(value, change, isSetBelow), old));
  }
  return changes.filter((_, index) => !planned[index]);
}

function changesFor({ rendered, environment, crds }: PlanContext, wanted: Resource): ValueChange[] {
  return changesBetween(withEffectiveNamespace(rendered!, environment, crds) as Json, wanted as Json);
}

/** Edits what can be edited, and overrides whatever still renders otherwise. */
async function* overriding(scene: PlanContext, wanted: Resource, setters: Setter[], mayEdit: MayEdit): Attempts {
  const changes = changesFor(scene, wanted);
  // Moving one of several things that the repository keeps equal, such as a service and its migration job, is for a person to decide.
  const copied = await copiedFieldsOf(scene);
  const isBound = (change: ValueChange): boolean =>
    copied.some((field) => overlaps(field, change.path)) ||
    setters.some((setter) => setter.binds && setter.sets(change) && setter.isShared());
  if (changes.some(isBound)) return;
  for (const allowed of [mayEdit, () => false]) {
    const draft = new Draft(scene.inputs.tree);
    await edit(draft, changes, setters, allowed);
    const edited = await unlessRefused(planContextOf(scene, draft.tree, scene.inputs.path));
    if (!edited?.rendered) continue;
    // A new resource must not shed the syncer's annotations that its overlay gives to all.
    checkReach(withEffectiveNamespace(edited.rendered, scene.environment, scene.crds), wanted);
    const left = changesFor(edited, wanted);
    if (left.length > 0) await addPatchTransformer(draft, edited, left);
    yield draft.tree;
  }
}

export interface UpdateOptions {
  /** Whether a setting that is there for every resource may be edited, while the target is the only one. */
  editsRules: boolean;
  /** Whether what the root gives to all may be overridden for the target. */
  overrides: boolean;
}

/** Ways to make the target of a scene render as `wanted`. */
export async function* updateAttempts(
  scene: PlanContext,
  wanted: Resource,
  latitude: UpdateOptions = { editsRules: true, overrides: true },
): Attempts {
  if (isSameResource(withEffectiveNamespace(scene.rendered!, scene.environment, scene.crds), wanted)) return yield scene.inputs.tree;
  const changes = changesFor(scene, wanted);
  if (changes.length > mostChanges) {
    throw new PortalError("refused", { message: `A change can alter ${mostChanges} fields at most.`, remedy: "Make it in several steps." });
  }
  const setters = await settersOf(scene, wanted as Json);
  const isOwn: MayEdit = ({ site, isFixed, isDedicated }) => !isFixed && scene.owns(site.file) && (isDedicated || latitude.editsRules);
  const isUnshared: MayEdit = (setter) => isOwn(setter) && !setter.isShared();
  const ways: [mayEdit: MayEdit, form: PatchFormat][] = [
    [isOwn, "merge"],
    [isUnshared, "merge"],
    [(setter) => isOwn(setter) && setter.isDedicated, "merge"],
    // A strategic merge cannot say everything: it keeps the quotes of the value that it replaces, and drops nulls.
    [isOwn, "operations"],
    [isUnshared, "operations"],
    [() => false, "merge"],
    [() => false, "operations"],
  ];
  for (const [mayEdit, form] of ways) {
    const draft = new Draft(scene.inputs.tree);
    const covered = await edit(draft, changes, setters, mayEdit);
    if (covered.length > 0 && !scene.inputs.top) return;
    if (covered.length > 0) await addOverlayPatch(draft, scene, covered, wanted as Json, form);
    yield draft.tree;
  }
  if (latitude.overrides) yield* overriding(scene, wanted, setters, isUnshared);
}
