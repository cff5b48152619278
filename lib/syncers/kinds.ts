import { groupOf, type Path, type Resource, type ResourceRef } from "@/lib/model/resource";
import { toolSettings } from "./argo-cd/application";
import type { SyncerRef } from "./contract";
import { fluxSettings } from "./flux/kustomization";

export const syncerGroups = ["argoproj.io", "kustomize.toolkit.fluxcd.io", "source.toolkit.fluxcd.io"];

const syncerKinds = /^(argoproj\.io\/Application(Set)?|kustomize\.toolkit\.fluxcd\.io\/Kustomization)$/;

export function isSyncer({ apiVersion, kind }: Pick<Resource, "apiVersion" | "kind">): boolean {
  return syncerKinds.test(`${groupOf(apiVersion)}/${kind}`);
}

/** The syncers, and the objects that say which repositories they may read. */
export function controlsSyncing({ group, kind }: Pick<ResourceRef, "group" | "kind">): boolean {
  return syncerKinds.test(`${group}/${kind}`) || (syncerGroups.includes(group) && ["AppProject", "GitRepository"].includes(kind));
}

function mentions(text: string, group: RegExp, kind: RegExp): boolean {
  return group.test(text) && kind.test(text);
}

/** Whether a file's text may declare a syncer. It spares parsing the many that do not. */
export function mentionsSyncer(text: string): boolean {
  return mentions(text, /apiVersion\W+(argoproj|kustomize\.toolkit\.fluxcd)\.io\/v1/, /kind\W+(Application(Set)?|Kustomization)\b/);
}

export function mentionsGitRepository(text: string): boolean {
  return mentions(text, /apiVersion\W+source\.toolkit\.fluxcd\.io\/v1/, /kind\W+GitRepository\b/);
}

/** Whether a field of a syncer's object is among the settings that decide what it renders, as opposed to where and how it applies that. */
export function isRenderSetting({ kind }: Pick<Resource, "kind">, path: Path): boolean {
  if (kind === "Kustomization") return path[0] === "spec" && fluxSettings.includes(String(path[1]));
  return kind === "ApplicationSet"
    ? path[0] === "spec" && path[1] !== "syncPolicy"
    : path.some((step) => toolSettings.includes(String(step)));
}

export function describeSyncer({ tool, kind, name }: SyncerRef): string {
  return `the ${tool} ${kind} ${name}`;
}

/** `owner/name` in lower case, which is the same for a repository's HTTPS and SSH addresses. */
export function repositoryNameOf(url: string): string {
  const path = url.trim().replace(/(\.git)?\/*$/, "");
  return path.split(/[/:]/).slice(-2).join("/").toLowerCase();
}
