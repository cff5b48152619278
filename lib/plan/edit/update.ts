import { Tree } from "@/lib/git/tree";
import { changesBetween, isSameResource, overlaps, withoutEmptyMetadata } from "@/lib/manifests/value-changes";
import { PortalError, unlessRefused } from "@/lib/model/errors";
import type { FieldChange } from "@/lib/model/merge-patch";
import type { Json, Resource } from "@/lib/model/resource";
import { withoutHashes } from "@/lib/render/kustomize/generated-names";
import { planContextOf, type PlanContext } from "../context";
import { checkEditableFields } from "../limits";
import { copiedFieldsOf } from "../setters/replacement";
import { settersOf, type Setter } from "../setters/setters";
import { draftOf, syncerFile } from "./draft";
import { editSetters, finish, type MayEdit } from "./in-place";
import { addOverlayPatch, addPatchTransformer, type PatchFormat } from "./overlay-patch";
import { unapplied, type Unapplied } from "./unapply";

/** Trees that may do what was asked, best first. The proof picks among them. */
export type Attempts = AsyncGenerator<Tree>;

const mostChanges = 1000;

function changesFor({ rendered }: PlanContext, { wanted }: Unapplied): FieldChange[] {
  return changesBetween(withoutEmptyMetadata(rendered!) as Json, withoutEmptyMetadata(wanted) as Json);
}

/** Edits what can be edited, and overrides whatever still renders otherwise. */
async function* overriding(context: PlanContext, asked: Resource, setters: Setter[], mayEdit: MayEdit): Attempts {
  const rest = unapplied(context, asked);
  const changes = changesFor(context, rest);
  // Moving one of several things that the repository keeps equal, such as a service and its migration job, is for a person to decide.
  // So is overriding the syncer from within the directory, after which its setting would seem to count and would not.
  const copied = await copiedFieldsOf(context);
  const isBound = (change: FieldChange): boolean =>
    copied.some((field) => overlaps(field, change.path)) ||
    setters.some((setter) => setter.sets(change) && (setter.location.file === syncerFile || (setter.keepsInStep && setter.isShared())));
  if (!context.overlay || context.overlay !== context.inputs.top || changes.some(isBound)) return;
  for (const allowed of [mayEdit, () => false]) {
    const draft = draftOf(context);
    await editSetters(draft, changes, setters, allowed);
    const edited = await unlessRefused(planContextOf(context, await finish(draft, context, rest), context.inputs.path));
    if (!edited?.applied) continue;
    // A new resource must not lose the syncer's annotations that its overlay gives to all.
    checkEditableFields(edited.applied, withoutHashes(asked, edited.generatedNames));
    const left = changesFor(edited, unapplied(edited, asked));
    if (left.length > 0) await addPatchTransformer(draft, edited, left);
    yield draft.tree;
  }
}

/**
 * Ways to make the context's target render as `asked`. With `editsCommonSettings`, a setting for every resource may be edited while the
 * target is the only resource that it applies to.
 */
export async function* updateAttempts(context: PlanContext, asked: Resource, { editsCommonSettings = true } = {}): Attempts {
  if (isSameResource(context.applied, withoutHashes(asked, context.generatedNames))) return yield context.inputs.tree;
  const rest = unapplied(context, asked);
  const [wanted, changes] = [rest.wanted as Json, changesBetween(context.rendered as Json, rest.wanted as Json)];
  if (changes.length > mostChanges) {
    throw new PortalError("refused", { message: `A change can alter ${mostChanges} fields at most.`, remedy: "Make it in several steps." });
  }
  const setters = await settersOf(context, wanted);
  const hasOwnValues = setters.some(({ isDefault, location: { file } }) => !isDefault && file !== syncerFile && context.owns(file));
  const hasInlineValues = context.inputs.release?.layers.some(({ setting }) => setting);
  const isOwn: MayEdit = ({ location, isFixed, isDedicated, isDefault }) =>
    !isFixed &&
    context.owns(location.file) &&
    (isDedicated || editsCommonSettings) &&
    !(isDefault && (hasOwnValues || hasInlineValues) && !context.isForSeveral);
  const isUnshared: MayEdit = (setter) => isOwn(setter) && !setter.isShared();
  const ways: [mayEdit: MayEdit, form: PatchFormat][] = [
    [isOwn, "entries"],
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
    const draft = draftOf(context);
    const overridden = await editSetters(draft, changes, setters, mayEdit);
    if (overridden.length > 0 && !context.overlay) continue;
    if (overridden.length > 0) await addOverlayPatch(draft, context, overridden, wanted, form);
    yield await finish(draft, context, rest);
  }
  yield* overriding(context, asked, setters, isUnshared);
}
