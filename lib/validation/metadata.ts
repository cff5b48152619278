import { compareText, escapeHtmlInJson, exceedsBytes, lowerCase, printJson, quote, utf8 } from "@/lib/cel/go/print";
import {
  asPrefix,
  dns1035Label,
  dnsLabel,
  dnsSubdomain,
  labelValue,
  qualifiedName,
  type NameProblem,
  type NameRule,
} from "@/lib/cel/names";
import type { JsonObject, Metadata } from "@/lib/model/resource";
import type { FieldError } from "@/lib/model/verdict";
import { fieldError, invalid, required, tooLong, type Explanation } from "./errors";
import { childPath, toPath, type FieldPath } from "./field-path";
import { plainNames, preview } from "./plain-messages";

type ManagedFields = Partial<Record<"operation" | "fieldsType" | "manager" | "subresource", string>>;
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

/** The server asks this little of embedded resources, and of a resource that already exists. */
export const pathSegmentNaming: Naming = {
  name: (name) => (name === "." || name === ".." ? [{ message: `may not be '${name}'` }] : slashes(name)),
  prefix: slashes,
  plain: 'Must not be "." or "..", nor contain "/" or "%".',
};

const mostAnnotationBytes = 256 * 1024;
const plainKey =
  "use only letters, digits, hyphens, underscores and dots, starting and ending with a letter or digit, " +
  'after an optional lowercase prefix such as "example.com/".';

function invalidName(place: FieldPath, name: string, { message, maxLength }: NameProblem, wrongCharacters: Explanation): FieldError {
  return invalid(place, name, message, maxLength ? `Must be ${maxLength} characters or fewer.` : wrongCharacters);
}

function checkName(errors: FieldError[], place: FieldPath, name: string, rule: NameRule, plain: Explanation): void {
  for (const problem of rule(name)) errors.push(invalidName(place, name, problem, plain));
}

/** The API server's `field` names only the map or list. `path` goes on to the key or item, so that the error is shown there. */
function checkKey(errors: FieldError[], place: FieldPath, step: string | number, key: string, checked = key): void {
  for (const { message, maxLength } of qualifiedName(checked)) {
    const plain = `${preview(key)} is not a valid key: ${maxLength ? `each part must be ${maxLength} characters or fewer.` : plainKey}`;
    errors.push({ ...invalid(place, key, message, plain), path: toPath(childPath(place, step)) });
  }
}

function checkLabels(errors: FieldError[], place: FieldPath, labels: Record<string, string>): void {
  for (const [key, value] of Object.entries(labels)) {
    checkKey(errors, place, key, key);
    for (const problem of labelValue(value))
      errors.push({ ...invalidName(place, value, problem, plainNames.labelValue), path: toPath(childPath(place, key)) });
  }
}

function checkAnnotations(errors: FieldError[], place: FieldPath, annotations: Record<string, string>): void {
  for (const key of Object.keys(annotations)) checkKey(errors, place, key, key, lowerCase(key));
  if (exceedsBytes(Object.entries(annotations).flat().join(""), mostAnnotationBytes)) {
    errors.push(tooLong(place, mostAnnotationBytes, "Annotations must be 256 KiB or less in all."));
  }
}

/** A Go struct prints its fields in their declared order. */
function invalidOwners(place: FieldPath, owners: Owner | Owner[], detail: string, plain: string): FieldError {
  const json = JSON.stringify(owners, ["apiVersion", "kind", "name", "uid", "controller", "blockOwnerDeletion"]);
  return fieldError(place, "FieldValueInvalid", `Invalid value: ${escapeHtmlInJson(json)}: ${detail}`, plain);
}

