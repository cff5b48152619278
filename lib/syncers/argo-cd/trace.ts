// Finds the one edit that makes a field of a generated Application what is wanted. Candidates come most particular first,
// and the answer is the first that really gives that value when the Application is generated again.
import { deepEqual } from "fast-equals";
import { resolvePlain } from "@/lib/manifests/read-scalars";
import { isJsonObject, valueAt, type Json, type Path, type Resource } from "@/lib/model/resource";
import { marker, textAtMarker } from "../marker";
import type { ApplicationTemplate } from "./application-template";
import { ExpansionError } from "./limits";
import { childOf, type ParameterSet, type Written } from "./parameter-set";
import { isTemplated } from "./templates";

interface Search {
  template: ApplicationTemplate;
  set: ParameterSet;
  application: Resource;
  path: Path;
  wanted: Json | undefined;
  /** The Application once the edit is made. Undefined if it would fail or be gone. */
  after(edit: Written): Resource | undefined;
}

/** An action, with the spaces that it trims. */
const action = /((?:(?<!\s)\s+(?=\{\{-\s))?\{\{.*?(?:\s-\}\}\s*|\}\}))/s;

const isScalar = (value: Json | undefined): value is string | number | boolean => value !== undefined && typeof value !== "object";
const stepsOf = (value: Json | undefined): Path =>
  Array.isArray(value) ? [...value.keys()] : isJsonObject(value) ? Object.keys(value) : [];
const descendantOf = (written: Written, path: Path): Written => path.reduce(childOf, written);

function* nodesIn(written: Written): Generator<Written> {
  yield written;
  for (const step of stepsOf(written.value)) yield* nodesIn(childOf(written, step));
}

/** The deepest path that holds the whole difference. A caller may give a list whole when one item changed. */
function narrowed(path: Path, current: Json | undefined, wanted: Json | undefined): [Path, Json | undefined] {
  const areLists = Array.isArray(current) && Array.isArray(wanted) && current.length === wanted.length;
  const steps = areLists || (isJsonObject(current) && isJsonObject(wanted)) ? [...new Set([...stepsOf(current), ...stepsOf(wanted)])] : [];
  const [step, ...more] = steps.filter((each) => !deepEqual(valueAt(current, [each]), valueAt(wanted, [each])));
  return step === undefined || more.length > 0
    ? [path, wanted]
    : narrowed([...path, step], valueAt(current, [step]), valueAt(wanted, [step]));
}

/** The text to put in place of the marker, so that the field comes out as wanted. */
function solved({ after, path, wanted }: Search, marked: Written): string | undefined {
  const output = valueAt(after(marked), path);
  return typeof output === "string" && isScalar(wanted) ? textAtMarker(output, String(wanted)) : undefined;
}

function* wholeValueEdits(search: Search, leaf: Written): Generator<Written> {
  const text = solved(search, { ...leaf, value: marker });
  if (text === undefined) return;
  const typed = String(resolvePlain(text)) === text ? resolvePlain(text) : text;
  for (const value of typeof (leaf.value ?? "") === "string" ? [text, typed] : [typed, text]) yield { ...leaf, value };
}

/** Edits of one stretch of text between a template's actions. */
function* literalEdits(search: Search, written: Written): Generator<Written> {
  const pieces = String(written.value).split(action);
  for (let index = 0; index < pieces.length; index += 2) {
    const text = solved(search, { ...written, value: pieces.with(index, marker).join("") });
    if (text !== undefined) yield { ...written, value: pieces.with(index, text).join("") };
  }
}

function* parameterEdits(search: Search, sources: Written[]): Generator<Written> {
  const { application, path, wanted } = search;
  const current = valueAt(application, path);
  const text = isScalar(current) ? String(current).toLowerCase() : undefined;
  for (const source of sources) {
    for (const node of nodesIn(source)) {
      if (typeof node.value === "string" && node.file === undefined && isTemplated(node.value)) yield* literalEdits(search, node);
      else if (isScalar(node.value) && text?.includes(String(node.value).toLowerCase())) yield* wholeValueEdits(search, node);
      // A templatePatch can copy a whole list or map of parameters into the Application.
      if (typeof node.value !== "object" || search.template.patch.value === undefined) continue;
      for (let length = path.length; length > 1; length--)
        if (deepEqual(node.value, valueAt(application, path.slice(0, length))))
          yield { ...descendantOf(node, path.slice(length)), value: wanted };
    }
  }
}

