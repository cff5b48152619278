import { formatPath, isJsonObject, valueAt, type Json, type JsonObject, type Path } from "@/lib/model/resource";
import { childOf, fieldAt, isScalar, type Field } from "./field";
import { blankResource, namePath, namespacePath, ownerPath, type Form } from "./form";
import { readFreeForm, readResource } from "./manifest";
import { valueOf } from "./text";
import { withValue, withValues } from "./values";

export interface Preset {
  name: string;
  description?: string;
  /** Part of a resource. A key at the top may be a dotted path. */
  values: JsonObject;
}

const shorthands = new Map([
  ["name", namePath],
  ["namespace", namespacePath],
  ["owner", ownerPath],
]);

function stepsIn(field: Field, steps: string[]): Path | undefined {
  const [step, ...rest] = steps;
  if (step === undefined) return [];
  if (field.shape === "free-form") return steps;
  // A map's key may hold dots, as `example.com/team` does.
  if (field.shape === "map" && isScalar(field.item)) return [steps.join(".")];
  if (field.shape === "list" && !/^\d+$/.test(step)) return undefined;
  const child = childOf(field, step);
  const inner = child && stepsIn(child, rest);
  return inner && [field.shape === "list" ? Number(step) : step, ...inner];
}

/** The field that `spec.ports[0].name`, `spec.ports.0.name` or a shorthand names. */
function pathNamed({ root }: Form, name: string): Path | undefined {
  return stepsIn(root, shorthands.get(name) ?? name.replace(/\[([^\]]*)\]/g, ".$1").split("."));
}

export function withPreset(form: Form, resource: JsonObject, { values }: Preset): JsonObject {
  const entries = Object.entries(values) as [string, Json][];
  return entries.reduce((filled, [name, value]) => withValues(form.root, filled, value, pathNamed(form, name) ?? [name]), resource);
}

function withText({ root }: Form, resource: JsonObject, path: Path, text: string, notes: string[]): JsonObject {
  const field = fieldAt(root, path);
  if (field && isScalar(field)) return withValue(root, resource, path, valueOf(field, text));
  if (field?.shape === "list" && isScalar(field.item) && !text.trim().startsWith("[")) {
    const items = valueAt(resource, path);
    return withValue(root, resource, [...path, Array.isArray(items) ? items.length : 0], valueOf(field.item, text));
  }
  const { value, problem, warnings } = readFreeForm(text);
  notes.push(...warnings.map((warning) => `${formatPath(path)} in the link: ${warning}`));
  return withValue(root, resource, path, problem ? text : value);
}

/** The resource that a link asks for: `resource`, then `preset`, then single fields. `notes` name what could not be used. */
export function prefill(form: Form, query: URLSearchParams, presets: Preset[]): { resource: JsonObject; notes: string[] } {
  const notes: string[] = [];
  let resource = blankResource(form);

  const whole = query.get("resource");
  if (whole) {
    const parsed = readResource(form, whole);
    notes.push(
      ...parsed.notes,
      ...parsed.warnings.map(({ message }) => message),
      ...parsed.problems.map(({ message }) => `The resource in the link was not used. ${message}`),
    );
    resource = parsed.resource ?? resource;
  }

  const presetName = query.get("preset");
  const preset = presets.find(({ name }) => name === presetName);
  if (preset) resource = withPreset(form, resource, preset);
  else if (presetName) notes.push(`The link names a preset that is not on offer: ${presetName}.`);

  for (const [name, text] of query) {
    const path = name === "kind" || name === "apiVersion" ? undefined : pathNamed(form, name);
    if (path) resource = withText(form, resource, path, text, notes);
    else if (name.includes(".")) notes.push(`The link names a field that ${form.kind} does not have: ${name}.`);
  }
  return { resource: isJsonObject(resource.metadata) ? resource : withValue(form.root, resource, ["metadata"], {}), notes };
}