function checkOwners(errors: FieldError[], place: FieldPath, owners: Owner[]): void {
  let controller: string | undefined;
  owners.forEach((owner, index) => {
    const parts = owner.apiVersion.split("/");
    const present = { apiVersion: parts.length <= 2 && parts.at(-1), kind: owner.kind, name: owner.name, uid: owner.uid };
    for (const key of ["apiVersion", "kind", "name", "uid"] as const) {
      if (present[key]) continue;
      const detail = key === "apiVersion" ? "version must not be empty" : "must not be empty";
      const error = invalid(childPath(place, key), owner[key], detail, `An owner needs a valid ${key}.`);
      errors.push({ ...error, path: [...toPath(place), index, key] });
    }
    if (owner.kind === "Event" && /^\/?v1$/.test(owner.apiVersion)) {
      errors.push(invalidOwners(place, owner, "/v1, Kind=Event is disallowed from being an owner", "An Event cannot be an owner."));
    }
    if (!owner.controller) return;
    const name = `${owner.kind}/${owner.name}`;
    const detail = `Only one reference can have Controller set to true. Found "true" in references for ${controller} and ${name}`;
    if (controller) errors.push(invalidOwners(place, owners, detail, "Only one owner can be the controller."));
    controller ??= name;
  });
}

function checkFinalizers(errors: FieldError[], place: FieldPath, finalizers: string[]): void {
  finalizers.forEach((finalizer, index) => checkKey(errors, place, index, finalizer));
  if (finalizers.includes("orphan") && finalizers.includes("foregroundDeletion")) {
    const detail = "finalizer orphan and foregroundDeletion cannot be both set";
    errors.push(invalid(place, finalizers, detail, 'Use "orphan" or "foregroundDeletion", not both.'));
  }
}

export function checkMetadata(errors: FieldError[], place: FieldPath, metadata: ObjectMeta, naming: Naming): void {
  const { name, generateName, namespace, generation = 0, labels, annotations, ownerReferences, finalizers } = metadata;
  if (generateName) checkName(errors, childPath(place, "generateName"), generateName, naming.prefix, naming.plain);
  if (name) checkName(errors, childPath(place, "name"), name, naming.name, naming.plain);
  else errors.push(required(childPath(place, "name"), "name or generateName is required"));
  if (namespace) checkName(errors, childPath(place, "namespace"), namespace, dnsLabel, plainNames.label);
  if (generation < 0)
    errors.push(invalid(childPath(place, "generation"), generation, "must be greater than or equal to 0", "Must be 0 or more."));
  if (labels) checkLabels(errors, childPath(place, "labels"), labels);
  if (annotations) checkAnnotations(errors, childPath(place, "annotations"), annotations);
  if (ownerReferences) checkOwners(errors, childPath(place, "ownerReferences"), ownerReferences);
  if (finalizers) checkFinalizers(errors, childPath(place, "finalizers"), finalizers);
}

/** Only a deletion may set its own marks, and once it has begun nothing more may hold it up. */
export function checkDeletionMarks(errors: FieldError[], place: FieldPath, metadata: ObjectMeta, old: ObjectMeta): void {
  for (const key of ["deletionTimestamp", "deletionGracePeriodSeconds"] as const) {
    // The server puts an existing timestamp back by itself.
    if (metadata[key] === undefined || metadata[key] === old[key] || (key === "deletionTimestamp" && old[key])) continue;
    errors.push(invalid(childPath(place, key), metadata[key], "field is immutable", `Remove ${key}, which only the API server writes.`));
  }
  if (!old.deletionTimestamp) return;
  const known = new Set(old.finalizers);
  const added = [...new Set(metadata.finalizers)].filter((name) => !known.has(name)).sort(compareText);
  if (added.length === 0) return;
  const found = `[]string{${added.map(quote).join(", ")}}`;
  const message = `Forbidden: no new finalizers can be added if the object is being deleted, found new finalizers ${found}`;
  errors.push(
    fieldError(childPath(place, "finalizers"), "FieldValueForbidden", message, "Cannot gain a finalizer while it is being deleted."),
  );
}