/** `{{ .tag | default "latest" }}` is decided by a parameter that the element does not have yet. */
function* newParameterEdits(search: Search, text: Json | undefined): Generator<Written> {
  const [home] = search.set.own;
  if (!home || typeof text !== "string") return;
  const actions = text.split(action).filter((_, index) => index % 2 === 1);
  for (const [, name] of actions.join("").matchAll(/[\s({]\$?\.([\w.]+)/g)) {
    const path = name!.split(".");
    if (valueAt(search.set.parameters, path) === undefined) yield* wholeValueEdits(search, descendantOf(home, path));
  }
}

/** Edits of each place where the text has the field's value as it is. */
function* occurrenceEdits({ application, path, wanted }: Search, written: Written): Generator<Written> {
  const [text, current] = [written.value, valueAt(application, path)];
  if (typeof text !== "string" || !isScalar(current) || !isScalar(wanted) || current === "") return;
  const old = String(current);
  for (let at = text.indexOf(old); at >= 0; at = text.indexOf(old, at + 1))
    for (const fresh of [String(wanted), JSON.stringify(wanted)])
      yield { ...written, value: text.slice(0, at) + fresh + text.slice(at + old.length) };
}

/** What a template must hold to give `wanted`. The parts that stay keep their parameters, and undefined means that one would be lost. */
function rewritten(
  template: Json | undefined,
  current: Json | undefined,
  wanted: Json | undefined,
): { value: Json | undefined } | undefined {
  if (deepEqual(current, wanted)) return { value: template };
  if (!isTemplated(template) || wanted === undefined) return { value: wanted };
  if (typeof template !== "object" || typeof wanted !== "object" || Array.isArray(template) !== Array.isArray(wanted)) return undefined;
  if (stepsOf(template).some((step) => isTemplated(step))) return undefined;
  const find = (list: Json | undefined, item: Json | undefined): number => (list as Json[]).findIndex((each) => deepEqual(each, item));
  const members = stepsOf(wanted).map((step) => {
    const member = valueAt(wanted, [step]);
    let from = step;
    if (Array.isArray(current) && !deepEqual(current[step as number], member)) {
      // An item may have moved. Failing that, it is a change of the item at its index, unless that one has moved.
      from = find(current, member);
      if (from < 0 && find(wanted, current[step as number]) < 0) from = step;
    }
    return rewritten(valueAt(template, [from]), valueAt(current, [from]), member);
  });
  if (!members.every((member) => member !== undefined)) return undefined;
  const values = members.map(({ value }) => value as Json);
  return { value: Array.isArray(wanted) ? values : Object.fromEntries(stepsOf(wanted).map((step, index) => [step, values[index]])) };
}

function* candidates(search: Search): Generator<Written> {
  const { template, set, application, path, wanted } = search;
  const text = valueAt(template.merged(), path);
  yield* parameterEdits(search, set.own);
  for (const each of [text, template.patch.value]) yield* newParameterEdits(search, each);
  yield* parameterEdits(search, set.shared);
  for (const each of set.shared) if (typeof each.value === "string") yield* occurrenceEdits(search, each);
  const field = descendantOf(template.layerOf(path), path);
  const whole = rewritten(field.value, valueAt(application, path), wanted);
  if (whole) yield { ...field, value: whole.value };
  else if (typeof field.value === "string") yield* literalEdits(search, field);
  yield* occurrenceEdits(search, template.patch);
}

export function traceField(
  template: ApplicationTemplate,
  set: ParameterSet,
  application: Resource,
  field: Path,
  value: Json | undefined,
): Written | undefined {
  const [path, wanted] = narrowed(field, valueAt(application, field), value);
  const after = (edit: Written): Resource | undefined => {
    try {
      return template.render(set.after(edit), edit);
    } catch (error) {
      if (error instanceof ExpansionError) return undefined;
      throw error;
    }
  };
  const isRename = deepEqual(path, ["metadata", "name"]);
  template.templates.budget.renew();
  for (const edit of candidates({ template, set, application, path, wanted, after })) {
    const result = after(edit);
    // Under another name it would be a new Application, and Argo CD would delete this one.
    if (result && deepEqual(valueAt(result, field), value) && (isRename || result.metadata.name === application.metadata.name)) return edit;
  }
  return undefined;
}
