import { deepEqual } from "fast-equals";
import { findingsOf, keylessEntries, type Finding } from "@/lib/fields/findings";
import { namePath, namespacePath, type Form } from "@/lib/fields/form";
import { readResource, type Reading } from "@/lib/fields/manifest";
import { isWithin } from "@/lib/fields/values";
import { valueAt, type JsonObject } from "@/lib/model/resource";
import type { Unchecked, Validate } from "@/lib/model/verdict";
import type { EnvironmentChoice } from "@/lib/fields/form-setup";
import type { Values } from "./values";

export interface Judgement {
  resource: JsonObject;
  previous?: JsonObject;
  /** Present when the YAML is the person's own text. */
  reading?: Reading;
  findings: Finding[];
  unchecked: Unchecked[];
  valid: boolean;
}

function placeFindings(form: Form, resource: JsonObject, { name, namespaces, open }: EnvironmentChoice): Finding[] {
  const namespace = valueAt(resource, namespacePath);
  const at = (level: Finding["level"], text: string): Finding[] => [
    { path: namespacePath, level, text, unfilled: namespace === undefined },
  ];
  if (!form.namespaced)
    return namespace === undefined ? [] : at("error", `A ${form.kind} belongs to the whole cluster. Remove the namespace.`);
  if (namespace === undefined) return at("error", "Choose a namespace.");
  const known = namespaces.find((each) => each.name === namespace);
  if (!known && !open) return at("error", `In ${name}, choose one of: ${namespaces.map((each) => each.name).join(", ")}.`);
  const absent = known ? known.exists === false : namespaces.some(({ exists }) => exists !== undefined);
  return absent ? at("warning", `This namespace does not exist in ${name}. Nothing runs there until someone creates it.`) : [];
}

function renamings(resource: JsonObject, previous: JsonObject): Finding[] {
  return [namePath, namespacePath]
    .filter((path) => valueAt(resource, path) !== valueAt(previous, path))
    .map((path) => ({ path, level: "error", text: `An edit cannot change the ${path[1]}. Create a new resource instead.` }));
}

/** Old values that the schema now forbids. The API server lets them stay for as long as they are not touched. */
function tolerated(form: Form, resource: JsonObject, previous: JsonObject, validate: Validate, errors: Finding[]): Finding[] {
  // Policies, whose errors have other reasons, make no such exception.
  const ofSchema = validate(previous).errors.filter(({ reason }) => reason.startsWith("FieldValue"));
  return findingsOf(form, previous, ofSchema, "warning")
    .filter(({ path }) => path.length > 0 && deepEqual(valueAt(resource, path), valueAt(previous, path)))
    .filter(({ path }) => !errors.some((error) => isWithin(error.path, path)))
    .map((finding) => ({ ...finding, unfilled: false, text: `This may stay as it is, but a new value would be refused. ${finding.text}` }));
}

/** Everything that can be said of the values with no request. Until the validator has loaded, that leaves out its verdict. */
export function judge(
  form: Form,
  values: Omit<Values, "reason" | "environment">,
  environment: EnvironmentChoice,
  validate?: Validate,
): Judgement {
  const resource = JSON.parse(values.resource) as JsonObject;
  const previous = values.base ? (JSON.parse(values.base.resource) as JsonObject) : undefined;
  const reading = values.yaml === null ? undefined : readResource(form, values.yaml);
  const verdict = validate?.(resource, previous);
  const errors = findingsOf(form, resource, verdict?.errors ?? []);
  const findings: Finding[] = [
    ...values.unreadable.map(({ path, problem }): Finding => ({ path, level: "error", text: problem })),
    ...(previous ? renamings(resource, previous) : placeFindings(form, resource, environment)),
    ...keylessEntries(form.root, resource).filter(({ path }) => valueAt(previous, path) === undefined),
    ...errors,
    ...findingsOf(form, resource, verdict?.warnings ?? [], "warning"),
    ...(previous && validate ? tolerated(form, resource, previous, validate, errors) : []),
  ];
  const valid = !reading?.problems.length && !findings.some(({ level }) => level === "error");
  return { resource, previous, reading, findings, unchecked: verdict?.unchecked ?? [], valid };
}
