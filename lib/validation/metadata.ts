import { compareText, escapeHtmlInJson, exceedsBytes, lowerCase, printJson, quote } from "@/lib/cel/go/print";
import { asPrefix, dnsLabel, dnsSubdomain, labelValue, qualifiedName, type NameProblem, type NameRule } from "@/lib/cel/names";
import type { Metadata } from "@/lib/model/resource";
import type { FieldError } from "@/lib/model/verdict";
import { fieldError, invalid, required, tooLong, type Explanation } from "./errors";
import { childPath, toPath, type FieldPath } from "./field-path";
import { plainNames, preview } from "./plain-messages";

export type ManagedFields = Partial<Record<"operation" | "fieldsType" | "manager" | "subresource", string>>;
export type ObjectMeta = Partial<Metadata> & {
  generateName?: string;
  deletionGracePeriodSeconds?: number;
  managedFields?: ManagedFields[];
};
type Owner = NonNullable<Metadata["ownerReferences"]>[number];

export interface Naming {
  name: NameRule;
  prefix: NameRule;
  plain: Explanation;
}

const slashes: NameRule = (name) =>
  ["/", "%"].filter((sign) => name.includes(sign)).map((sign) => ({ message: `may not contain '${sign}'` }));

export const subdomainNaming: Naming = {
  name: dnsSubdomain,
  prefix: asPrefix(dnsSubdomain),
  plain: { plain: plainNames.subdomain, code: "subdomain" },
};

/** The looser rule that the API server applies to embedded resources, and to resources that already exist. */
export const pathSegmentNaming: Naming = {
  name: (name) => (name === "." || name === ".." ? [{ message: `may not be '${name}'` }] : slashes(name)),
  prefix: slashes,
  plain: 'Must not be "." or "..", nor contain "/" or "%".',
};

export const standardFinalizers = ["kubernetes", "orphan", "foregroundDeletion"];

const maxAnnotationBytes = 256 * 1024;
const plainKey =
  "use only letters, digits, hyphens, underscores and dots, starting and ending with a letter or digit, " +
  'after an optional lowercase prefix such as "example.com/".';

function invalidName(at: FieldPath, name: string, { message, maxLength }: NameProblem, wrongCharacters: Explanation): FieldError {
  return invalid(at, name, message, maxLength ? `Must be ${maxLength} characters or fewer.` : wrongCharacters);
}

function checkName(errors: FieldError[], at: FieldPath, name: string, rule: NameRule, plain: Explanation): void {
  for (const problem of rule(name)) errors.push(invalidName(at, name, problem, plain));
}

/** The API server's `field` names only the map or list. `path` goes on to the key or item, so that the error is shown there. */
function checkKey(errors: FieldError[], at: FieldPath, step: string | number, key: string, checked = key): void {
  for (const { message, maxLength } of qualifiedName(checked)) {
    const plain = `${preview(key)} is not a valid key: ${maxLength ? `each part must be ${maxLength} characters or fewer.` : plainKey}`;
    errors.push({ ...invalid(at, key, message, plain), path: toPath(childPath(at, step)) });
  }
}

export function checkLabels(errors: FieldError[], at: FieldPath, labels: Record<string, string>): void {
  for (const [key, value] of Object.entries(labels)) {
    checkKey(errors, at, key, key);
    for (const problem of labelValue(value))
      errors.push({ ...invalidName(at, value, problem, plainNames.labelValue), path: toPath(childPath(at, key)) });
  }
}

export function checkAnnotations(errors: FieldError[], at: FieldPath, annotations: Record<string, string>): void {
  for (const key of Object.keys(annotations)) checkKey(errors, at, key, key, lowerCase(key));
  if (exceedsBytes(Object.entries(annotations).flat().join(""), maxAnnotationBytes)) {
    errors.push(tooLong(at, maxAnnotationBytes, "Annotations must be 256 KiB or less in all."));
  }
}

/** A Go struct prints its fields in their declared order. */
function invalidOwners(at: FieldPath, owners: Owner | Owner[], detail: string, plain: string): FieldError {
  const json = JSON.stringify(owners, ["apiVersion", "kind", "name", "uid", "controller", "blockOwnerDeletion"]);
  return fieldError(at, "FieldValueInvalid", `Invalid value: ${escapeHtmlInJson(json)}: ${detail}`, plain);
}

function checkOwners(errors: FieldError[], at: FieldPath, owners: Owner[]): void {
  let controller: string | undefined;
  owners.forEach((owner, index) => {
    const parts = owner.apiVersion.split("/");
    const present = { apiVersion: parts.length <= 2 && parts.at(-1), kind: owner.kind, name: owner.name, uid: owner.uid };
    for (const key of ["apiVersion", "kind", "name", "uid"] as const) {
      if (present[key]) continue;
      const detail = key === "apiVersion" ? "version must not be empty" : "must not be empty";
      const error = invalid(childPath(at, key), owner[key], detail, `An owner needs a valid ${key}.`);
      errors.push({ ...error, path: [...toPath(at), index, key] });
    }
    if (owner.kind === "Event" && /^\/?v1$/.test(owner.apiVersion)) {
      errors.push(invalidOwners(at, owner, "/v1, Kind=Event is disallowed from being an owner", "An Event cannot be an owner."));
    }
    if (!owner.controller) return;
    const name = `${owner.kind}/${owner.name}`;
    const detail = `Only one reference can have Controller set to true. Found "true" in references for ${controller} and ${name}`;
    if (controller) errors.push(invalidOwners(at, owners, detail, "Only one owner can be the controller."));
    controller ??= name;
  });
}

