import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { readManifests, unreadableFile, type Manifests } from "@/lib/manifests/read";
import { isJsonObject, type Json, type JsonObject } from "@/lib/model/resource";
import { cannotRead, readTextFile, standardInput, type TextOptions } from "./text-file";

export interface ManifestFile extends Manifests {
  /** Absolute, or `-` for standard input. */
  path: string;
  text: string;
}

export const manifestName = /\.(ya?ml|json)$|(^|\/)Kustomization$/i;
export const kustomizationName = /(^|\/)(kustomization\.ya?ml|Kustomization)$/;

export async function readManifestFile(path: string, options?: TextOptions): Promise<ManifestFile> {
  const { text, refusal } = await readTextFile(path, options);
  return text === undefined ? { path, text: "", ...unreadableFile(refusal) } : { path, text, ...readManifests(text) };
}

export function isFolder(path: string): boolean {
  try {
    return path !== standardInput && statSync(path).isDirectory();
  } catch (error) {
    throw cannotRead(path, error);
  }
}

/** Lists files in order of name. It skips hidden folders, node_modules and Helm templates, and does not follow links to folders. */
export function manifestFilesIn(folder: string, found: string[] = []): string[] {
  const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  const isChart = entries.some(({ name }) => name === "Chart.yaml");
  for (const entry of entries) {
    const path = folder.endsWith(sep) ? folder + entry.name : folder + sep + entry.name;
    if (entry.isDirectory()) {
      if (!entry.name.startsWith(".") && entry.name !== "node_modules" && !(isChart && entry.name === "templates"))
        manifestFilesIn(path, found);
    } else if (manifestName.test(entry.name) && (entry.isFile() || statSync(path, { throwIfNoEntry: false })?.isFile())) found.push(path);
  }
  return found;
}

/** Tells a manifest, even an invalid one, from the other YAML and JSON that a folder may hold. */
export function looksLikeResource(value: Json | undefined): value is JsonObject {
  return (
    isJsonObject(value) &&
    ("kind" in value || "metadata" in value || "spec" in value) &&
    Object.keys(value).some((key) => /^(apiVersion|metadata|spec)$/i.test(key))
  );
}

function isWithin(folder: string, path: string): boolean {
  const between = relative(folder, path);
  return between !== ".." && !between.startsWith(`..${sep}`) && !isAbsolute(between);
}

/** The path as people would type it in the current folder. */
export function displayPath(path: string): string {
  if (path === standardInput) return "<stdin>";
  return isWithin(".", path) ? relative(".", path) || "." : path;
}

/** The nearest folder at or above the path that holds a file or folder of this name. The search stops at the top of a Git work tree. */
export function folderHolding(name: string, path: string): string | undefined {
  for (let folder = resolve(path); ; folder = dirname(folder)) {
    if (existsSync(join(folder, name))) return folder;
    if (folder === dirname(folder) || existsSync(join(folder, ".git"))) return undefined;
  }
}

/** The root of the GitOps checkout that the path is in. With SLIPWAY_CONFIG, any Git work tree is one. */
export function checkoutAround(path: string): string | undefined {
  return folderHolding(process.env.SLIPWAY_CONFIG?.trim() ? ".git" : "slipway.yaml", path);
}

/** The settings of kustomize and the entities of Backstage look like resources, and are never sent to a cluster. */
export function isForAnotherTool(apiVersion: unknown): boolean {
  return /^(builtin$|kustomize\.config\.k8s\.io\/|(scaffolder\.)?backstage\.io\/)/.test(String(apiVersion));
}
