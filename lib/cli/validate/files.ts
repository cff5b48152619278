// Reads files that are validated as they are written, as `kubectl apply -f` would send them.
import { dirname, resolve } from "node:path";
import { misconfigured } from "@/lib/config/check";
import { isJsonObject, valueAt, type Json } from "@/lib/model/resource";
import { crdKinds, flawOfCrd, flawOfPolicy, isMeantToDeclare, policyKinds } from "@/lib/render/definition-problems";
import {
  displayPath,
  isFolder,
  isForAnotherTool,
  kustomizationName,
  looksLikeResource,
  manifestFilesIn,
  readManifestFile,
  type ManifestFile,
} from "../manifest-files";
import { standardInput } from "../text-file";
import { inputResourceOf, textFindings, type Finding, type InputResource } from "./findings";

export interface FileInputs {
  findings: Finding[];
  resources: Map<ManifestFile, InputResource[]>;
}

const asKubectl = { readsUtf16: true };

/** Maps each file to whether it was named on the command line, rather than found in a folder. */
function expandPaths(paths: string[]): Map<string, boolean> {
  const files = new Map<string, boolean>();
  for (const path of paths) {
    if (!isFolder(path)) files.set(path === standardInput ? path : resolve(path), true);
    else {
      const found = manifestFilesIn(resolve(path));
      if (found.length === 0) throw misconfigured(`${displayPath(resolve(path))} holds no .yaml, .yml or .json file.`, "Check the path.");
      for (const file of found) files.set(file, files.get(file) ?? false);
    }
  }
  return files;
}

function patchesOf({ path, documents }: ManifestFile): string[] {
  const settings = documents[0]?.value;
  if (!isJsonObject(settings)) return [];
  const patches = [settings.patches, settings.patchesStrategicMerge, settings.patchesJson6902].flatMap((list) =>
    Array.isArray(list) ? list : [],
  );
  return patches
    .map((patch) => (isJsonObject(patch) ? patch.path : patch))
    .flatMap((name) => (typeof name === "string" ? [resolve(dirname(path), name)] : []));
}

/** A folder may also hold JSON with comments, or templates. Syntax errors in files that are not manifests are not reported. */
function mayBeManifest({ path, text }: ManifestFile): boolean {
  return text === "" || kustomizationName.test(path) || /\bapiVersion\b|\bkind\b|\0/.test(text);
}

export async function readFiles(paths: string[]): Promise<FileInputs> {
  const named = expandPaths(paths);
  const files: ManifestFile[] = [];
  for (const path of named.keys()) files.push(await readManifestFile(path, asKubectl));
  const patches = new Set(files.filter(({ path }) => kustomizationName.test(path)).flatMap(patchesOf));
  const result: FileInputs = { findings: [], resources: new Map() };

  for (const file of files) {
    const isNamed = named.get(file.path)!;
    // A renderer that failed earlier in a pipeline prints nothing, which must not pass.
    if (file.path === standardInput && file.documents.length + file.errors.length === 0)
      throw misconfigured("Standard input holds no manifests.", "Check the command that feeds it.");
    if (isNamed && file.documents.length + file.errors.length === 0) {
      result.findings.push({
        severity: "warning",
        reason: "Syntax",
        plain: "This file holds no manifests, so nothing in it was checked.",
        source: { file },
      });
    }
    const documents = file.documents.filter(
      ({ value }) => (isNamed || looksLikeResource(value)) && !isForAnotherTool(valueAt(value, ["apiVersion"])),
    );
    if (file.errors.length > 0 && (isNamed || mayBeManifest(file))) result.findings.push(...textFindings(file, "error"));
    if (documents.length > 0) result.findings.push(...textFindings(file, "warning"));
    if (patches.has(file.path)) {
      const plain = "A kustomize patch is only part of a resource. Add slipway.yaml (`slipway init`) to have what it renders validated.";
      result.findings.push({ severity: "unchecked", reason: "Patch", plain, source: { file } });
    } else if (!kustomizationName.test(file.path))
      result.resources.set(
        file,
        documents.map((document) => inputResourceOf(file, document)),
      );
  }
  return result;
}

/** The CRDs and policies in a file that parse, but lack their name or type and so would not be used. */
function flawFindings(file: ManifestFile): Finding[] {
  return file.documents.flatMap(({ value, locate }) => {
    const flaw = flawOfCrd(value) ?? flawOfPolicy(value);
    return flaw ? { severity: flaw.severity, reason: "Config", plain: flaw.message, source: { file, location: locate(["kind"]) } } : [];
  });
}

/** Reads the documents of --crds. It throws for a CRD or policy that does not parse, and warns of any other manifest that does not. */
export async function readDefinitions(paths: string[]): Promise<{ documents: Json[]; findings: Finding[] }> {
  const files: ManifestFile[] = [];
  for (const [path, isNamed] of expandPaths(paths)) {
    const file = await readManifestFile(path, asKubectl);
    const [error] = file.errors;
    // A file that could not even be decoded has no text, and may hold anything.
    if (error && (isNamed || file.text === "" || isMeantToDeclare([...crdKinds, ...policyKinds], path, file.text, error)))
      throw misconfigured(`${displayPath(path)}:${error.line}:${error.column}:`, error.message);
    files.push(file);
  }
  const unused = files
    .filter(mayBeManifest)
    .flatMap((file) => textFindings(file, "error"))
    .map((finding): Finding => ({ ...finding, severity: "warning", plain: `This is not used, since it cannot be read. ${finding.plain}` }));
  const documents = files.flatMap((file) => file.documents.map(({ value }) => value));
  return { documents, findings: [...unused, ...files.flatMap(flawFindings)] };
}
