import type { Tree } from "@/lib/git/tree";
import { PortalError, unlessRefused } from "@/lib/model/errors";
import type { Json, Resource } from "@/lib/model/resource";
import { withEffectiveNamespace } from "@/lib/render/identity";
import { planContextOf, type PlanContext } from "../context";
import { checkEditableFields } from "../limits";
import { copiedFieldsOf } from "../setters/replacement";
import { settersOf, type Setter } from "../setters/setters";
import { changesBetween, isSameResource, overlaps, type ValueChange } from "../value-changes";
import { Draft } from "./draft";
import { addOverlayPatch, addPatchTransformer, type PatchFormat } from "./overlay-patch";

/** Trees that may do what was asked, best first. The proof picks among them. */
export type Attempts = AsyncGenerator<Tree>;

const mostChanges = 1000;

type MayEdit = (setter: Setter) => boolean;

interface Write {
  setter: Setter;
  change: ValueChange;
  isSetBelow: boolean;
}

/** The edits that make a change where its value is decided, or undefined if a new patch must override it. */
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
    if (setter.acceptsAnyField && mayEdit(setter)) fallback = write;
    change = setter.beneath?.(change) ?? change;
  }
  return undefined;
}

/** Makes the changes where their values are decided, and returns those that it could not make there. */
async function edit(draft: Draft, changes: ValueChange[], setters: Setter[], mayEdit: MayEdit): Promise<ValueChange[]> {
  const planned = changes.map((change) => writesFor(change, setters, mayEdit));
  const writes = planned.flatMap((each) => each ?? []);
  for (const setter of new Set(writes.map((write) => write.setter))) {
    const own = writes.filter((write) => write.setter === setter);
    await draft.revise(setter.location, (old) =>
      own.reduce((value, { change, isSetBelow }) => setter.revised(value, change, isSetBelow), old),
    );
  }
  return changes.filter((_, index) => !planned[index]);
}

function changesFor({ rendered, environment, kinds }: PlanContext, wanted: Resource): ValueChange[] {
  return changesBetween(withEffectiveNamespace(rendered!, environment, kinds) as Json, wanted as Json);
}

/** Edits what can be edited, and overrides whatever still renders otherwise. */
async function* overriding(context: PlanContext, wanted: Resource, setters: Setter[], mayEdit: MayEdit): Attempts {
  const changes = changesFor(context, wanted);
  // Moving one of several things that the repository keeps equal, such as a service and its migration job, is for a person to decide.
  const copied = await copiedFieldsOf(context);
  const isBound = (change: ValueChange): boolean =>
    copied.some((field) => overlaps(field, change.path)) ||
    setters.some((setter) => setter.keepsInStep && setter.sets(change) && setter.isShared());
  if (changes.some(isBound)) return;
  for (const allowed of [mayEdit, () => false]) {
    const draft = new Draft(context.inputs.tree);
    await edit(draft, changes, setters, allowed);
    const edited = await unlessRefused(planContextOf(context, draft.tree, context.inputs.path));
    if (!edited?.rendered) continue;
    // A new resource must not lose the syncer's annotations that its overlay gives to all.
    checkEditableFields(withEffectiveNamespace(edited.rendered, context.environment, context.kinds), wanted);
    const left = changesFor(edited, wanted);
    if (left.length > 0) await addPatchTransformer(draft, edited, left);
    yield draft.tree;
  }
}

/**
 * Ways to make the context's target render as `wanted`. With `editsCommonSettings`, a setting for every resource may be edited while the
 * target is the only resource that it applies to.
 */
export async function* updateAttempts(context: PlanContext, wanted: Resource, { editsCommonSettings = true } = {}): Attempts {
  if (isSameResource(withEffectiveNamespace(context.rendered!, context.environment, context.kinds), wanted))
    return yield context.inputs.tree;
  const changes = changesFor(context, wanted);
  if (changes.length > mostChanges) {
    throw new PortalError("refused", { message: `A change can alter ${mostChanges} fields at most.`, remedy: "Make it in several steps." });
  }
  const setters = await settersOf(context, wanted as Json);
  const isOwn: MayEdit = ({ location, isFixed, isDedicated }) =>
    !isFixed && context.owns(location.file) && (isDedicated || editsCommonSettings);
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
    const draft = new Draft(context.inputs.tree);
    const overridden = await edit(draft, changes, setters, mayEdit);
    if (overridden.length > 0 && !context.inputs.top) return;
    if (overridden.length > 0) await addOverlayPatch(draft, context, overridden, wanted as Json, form);
    yield draft.tree;
  }
  yield* overriding(context, wanted, setters, isUnshared);
}
