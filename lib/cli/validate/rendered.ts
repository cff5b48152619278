// A checkout with slipway.yaml, judged by what its environments render.
import { existsSync } from "node:fs";
import { basename, join, posix, relative, resolve } from "node:path";
import type { PlatformConfig } from "@/lib/config/platform-config";
import type { RenderedCheckout, RenderedDocument } from "@/lib/render/checkout";
import { isResource } from "@/lib/render/workspace";
import { isInside } from "@/lib/git/tree";
import { PortalError } from "@/lib/model/errors";
import type { Json } from "@/lib/model/resource";
import { renderDefinitions, renderWithSettings } from "../checkout";
import {
  isFolder,
  kustomizationName,
  looksLikeResource,
  manifestFilesIn,
  manifestName,
  readManifestFile,
  type ManifestFile,
} from "../manifest-files";
import { identityOf, inputResourceOf, textFindings, type Batch, type Finding, type Inputs, type InputResource } from "./findings";
import { holdsDefinition } from "./files";
import { renderedSpot } from "./rendered-spot";

function definitionsOf({ definitions }: RenderedCheckout): Json[] {
  return [...definitions.crds, ...definitions.policyDocuments] as unknown as Json[];
}

/** The files on disk that a rendering stands on. Paths are relative to the checkout. */
class Sources {
  readonly files = new Map<string, ManifestFile>();
  readonly definitionFiles: string[];
  private readonly manifests: Set<string>;
  private readonly layers = new Map<string[], ManifestFile[]>();

  constructor(
    private readonly root: string,
    private readonly checkout: RenderedCheckout,
    config: PlatformConfig,
  ) {
    const places = [...config.crds, ...config.policies].map((folder) => join(root, folder)).filter((place) => existsSync(place));
    this.definitionFiles = places
      .flatMap((place) => (isFolder(place) ? manifestFilesIn(place) : [place]))
      .map((file) => relative(root, file));
    this.manifests = new Set(checkout.documents.map(({ file }) => file));
  }

  async read(): Promise<void> {
    for (const path of new Set([...this.checkout.filesRead, ...this.definitionFiles])) {
      const place = join(this.root, path);
      const isWanted = this.manifests.has(path) || (manifestName.test(path) && existsSync(place) && !isFolder(place));
      if (isWanted) this.files.set(path, await readManifestFile(place));
    }
  }

  subjectOf(document: RenderedDocument): InputResource {
    const { resource, environment, file, inputs } = document;
    const layers = (): ManifestFile[] => {
      const others = (): string[] => inputs.filter((path) => !this.manifests.has(path) || kustomizationName.test(path));
      if (!this.layers.has(inputs))
        this.layers.set(
          inputs,
          others()
            .flatMap((path) => this.files.get(path) ?? [])
            .toReversed(),
        );
      return this.layers.get(inputs)!;
    };
    return {
      resource: resource as Json,
      environment,
      locate: (path, part) => renderedSpot(document, this.files.get(file)!, layers(), path, part),
    };
  }

  /** Whether a syncer applies the file as it is, with no kustomization around it. */
  isPlain(path: string, kustomized: Set<string>): boolean {
    for (let folder = posix.dirname(path); ; folder = posix.dirname(folder)) {
      if (kustomized.has(folder)) return false;
      if (folder === ".") return !kustomized.has(path) && this.checkout.filesRead.has(path);
    }
  }
}

/** What is wrong in the text of the chosen files, and the documents that are too mistaken to be rendered at all. */
function checkTexts(
  sources: Sources,
  checkout: RenderedCheckout,
  isChosen: (path: string) => boolean,
): { findings: Finding[]; strays: InputResource[] } {
  const kustomizeInputs = [...new Set(checkout.documents.map(({ inputs }) => inputs))].filter((inputs) =>
    inputs.some((path) => kustomizationName.test(path)),
  );
  const kustomized = new Set([
    ...kustomizeInputs.flat(),
    ...[...checkout.filesRead].filter((path) => kustomizationName.test(path)).map((path) => posix.dirname(path)),
  ]);
  const definitionFiles = new Set(sources.definitionFiles);
  const findings: Finding[] = [];
  const strays: InputResource[] = [];
  for (const [path, file] of sources.files) {
    if (!isChosen(path)) continue;
    const isPlain = sources.isPlain(path, kustomized);
    // A generator's data is also among the files that are read, and need not be YAML that Kubernetes takes.
    const isManifest = isPlain || kustomizationName.test(path) || /^(apiVersion|- op): /m.test(file.text);
    const blamed = (): boolean => checkout.failures.some(({ message }) => message.includes(basename(path)));
    if (file.errors.length > 0 && (definitionFiles.has(path) ? holdsDefinition(file) : isManifest || blamed()))
      findings.push(...textFindings(file, "error"));
    if (isManifest && !kustomizationName.test(path)) findings.push(...textFindings(file, "warning"));
    for (const document of file.documents) {
      if (isPlain && looksLikeResource(document.value) && !isResource(document.value)) strays.push(inputResourceOf(file, document));
    }
  }
  return { findings, strays };
}

