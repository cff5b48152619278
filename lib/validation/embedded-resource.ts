// Checks the fields that are marked x-kubernetes-embedded-resource.
import { exceedsBytes, lowerCase, utf8 } from "@/lib/cel/go/print";
import { dns1035Label } from "@/lib/cel/names";
import type { Schema } from "@/lib/model/crd";
import type { JsonObject } from "@/lib/model/resource";
import type { FieldError } from "@/lib/model/verdict";
import { invalid, required, tooLong } from "./errors";
import { childPath, type FieldPath } from "./field-path";
import { checkMetadata, pathSegmentNaming, type ManagedFields, type ObjectMeta } from "./metadata";
import { walkContainers } from "./schema-tree";

function checkManagedFields(errors: FieldError[], at: FieldPath, fields: ManagedFields): void {
  const { operation = "", fieldsType, manager = "", subresource = "" } = fields;
  const plain = "Remove managedFields, which only the API server writes.";
  if (!/^(Apply|Update)$/.test(operation))
    errors.push(invalid(childPath(at, "operation"), operation, "must be `Apply` or `Update`", plain));
  if (fieldsType && fieldsType !== "FieldsV1") errors.push(invalid(childPath(at, "fieldsType"), fieldsType, "must be `FieldsV1`", plain));
  if (exceedsBytes(subresource, 256)) errors.push(tooLong(childPath(at, "subresource"), 256, plain));
  if (exceedsBytes(manager, 128)) errors.push(tooLong(childPath(at, "manager"), 128, plain));
  // Each error repeats the whole name, so only the first 128 characters of a huge one are searched.
  for (const { 0: character, index } of manager.slice(0, 128).matchAll(/[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu)) {
    const code = character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0");
    const detail = `invalid character U+${code} (at position ${utf8(manager.slice(0, index)).length})`;
    errors.push(invalid(childPath(at, "manager"), manager, detail, plain));
  }
}

function checkEmbeddedResource(errors: FieldError[], at: FieldPath, resource: JsonObject): void {
  const { apiVersion, kind, metadata } = resource as { apiVersion?: string; kind?: string; metadata?: ObjectMeta };
  for (const [key, value] of Object.entries({ apiVersion, kind })) {
    if (value === undefined) errors.push(required(childPath(at, key)));
    if (value === "") errors.push(invalid(childPath(at, key), value, "must not be empty", "Must not be empty."));
  }
  if (apiVersion && apiVersion.split("/").length > 2) {
    const plain = 'Must be a version such as "v1", or a group and version such as "apps/v1".';
    errors.push(invalid(childPath(at, "apiVersion"), apiVersion, `unexpected GroupVersion string: ${apiVersion}`, plain));
  }
  const problems = kind ? dns1035Label(lowerCase(kind)) : [];
  if (problems.length > 0) {
    const detail = `may have mixed case, but should otherwise match: ${problems.map(({ message }) => message).join(",")}`;
    errors.push(invalid(childPath(at, "kind"), kind, detail, 'Must be the name of a kind, such as "ConfigMap".'));
  }
  // The API server rewrites a resource's own managedFields, so it checks only those of an embedded resource.
  const managed = childPath(childPath(at, "metadata"), "managedFields");
  metadata?.managedFields?.forEach((fields, index) => checkManagedFields(errors, childPath(managed, index), fields));
  // An embedded resource may be a template, which has no name yet.
  if (metadata) checkMetadata(errors, childPath(at, "metadata"), { name: "unnamed", ...metadata }, pathSegmentNaming);
}

export function checkEmbeddedResources(errors: FieldError[], object: JsonObject, root: Schema): void {
  walkContainers(object, root, undefined, (value, schema, at) => {
    if (at && schema["x-kubernetes-embedded-resource"] && !Array.isArray(value)) checkEmbeddedResource(errors, at, value);
  });
}