function checkFinalizers(errors: FieldError[], at: FieldPath, finalizers: string[]): void {
  finalizers.forEach((finalizer, index) => checkKey(errors, at, index, finalizer));
  if (finalizers.includes("orphan") && finalizers.includes("foregroundDeletion")) {
    const detail = "finalizer orphan and foregroundDeletion cannot be both set";
    errors.push(invalid(at, finalizers, detail, 'Use "orphan" or "foregroundDeletion", not both.'));
  }
}

/** The API server's suffix is five random letters and digits. */
export function generatedName(prefix: string): string {
  return `${prefix.slice(0, 58)}xxxxx`;
}

export function checkMetadata(errors: FieldError[], at: FieldPath, metadata: ObjectMeta, naming: Naming): void {
  const { name, generateName, namespace, generation = 0, labels, annotations, ownerReferences, finalizers } = metadata;
  if (generateName) checkName(errors, childPath(at, "generateName"), generateName, naming.prefix, naming.plain);
  if (name) checkName(errors, childPath(at, "name"), name, naming.name, naming.plain);
  else errors.push(required(childPath(at, "name"), "name or generateName is required"));
  if (namespace) checkName(errors, childPath(at, "namespace"), namespace, dnsLabel, plainNames.label);
  if (generation < 0)
    errors.push(invalid(childPath(at, "generation"), generation, "must be greater than or equal to 0", "Must be 0 or more."));
  if (labels) checkLabels(errors, childPath(at, "labels"), labels);
  if (annotations) checkAnnotations(errors, childPath(at, "annotations"), annotations);
  if (ownerReferences) checkOwners(errors, childPath(at, "ownerReferences"), ownerReferences);
  if (finalizers) checkFinalizers(errors, childPath(at, "finalizers"), finalizers);
}

/** An update may not set the deletion timestamp or grace period, nor add a finalizer to a resource that is being deleted. */
export function checkDeletionFields(errors: FieldError[], at: FieldPath, metadata: ObjectMeta, old: ObjectMeta): void {
  for (const key of ["deletionTimestamp", "deletionGracePeriodSeconds"] as const) {
    // The API server restores an existing timestamp, whatever the update says.
    if (metadata[key] === undefined || metadata[key] === old[key] || (key === "deletionTimestamp" && old[key])) continue;
    errors.push(invalid(childPath(at, key), metadata[key], "field is immutable", `Remove ${key}, which only the API server writes.`));
  }
  if (!old.deletionTimestamp) return;
  const known = new Set(old.finalizers);
  const added = [...new Set(metadata.finalizers)].filter((name) => !known.has(name)).sort(compareText);
  if (added.length === 0) return;
  const found = `[]string{${added.map(quote).join(", ")}}`;
  const message = `Forbidden: no new finalizers can be added if the object is being deleted, found new finalizers ${found}`;
  errors.push(
    fieldError(childPath(at, "finalizers"), "FieldValueForbidden", message, "Cannot gain a finalizer while it is being deleted."),
  );
}

/** Removes repeated owner references from the metadata, and returns the API server's warning if there were any. */
export function dropRepeatedOwners(at: FieldPath, metadata: ObjectMeta): FieldError[] {
  if (!metadata.ownerReferences) return [];
  const seen = new Set<string>();
  const repeated = new Set(metadata.ownerReferences.filter((owner) => seen.size === seen.add(printJson(owner)).size));
  if (repeated.size === 0) return [];
  metadata.ownerReferences = metadata.ownerReferences.filter((owner) => !repeated.has(owner));
  const message =
    ".metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, and may reject such requests as " +
    `early as 1.24; please fix your requests; duplicate UID(s) observed: ${Array.from(repeated, ({ uid }) => uid).join(", ")}`;
  return [fieldError(childPath(at, "ownerReferences"), "Warning", message, "An owner is listed twice.")];
}

export function finalizerWarnings(at: FieldPath, { finalizers }: ObjectMeta, previous: ObjectMeta | undefined): FieldError[] {
  if (!finalizers) return [];
  const known = [...standardFinalizers, ...(previous?.finalizers ?? [])];
  return finalizers
    .filter((name) => !name.includes("/") && !known.includes(name))
    .map((name) => {
      const advice = `prefer a domain-qualified finalizer name${name.includes(".") ? " including a path (/)" : ""}`;
      const message = `${quote(name)}: ${advice} to avoid accidental conflicts with other finalizer writers`;
      return fieldError(
        childPath(at, "finalizers"),
        "Warning",
        message,
        `Give ${preview(name)} a prefix of your own, such as "example.com/".`,
      );
    });
}