function failureFindings(
  root: string,
  { failures }: RenderedCheckout,
  reported: Finding[],
  concerns: (root: string, message: string) => boolean,
): Finding[] {
  const explained = reported.flatMap(({ severity, source: spot }) =>
    severity === "error" && spot ? [relative(root, spot.file.path)] : [],
  );
  return failures
    .filter(({ message }) => !explained.some((path) => message.includes(path)))
    .map(({ environment, root: folder, message }) => ({
      severity: concerns(folder, message) ? "error" : "warning",
      reason: "Render",
      plain: message,
      environments: [environment],
    }));
}

function duplicateFindings({ documents, duplicates }: RenderedCheckout, sources: Sources, isChosen: (path: string) => boolean): Finding[] {
  return duplicates
    .filter(({ files }) => files.some(isChosen))
    .map(({ environment, ref, files }) => {
      const last = documents.findLast(
        (each) => each.environment === environment && each.file === files.at(-1) && each.resource.metadata.name === ref.name,
      )!;
      const plain = `It is declared ${files.length} times, in ${[...new Set(files)].join(" and ")}, and only one would count. Remove or rename the others.`;
      return {
        severity: "error",
        reason: "Duplicate",
        plain,
        resource: ref,
        environments: [environment],
        source: sources.subjectOf(last).locate(["metadata", "name"]),
      };
    });
}

/** `unread` are the paths that no environment reads, which are left to be judged as they are written. */
export async function gatherRendered(
  root: string,
  paths: string[],
  base?: string,
): Promise<Inputs & { unread: string[]; definitions: Json[] }> {
  if (paths.length === 0) return { batches: [], findings: [], unread: [], definitions: definitionsOf(await renderDefinitions(root)) };
  const checkout = await renderWithSettings(root);
  const { config, configError = "slipway.yaml cannot be read." } = checkout.definitions;
  if (!config) return { batches: [], findings: [{ severity: "error", reason: "Config", plain: configError }], unread: [], definitions: [] };
  const missingTool = checkout.failures.find(({ message }) => message.includes("kustomize, which is not installed"));
  if (missingTool) throw new PortalError("unavailable", { message: missingTool.message });
  // A base that has no good slipway.yaml of its own, as when this change adds it, is read with today's.
  let earlier = base === undefined ? undefined : await renderWithSettings(root, { ref: base });
  if (earlier && !earlier.definitions.config) earlier = await renderWithSettings(root, { ref: base, config });
  const sources = new Sources(root, checkout, config);
  await sources.read();

  const wanted = paths.map((path) => relative(root, resolve(path)) || ".");
  const isChosen = (path: string): boolean => wanted.some((folder) => isInside(folder, path));
  const chosenInputs = new Set([...new Set(checkout.documents.map(({ inputs }) => inputs))].filter((inputs) => inputs.some(isChosen)));
  const everything = ["slipway.yaml", ...sources.definitionFiles].some(isChosen);
  const known = ["slipway.yaml", ...checkout.filesRead, ...sources.definitionFiles];
  const unread = paths.filter((_path, index) => !known.some((path) => isInside(wanted[index]!, path)));

  const { findings, strays } = checkTexts(sources, checkout, (path) => everything || isChosen(path));
  const concerns = (folder: string, message: string): boolean =>
    everything || isChosen(folder) || wanted.some((path) => isInside(folder, path) || message.includes(path));
  findings.push(
    ...failureFindings(root, checkout, findings, concerns),
    ...duplicateFindings(checkout, sources, (path) => everything || isChosen(path)),
  );
  const definitions = definitionsOf(checkout);

  const batches = config.environments.map(({ name, path }): Batch => {
    const [now = [], before] = [checkout, earlier].map((rendering) =>
      rendering?.documents.filter(({ environment }) => environment === name),
    );
    if (everything && now.length === 0 && !checkout.failures.some(({ environment }) => environment === name)) {
      findings.push({
        severity: "warning",
        reason: "Config",
        plain: `Nothing is rendered from ${path}. Check its path in slipway.yaml, unless it is still empty.`,
        environments: [name],
      });
    }
    const valuesOf = (documents: RenderedDocument[]): Json[] => documents.map(({ resource }) => resource as Json);
    const previous = new Map(valuesOf(before ?? []).map((value) => [identityOf(value), value]));
    const subjects = now.flatMap((document) => {
      const unselected = !everything && !chosenInputs.has(document.inputs);
      return unselected && !earlier
        ? []
        : [{ ...sources.subjectOf(document), unselected, previous: earlier && previous.get(identityOf(document.resource as Json)) }];
    });
    return {
      resources: subjects,
      definitions: [...valuesOf(now), ...definitions],
      earlierDefinitions: earlier && [...valuesOf(before!), ...definitionsOf(earlier)],
    };
  });
  const definitionSubjects = sources.definitionFiles.flatMap((path) => {
    const file = everything && !checkout.filesRead.has(path) ? sources.files.get(path) : undefined;
    return (
      file?.documents
        .filter(({ value }) => /^(CustomResourceDefinition|ValidatingAdmission)/.test(String(isResource(value) && value.kind)))
        .map((document) => inputResourceOf(file, document)) ?? []
    );
  });
  return { batches: [...batches, { resources: [...strays, ...definitionSubjects], definitions }], findings, unread, definitions };
}
