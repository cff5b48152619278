import { deepEqual } from "fast-equals";
import { findingsOf, keylessEntries, type Finding } from "./findings";
import { namePath, namespacePath, type Form } from "./form";
import { readResource, type ParsedResource } from "./manifest";
import { isWithin } from "./values";
import { valueAt, type JsonObject } from "@/lib/model/resource";
import type { Unchecked, Validate } from "@/lib/model/verdict";
import type { EnvironmentChoice } from "./form-setup";
import type { FormValues } from "./form-values";

export interface FormValidation {
  resource: JsonObject;
  previous?: JsonObject;
  /** This is present when the user typed or pasted the YAML. */
  parsed?: ParsedResource;
  findings: Finding[];
  unchecked: Unchecked[];
  valid: boolean;
}

function namespaceFindings(form: Form, resource: JsonObject, { name, namespaces, allowsOtherNamespaces }: EnvironmentChoice): Finding[] {
  const namespace = valueAt(resource, namespacePath);
  const at = (level: Finding["level"], text: string): Finding[] => [
    { path: namespacePath, level, text, unfilled: namespace === undefined },
  ];
  if (!form.namespaced)
    return namespace === undefined ? [] : at("error", `A ${form.kind} belongs to the whole cluster. Remove the namespace.`);
  if (namespace === undefined) return at("error", "Choose a namespace.");
  const known = namespaces.find((each) => each.name === namespace);
  if (!known && !allowsOtherNamespaces) return at("error", `In ${name}, choose one of: ${namespaces.map((each) => each.name).join(", ")}.`);
  const absent = known ? known.exists === false : namespaces.some(({ exists }) => exists !== undefined);
  return absent ? at("warning", `This namespace does not exist in ${name}. Nothing runs there until someone creates it.`) : [];
}

function renameFindings(resource: JsonObject, previous: JsonObject): Finding[] {
  return [namePath, namespacePath]
    .filter((path) => valueAt(resource, path) !== valueAt(previous, path))
    .map((path) => ({ path, level: "error", text: `An edit cannot change the ${path[1]}. Create a new resource instead.` }));
}

/** Warns of old values that the schema now forbids. Validation ratcheting lets them stay for as long as they are unchanged. */
function ratchetedValues(form: Form, resource: JsonObject, previous: JsonObject, validate: Validate, errors: Finding[]): Finding[] {
  // Ratcheting does not apply to admission policies, whose errors have other reasons.
  const ofSchema = validate(previous).errors.filter(({ reason }) => reason.startsWith("FieldValue"));
  return findingsOf(form, previous, ofSchema, "warning")
    .filter(({ path }) => path.length > 0 && deepEqual(valueAt(resource, path), valueAt(previous, path)))
    .filter(({ path }) => !errors.some((error) => isWithin(error.path, path)))
    .map((finding) => ({ ...finding, unfilled: false, text: `This may stay as it is, but a new value would be refused. ${finding.text}` }));
}

/** Validates the form without a request. Until the validator has loaded, the schema and the policies are not checked. */
export function validateForm(
  form: Form,
  values: Omit<FormValues, "reason" | "environment">,
  environment: EnvironmentChoice,
  validate?: Validate,
): FormValidation {
  const resource = JSON.parse(values.resource) as JsonObject;
  const previous = values.base ? (JSON.parse(values.base.resource) as JsonObject) : undefined;
  const parsed = values.yaml === null ? undefined : readResource(form, values.yaml);
  const verdict = validate?.(resource, previous);
  const errors = findingsOf(form, resource, verdict?.errors ?? []);
  const findings: Finding[] = [
    ...values.unreadable.map(({ path, problem }): Finding => ({ path, level: "error", text: problem })),
    ...(previous ? renameFindings(resource, previous) : namespaceFindings(form, resource, environment)),
    ...keylessEntries(form.root, resource).filter(({ path }) => valueAt(previous, path) === undefined),
    ...errors,
    ...findingsOf(form, resource, verdict?.warnings ?? [], "warning"),
    ...(previous && validate ? ratchetedValues(form, resource, previous, validate, errors) : []),
  ];
  const valid = !parsed?.problems.length && !findings.some(({ level }) => level === "error");
  return { resource, previous, parsed, findings, unchecked: verdict?.unchecked ?? [], valid };
}
