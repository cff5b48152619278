// Tells a CRD or policy that cannot be read from the other things that its folder may hold.
import { readManifests, type TextLocation } from "@/lib/manifests/read";
import { isCrd } from "@/lib/model/crd";
import { groupOf, isJsonObject, isResource, valueAt, type Json } from "@/lib/model/resource";
import { xrdKind } from "@/lib/model/xrd";
import { groups } from "@/lib/policy/add-ons/gather";

/** Something in the `crds` or `policies` folders that is not in force. */
export interface DefinitionProblem {
  path: string;
  location?: TextLocation;
  /** The cause and the mend. */
  message: string;
  /** An error is a definition that should apply and cannot be read. A warning is something that Slipway never reads. */
  severity: "error" | "warning";
}

export const crdKinds = ["CustomResourceDefinition", xrdKind];
export const policyKinds = ["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"];

const policyGroup = "admissionregistration.k8s.io";
const addOnVersion = /\b((templates|constraints)\.gatekeeper\.sh|(?<![\w.])(policies\.)?kyverno\.io)\/v\d/;
const addOnGroups: Record<string, string> = { ConstraintTemplate: groups.templates, ValidatingPolicy: groups.kyverno };

export function placeOf({ path, location }: DefinitionProblem): string {
  return location ? `${path}:${location.line}` : path;
}

export function describeProblem(problem: DefinitionProblem): string {
  return `${placeOf(problem)}: ${problem.message}`;
}

function isTemplate(path: string, text: string, { code }: { code?: string }): boolean {
  return /(^|\/)templates\//.test(path) ? text.includes("{{") : code === "template" && /^\s*\{\{/m.test(text);
}

/** Whether a file that does not parse was meant to declare one of the kinds. One saved as UTF-16 has a NUL beside each letter. */
export function isMeantToDeclare(kinds: string[], path: string, text: string, error: { code?: string }): boolean {
  const declared = [...text.replaceAll("\0", "").matchAll(/kind\W{0,20}(\w+)/gi)].map(([, kind]) => kind!);
  // A constraint can have any kind, so the add-ons' policies are told by their group.
  const isForAddOn = kinds.includes(policyKinds[0]!) && addOnVersion.test(text.replaceAll("\0", ""));
  return (isForAddOn || declared.some((kind) => kinds.includes(kind))) && !isTemplate(path, text, error);
}

export function syntaxProblem(kinds: string[], path: string, text: string): DefinitionProblem | undefined {
  const [error] = readManifests(text).errors;
  if (!error || !isMeantToDeclare(kinds, path, text, error)) return undefined;
  const { message, code: _code, ...location } = error;
  return { path, location, message, severity: "error" };
}

type Flaw = Pick<DefinitionProblem, "message" | "severity">;

export function flawOfCrd(document: Json): Flaw | undefined {
  // A kustomize patch of a CRD names neither its group nor its kind.
  const isWhole = ["group", "names"].some((key) => valueAt(document, ["spec", key]));
  const apiVersion = String(valueAt(document, ["apiVersion"]));
  if (!isWhole || (valueAt(document, ["kind"]) !== crdKinds[0] && groupOf(apiVersion) !== "apiextensions.k8s.io")) return undefined;
  if (apiVersion === "apiextensions.k8s.io/v1beta1")
    return { severity: "warning", message: "Kubernetes no longer takes v1beta1 CRDs, so this one is not used. Convert it to v1." };
  if (isCrd(document) && isResource(document) && document.spec.group && document.spec.versions.every(isJsonObject)) return undefined;
  return {
    severity: "error",
    message:
      "A CRD needs apiVersion apiextensions.k8s.io/v1, its kind, metadata.name, spec.group, spec.names.kind and a list of spec.versions. Check their spelling and indentation.",
  };
}

function flawOfAddOnPolicy(document: Json): Flaw | undefined {
  const [apiVersion, kind] = ["apiVersion", "kind"].map((key) => String(valueAt(document, [key]))) as [string, string];
  const group = Object.hasOwn(addOnGroups, kind) ? addOnGroups[kind] : undefined;
  const isSound = group
    ? isResource(document) && groupOf(apiVersion) === group
    : !addOnVersion.test(apiVersion) || (isResource(document) && groupOf(apiVersion) !== groups.templates);
  if (isSound) return undefined;
  const wanted = group ? `apiVersion ${group}/v1` : "its kind";
  return { severity: "error", message: `This policy needs ${wanted} and metadata.name. Check their spelling and indentation.` };
}

export function flawOfPolicy(document: Json): Flaw | undefined {
  const kind = String(valueAt(document, ["kind"]));
  const isInGroup = groupOf(String(valueAt(document, ["apiVersion"]))) === policyGroup;
  const isSound = policyKinds.includes(kind)
    ? isInGroup && typeof valueAt(document, ["metadata", "name"]) === "string"
    : !isInGroup || /^(\w+WebhookConfiguration|MutatingAdmissionPolicy(Binding)?)$/.test(kind);
  if (isSound) return flawOfAddOnPolicy(document);
  return {
    severity: "error",
    message: `A policy needs apiVersion ${policyGroup}/v1, the kind ${policyKinds.join(" or ")}, and metadata.name. Check their spelling and indentation.`,
  };
}
