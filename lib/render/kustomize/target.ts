import { RE2JS } from "re2js";
import { groupOf, valueAt, versionOf, type Json, type Resource } from "@/lib/model/resource";

/** The fields of a patch's target are anchored regular expressions, and an absent one matches anything. */
export function matchesWhole(pattern: Json | undefined, text: string): boolean {
  if (pattern === undefined || pattern === null || pattern === "") return true;
  if (String(pattern) === text || /^[\w-]+$/.test(String(pattern))) return String(pattern) === text;
  try {
    return RE2JS.matches(String(pattern), text);
  } catch {
    // Kustomize compiles a pattern only when it has something to try it on, so a directory that builds may hold a broken one.
    return false;
  }
}

/** A Kubernetes selector in its text form, such as `tier in (web, api),!canary`. */
function matchesSelector(selector: Json | undefined, labels: Record<string, string>): boolean {
  return (String(selector ?? "").match(/([^,(]|\([^)]*\))+/g) ?? []).every((requirement) => {
    const [, negation, key = "", operator, listed = ""] = /^\s*(!?)\s*([^\s!=(]*)\s*(==?|!=|in\b|notin\b)?\s*\(?([^)]*)/.exec(requirement)!;
    if (!operator) return Object.hasOwn(labels, key) !== Boolean(negation);
    return listed.split(",").some((value) => value.trim() === labels[key]) !== ["!=", "notin"].includes(operator);
  });
}

export interface Identity {
  name: string;
  namespace: string;
}

/** A resource as kustomize knows it during a build. Where its state at that moment is uncertain, each possibility is listed. */
export interface Candidate extends Pick<Resource, "apiVersion" | "kind"> {
  /** Kustomize matches the identity that a resource was written with, as well as the one that it has by now. */
  identities: Partial<Identity>[];
  labels: Record<string, string>[];
  annotations: Record<string, string>[];
}

/** Whether the `target` of a patch, or a selector of a replacement, picks that resource. */
export function matchesTarget(target: Json | undefined, { apiVersion, kind, identities, labels, annotations }: Candidate): boolean {
  const asked = (field: string): Json | undefined => valueAt(target, [field]);
  const type = { group: groupOf(apiVersion), version: versionOf(apiVersion), kind };
  return (
    Object.entries(type).every(([field, text]) => matchesWhole(asked(field), text)) &&
    identities.some(({ name }) => matchesWhole(asked("name"), String(name))) &&
    identities.some(({ namespace }) => matchesWhole(asked("namespace"), String(namespace || "default"))) &&
    labels.some((each) => matchesSelector(asked("labelSelector"), each)) &&
    annotations.some((each) => matchesSelector(asked("annotationSelector"), each))
  );
}
