import { RE2JS } from "re2js";
import type { Json } from "@/lib/model/resource";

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
export function matchesSelector(selector: Json | undefined, labels: Record<string, string>): boolean {
  return (String(selector ?? "").match(/([^,(]|\([^)]*\))+/g) ?? []).every((requirement) => {
    const [, negation, key = "", operator, listed = ""] = /^\s*(!?)\s*([^\s!=(]*)\s*(==?|!=|in\b|notin\b)?\s*\(?([^)]*)/.exec(requirement)!;
    if (!operator) return Object.hasOwn(labels, key) !== Boolean(negation);
    return listed.split(",").some((value) => value.trim() === labels[key]) !== ["!=", "notin"].includes(operator);
  });
}
