// After rendering, Flux replaces `${…}` in what a Kustomization with `postBuild` applies.
import { isCrd } from "@/lib/model/crd";
import type { Json, Resource } from "@/lib/model/resource";

/** Every `${…}` in a value's keys and strings, including escaped and unclosed ones. */
export function variablesIn(value: unknown): string[] {
  return JSON.stringify(value ?? null).match(/\$+\{[^}]*\}?/g) ?? [];
}

/** Whether a document sets `postBuild`, either as a Kustomization or as a patch to one. */
export function mentionsPostBuild(document: Json): boolean {
  return !isCrd(document) && /"postBuild"|\\n *postBuild:|\/postBuild/.test(JSON.stringify(document));
}

export function optsOutOfSubstitution({ metadata: { labels, annotations } }: Resource): boolean {
  return [labels, annotations].some((keys) => keys?.["kustomize.toolkit.fluxcd.io/substitute"] === "disabled");
}
