// Edits values where they are decided. For a syncer's setting, that means editing the syncer's object in the same way, and so on up.
import { deepEqual } from "fast-equals";
import { Tree } from "@/lib/git/tree";
import { withChanges, withValue } from "@/lib/manifests/edit";
import { changesBetween, upToList } from "@/lib/manifests/value-changes";
import { PortalError } from "@/lib/model/errors";
import type { FieldChange } from "@/lib/model/merge-patch";
import { keyOf, refOf, valueAt, type Json, type Resource } from "@/lib/model/resource";
import { Search } from "@/lib/render/discovery/search";
import { readInputs } from "@/lib/render/render";
import type { Inputs } from "@/lib/render/renderer";
import { describePin, describeSync, type Declaration, type Sync } from "@/lib/render/source";
import { expandApplicationSet } from "@/lib/syncers/argo-cd/application-set";
import { spelledBySyncer } from "@/lib/syncers/kustomize-settings";
import { settersOf, type Setter } from "../setters/setters";
import { unitContextOf, type UnitContext } from "../setters/unit-context";
import { Draft, draftOf, syncerSettingsOf } from "./draft";
import { unapplied, type Unapplied } from "./unapply";

export type MayEdit = (setter: Setter) => boolean;

interface Write {
  setter: Setter;
  change: FieldChange;
  isSetBelow: boolean;
}

/** The edits that make a change where its value is decided, or undefined if a new patch must override it. */
function writesFor(asked: FieldChange, setters: Setter[], mayEdit: MayEdit): Write[] | undefined {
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
export async function editSetters(draft: Draft, changes: FieldChange[], setters: Setter[], mayEdit: MayEdit): Promise<FieldChange[]> {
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

function cannotEdit(sync: Sync, why: string): PortalError {
  return new PortalError("refused", {
    message: `The value is decided by ${describeSync(sync)}, ${why}.`,
    remedy: "Change it there by hand.",
  });
}

/** Edits a syncer's object, or a ConfigMap of variables. */
async function editDeclared(
  draft: Draft,
  { workspace, inputs: { source } }: UnitContext,
  declaration: Declaration,
  revise: (resource: Resource) => Json | undefined | Promise<Json | undefined>,
): Promise<void> {
  const inputs = await readInputs(workspace, draft.tree, declaration.source, declaration.unit, { skipsRemotes: true });
  const context = await unitContextOf(workspace, inputs, declaration.ref, (resource, target) => keyOf(refOf(resource)) === keyOf(target));
  if (!context.applied || inputs.release) throw cannotEdit(source.sync!, "which a Helm chart generates");
  if (declaration.source.sync?.pin) throw cannotEdit(source.sync!, `and ${describePin(declaration.source.sync)}`);
  const asked = (await revise(context.applied)) as Resource;
  const rest = unapplied(context, asked);
  const own = draftOf({ inputs: { ...inputs, tree: draft.tree } });
  const changes = changesBetween(context.rendered as Json, rest.wanted as Json);
  const left = await editSetters(own, changes, await settersOf(context, rest.wanted as Json), ({ isFixed }) => !isFixed);
  if (left.length > 0) throw cannotEdit(source.sync!, "in a way that Slipway cannot edit");
  draft.tree = await finish(own, context, rest);
}

/** The set with those fields of one of its Applications changed. What a generator's file decides is edited there. */
async function tracedThrough(
  draft: Draft,
  { workspace, inputs }: UnitContext,
  set: Resource,
  changes: FieldChange[],
): Promise<Json | undefined> {
  const sync = inputs.source.sync!;
  const { applications } = await expandApplicationSet(set, new Search(workspace, draft.tree, new Map(), []).generatorFiles());
  const generated = applications.find(({ application }) => application.metadata.name === sync.syncer.name);
  let edited = set as Json | undefined;
  for (const change of changes) {
    const edit = generated?.trace(change.path, change.after);
    if (!edit) throw cannotEdit(sync, "whose ApplicationSet has no one parameter for it");
    if (edit.file) await draft.revise({ file: edit.file, document: 0, path: edit.path }, () => edit.value);
    else edited = withValue(edited, edit.path, edit.value);
  }
  return edited;
}

/** The changes to the syncer's settings that a draft has made through `syncerFile`. */
function settingChangesIn({ syncerSettings: edited }: Draft, inputs: Inputs): FieldChange[] {
  const { settings, release, top } = inputs;
  const original = syncerSettingsOf(inputs);
  if (release || !original) return changesBetween(original, edited);
  const respelled = Object.keys(original).reduce<Json | undefined>((all, field) => {
    if (deepEqual(original[field], valueAt(edited, [field]))) return all;
    const { path, value } = spelledBySyncer(top!.merged!.tool, settings, field, valueAt(edited, [field]));
    return withValue(all, path, value);
  }, settings);
  return changesBetween(settings, respelled);
}

/** Writes what the draft has changed in the syncer's settings and variables, and answers the whole edited tree. */
export async function finish(draft: Draft, context: UnitContext, rest?: Omit<Unapplied, "wanted">): Promise<Tree> {
  const { overrides, source } = context.inputs;
  const { sync } = source;
  const changes = [...settingChangesIn(draft, context.inputs), ...(rest?.settings ?? [])];
  for (const [name, value] of rest?.variables ?? []) {
    const configMap = sync!.variableSources?.[name];
    if (configMap) await editDeclared(draft, context, configMap, (resource) => withValue(resource as Json, ["data", name], value));
    else changes.push({ path: ["postBuild", "substitute", name], after: value });
  }
  const own: FieldChange[] = [];
  for (const change of changes) {
    const override = overrides.findLast(({ settings }) => valueAt(settings, upToList(change.path)) !== undefined);
    if (override) await draft.revise({ file: override.file, document: 0, path: change.path }, () => change.after);
    else own.push({ ...change, path: [...sync!.settingsPath, ...change.path] });
  }
  if (own.length === 0) return draft.tree;
  if (!sync!.declaration) throw cannotEdit(sync!, "so no pull request can change it");
  const beforeTracing = draft.tree;
  const traced = new Draft(beforeTracing);
  await editDeclared(draft, context, sync!.declaration, (syncer) =>
    syncer.kind === "ApplicationSet" ? tracedThrough(traced, context, syncer, own) : (withChanges(syncer, own) as Json),
  );
  for (const { path, after } of await traced.tree.differencesFrom(beforeTracing))
    await draft.write(path, String(await traced.tree.read(after!)));
  return draft.tree;
}
