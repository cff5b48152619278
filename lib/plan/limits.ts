// What a request may change. The command line and the portal both come through here.
import { hintsFor } from "@/lib/config/kind-hints";
import { coversNamespace, type Environment, type PlatformConfig } from "@/lib/config/platform-config";
import { imageErrors } from "@/lib/fields/images";
import { schemaOfKind } from "@/lib/fields/kind-version";
import { findUnwritable } from "@/lib/manifests/unwritable";
import type { ChangeRequest, Target } from "@/lib/model/change-request";
import { PortalError } from "@/lib/model/errors";
import { findKindSchema, type KindSchema } from "@/lib/model/kind-schema";
import { fieldChanges } from "@/lib/model/merge-patch";
import { formatPath, isJsonObject, versionOf, withGroup, type Path, type Resource, type ResourceRef } from "@/lib/model/resource";
import type { ResolvedItem } from "./contract";

/** Keys with which Argo CD, Flux, Helm, kubectl or kustomize can be told to prune, replace, skip or adopt. The other Argo projects are not syncers. */
const syncerKey =
  /^(?!(workflows|rollouts?|events)\.argoproj\.io\/)([\w-]+\.)*(argoproj\.io|fluxcd\.io|helm\.sh|config\.kubernetes\.io|config\.k8s\.io|kubectl\.kubernetes\.io|applyset\.kubernetes\.io)\//i;
const mostDepth = 100;

export function invalid(path: Path, message: string, remedy: string, reason = "FieldValueForbidden"): PortalError {
  const field = formatPath(path);
  return new PortalError("invalid", { field, message, remedy, errors: [{ field, path, reason, message, plain: `${message} ${remedy}` }] });
}

/** More than one where the target names no group and several have that kind. */
export function offeredKinds({ kind, group }: Pick<Target, "kind" | "group">, offered: KindSchema[]): KindSchema[] {
  const matching = offered.filter((each) => each.kind === kind && (group ?? each.group) === each.group);
  if (matching.length > 0) return matching.filter((each) => findKindSchema(matching, each) === each);
  const kinds = [...new Set(offered.map((each) => withGroup(each.kind, each.group)))].slice(0, 20).join(", ");
  throw invalid(
    ["kind"],
    `The kind ${kind}${group ? ` (${group})` : ""} is not on offer.`,
    `Choose one of: ${kinds}.`,
    "FieldValueNotSupported",
  );
}

export function checkNotSecret({ kind, group }: Pick<Target, "kind" | "group">): void {
  if (kind !== "Secret" || group) return;
  const remedy = "Use an ExternalSecret, a SealedSecret or SOPS.";
  throw invalid(
    ["kind"],
    "Slipway never changes a Secret, since its values would be shown in the pull request.",
    remedy,
    "FieldValueNotSupported",
  );
}

export function checkNamespace(environment: Environment, { namespace }: ResourceRef, kind: KindSchema): void {
  if (!kind.namespaced || !environment.namespaces || (namespace && coversNamespace(environment, namespace))) return;
  const message = namespace
    ? `The namespace ${namespace} is not one of ${environment.name}'s.`
    : `A namespace is needed in ${environment.name}.`;
  throw invalid(["metadata", "namespace"], message, `Choose one of: ${environment.namespaces.join(", ")}.`);
}

export function checkDepth(value: unknown, depth = 0): void {
  if (depth > mostDepth) throw invalid([], `The request is nested more than ${mostDepth} levels deep.`, "Flatten it.");
  if (typeof value === "object" && value !== null) for (const child of Object.values(value)) checkDepth(child, depth + 1);
}

/** Paths are those in the resource. Outside it, they are those in the request, such as `reason`. */
export function checkWritable(request: ChangeRequest): void {
  const values = request.action === "create" ? request.resource : request.action === "update" ? request.patch : {};
  const [found] = [values, request].flatMap((each) => findUnwritable(each));
  if (!found) return;
  const error = invalid(found.path, found.message, found.remedy, "FieldValueInvalid");
  throw new PortalError("invalid", { ...error.facts, message: `${formatPath(found.path).slice(0, 200)}: ${found.message}` });
}

export function checkImages({ kinds }: PlatformConfig, { kind, before, after }: ResolvedItem): void {
  if (!after) return;
  const errors = imageErrors(schemaOfKind(kind, versionOf(after.apiVersion)), hintsFor(kinds, kind).images, before, after);
  const [first] = errors;
  if (first) throw new PortalError("invalid", { field: first.field, message: `${first.field}: ${first.plain}`, errors });
}

/** The name becomes a path, so it is checked here whatever the kind's schema allows. */
export function checkName({ name, namespace }: ResourceRef): void {
  const remedy = "Use lower-case letters, digits and dashes, starting and ending with a letter or digit.";
  const label = "[a-z\\d]([a-z\\d-]*[a-z\\d])?";
  if (name.length > 253 || !new RegExp(`^${label}(\\.${label})*$`).test(name))
    throw invalid(["metadata", "name"], `"${name}" is not a valid name.`, remedy, "FieldValueInvalid");
  if (!new RegExp(`^(${label})?$`).test(namespace))
    throw invalid(["metadata", "namespace"], `"${namespace}" is not a valid namespace.`, remedy, "FieldValueInvalid");
}

/** Only what differs from `before` is checked, so what the repository already says never blocks another change. */
export function checkEditableFields(before: Resource, after: Resource): void {
  if (!isJsonObject(after.metadata))
    throw invalid(["metadata"], "A change cannot remove a resource's identity.", "Leave metadata in place.");
  for (const { path, before: old, after: now } of fieldChanges(before, after)) {
    const [top, field = "", key = ""] = path.map(String);
    if (top === "apiVersion" || top === "kind" || (top === "metadata" && ["name", "namespace"].includes(field))) {
      throw invalid(
        path,
        `${formatPath(path)} is part of the resource's identity, which a change cannot set.`,
        "Create a new resource, and delete this one.",
      );
    }
    if (top === "status" || top === "sops") throw invalid([top], `${top} cannot be set by a request.`, "Leave it out.");
    if (top !== "metadata") continue;
    if (!["labels", "annotations"].includes(field))
      throw invalid([top, field], `metadata.${field} cannot be set by a request.`, "Leave it out: only labels and annotations can be.");
    // A map that is replaced by something else takes all of its keys along.
    const found = (key ? [key] : [old, now].flatMap((side) => Object.keys(side ?? {}))).find((each) => syncerKey.test(each));
    if (found)
      throw invalid(
        [top, field, found],
        `${found} tells Argo CD or Flux what to do, so a request cannot set or remove it.`,
        "Ask the platform team to change it in the repository.",
      );
  }
}
