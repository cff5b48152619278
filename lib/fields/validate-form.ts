import { findingsOf, keylessEntries, type Finding } from "./findings";
import { namePath, namespacePath, type Form } from "./form";
import { imageErrors } from "./images";
import { readResource, type ParsedResource } from "./manifest";
import { isWithin } from "./values";
import { variableFindings } from "./variables";
import { findUnwritable } from "@/lib/manifests/unwritable";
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

/** What the server refuses although the schema allows it. */
function ownFindings(form: Form, resource: JsonObject, previous: JsonObject | undefined, errors: Finding[]): Finding[] {
  const images = findingsOf(form, resource, imageErrors(form.root.schema, form.images, previous, resource));
  const unwritable = findUnwritable(resource).map(({ path, message, remedy }): Finding => ({
    path,
    level: "error",
    text: `${message} ${remedy}`,
  }));
  return [
    ...images.filter(({ path }) => !errors.some((error) => isWithin(error.path, path))),
    ...unwritable,
    ...variableFindings(resource, previous),
  ];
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
    ...values.unreadable
      // A preset or a colleague's value may have replaced the row.
      .filter(({ path, isKey }) => !isKey || valueAt(resource, path) !== undefined)
      .map(({ path, problem, isKey }): Finding => ({ path, level: "error", text: problem, isKey })),
    ...(previous ? renameFindings(resource, previous) : namespaceFindings(form, resource, environment)),
    ...keylessEntries(form.root, resource).filter(({ path }) => valueAt(previous, path) === undefined),
    ...errors,
    ...ownFindings(form, resource, previous, errors),
    ...findingsOf(form, resource, verdict?.warnings ?? [], "warning"),
  ];
  const valid = !parsed?.problems.length && !findings.some(({ level }) => level === "error");
  return { resource, previous, parsed, findings, unchecked: verdict?.unchecked ?? [], valid };
}