function checkManagedFields(errors: FieldError[], place: FieldPath, entry: ManagedFields): void {
  const { operation = "", fieldsType, manager = "", subresource = "" } = entry;
  const plain = "Remove managedFields, which only the API server writes.";
  if (!/^(Apply|Update)$/.test(operation))
    errors.push(invalid(childPath(place, "operation"), operation, "must be `Apply` or `Update`", plain));
  if (fieldsType && fieldsType !== "FieldsV1")
    errors.push(invalid(childPath(place, "fieldsType"), fieldsType, "must be `FieldsV1`", plain));
  if (exceedsBytes(subresource, 256)) errors.push(tooLong(childPath(place, "subresource"), 256, plain));
  if (exceedsBytes(manager, 128)) errors.push(tooLong(childPath(place, "manager"), 128, plain));
  // Each error repeats the name, so a huge one is searched only as far as it may be long.
  for (const { 0: character, index } of manager.slice(0, 128).matchAll(/[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu)) {
    const code = character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0");
    const detail = `invalid character U+${code} (at position ${utf8(manager.slice(0, index)).length})`;
    errors.push(invalid(childPath(place, "manager"), manager, detail, plain));
  }
}

export function checkEmbeddedResource(errors: FieldError[], place: FieldPath, resource: JsonObject): void {
  const { apiVersion, kind, metadata } = resource as { apiVersion?: string; kind?: string; metadata?: ObjectMeta };
  for (const [key, value] of Object.entries({ apiVersion, kind })) {
    if (value === undefined) errors.push(required(childPath(place, key)));
    if (value === "") errors.push(invalid(childPath(place, key), value, "must not be empty", "Must not be empty."));
  }
  if (apiVersion && apiVersion.split("/").length > 2) {
    const plain = 'Must be a version such as "v1", or a group and version such as "apps/v1".';
    errors.push(invalid(childPath(place, "apiVersion"), apiVersion, `unexpected GroupVersion string: ${apiVersion}`, plain));
  }
  const problems = kind ? dns1035Label(lowerCase(kind)) : [];
  if (problems.length > 0) {
    const detail = `may have mixed case, but should otherwise match: ${problems.map(({ message }) => message).join(",")}`;
    errors.push(invalid(childPath(place, "kind"), kind, detail, 'Must be the name of a kind, such as "ConfigMap".'));
  }
  // The server rewrites a resource's own managed fields, but not those of one inside it.
  const managed = childPath(childPath(place, "metadata"), "managedFields");
  metadata?.managedFields?.forEach((entry, index) => checkManagedFields(errors, childPath(managed, index), entry));
  // An embedded resource may be a template, which has no name yet.
  if (metadata) checkMetadata(errors, childPath(place, "metadata"), { name: "unnamed", ...metadata }, pathSegmentNaming);
}

/** Answers the server's warning, if there was anything to drop. */
export function dropRepeatedOwners(place: FieldPath, metadata: ObjectMeta): FieldError[] {
  if (!metadata.ownerReferences) return [];
  const seen = new Set<string>();
  const repeated = new Set(metadata.ownerReferences.filter((owner) => seen.size === seen.add(printJson(owner)).size));
  if (repeated.size === 0) return [];
  metadata.ownerReferences = metadata.ownerReferences.filter((owner) => !repeated.has(owner));
  const message =
    ".metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, and may reject such requests as " +
    `early as 1.24; please fix your requests; duplicate UID(s) observed: ${Array.from(repeated, ({ uid }) => uid).join(", ")}`;
  return [fieldError(childPath(place, "ownerReferences"), "Warning", message, "An owner is listed twice.")];
}

export function finalizerWarnings(place: FieldPath, { finalizers }: ObjectMeta, previous: ObjectMeta | undefined): FieldError[] {
  if (!finalizers) return [];
  const known = ["kubernetes", "orphan", "foregroundDeletion", ...(previous?.finalizers ?? [])];
  return finalizers
    .filter((name) => !name.includes("/") && !known.includes(name))
    .map((name) => {
      const advice = `prefer a domain-qualified finalizer name${name.includes(".") ? " including a path (/)" : ""}`;
      const message = `${quote(name)}: ${advice} to avoid accidental conflicts with other finalizer writers`;
      return fieldError(
        childPath(place, "finalizers"),
        "Warning",
        message,
        `Give ${preview(name)} a prefix of your own, such as "example.com/".`,
      );
    });
}
