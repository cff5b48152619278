// A checkout with slipway.yaml, validated by what its environments render.
import { join, relative, resolve } from "node:path";
import { describeLocation } from "@/lib/config/platform-config";
import { isCrd } from "@/lib/model/crd";
import { isHelmValues } from "@/lib/model/helm-values";
import { isInside } from "@/lib/model/paths";
import { isResource, refOf, type Json } from "@/lib/model/resource";
import type { RenderedCheckout, RenderedDocument } from "@/lib/render/checkout";
import { describeProblem } from "@/lib/render/definition-problems";
import { configName } from "@/lib/render/definitions";
import { throwIfTransient, type RenderFailure } from "@/lib/render/index/render-index";
import { missingConfig, renderDefinitions, renderWithSettings } from "../checkout";
import { kustomizationName, looksLikeResource, readManifestFile } from "../manifest-files";
import { identityOf, inputResourceOf, textFindings, type Batch, type Finding, type InputResource, type Inputs } from "./findings";
import { RenderedFiles } from "./rendered-files";

function definitionsOf({ definitions }: RenderedCheckout): Json[] {
  return [...definitions.crds, ...definitions.policyDocuments] as unknown as Json[];
}

/** These are reported whichever paths were chosen, since every verdict may depend on them. */
async function definitionFindings(root: string, { definitions }: RenderedCheckout): Promise<Finding[]> {
  const findings = definitions.problems.map(async (problem): Promise<Finding[]> => {
    const { path, location, message, severity } = problem;
    if (!location) return [{ severity, reason: "Config", plain: describeProblem(problem) }];
    const file = await readManifestFile(join(root, path));
    return file.errors.length > 0
      ? textFindings(file, "error")
      : [{ severity, reason: "Config", plain: message, source: { file, location } }];
  });
  return (await Promise.all(findings)).flat();
}

/** What is wrong in the text of the chosen files, and the documents that are too malformed to be rendered. */
function checkTexts(
  sources: RenderedFiles,
  checkout: RenderedCheckout,
  isChosen: (path: string) => boolean,
): { findings: Finding[]; malformed: InputResource[] } {
  const units = checkout.index.environments.flatMap(({ roots }) =>
    [...roots.values()].flatMap(({ source, units }) => (source.isUnread ? [] : units)),
  );
  // A unit that is a file is applied as it is, with no kustomization around it.
  const plain = new Set(units.flatMap(({ path, files }) => (files.includes(path) ? [path] : [])));
  const templates = /(^|\/)(templates|charts)\//;
  const ofCharts = new Set(
    units.flatMap(({ files }) =>
      files.some((file) => /(^|\/)Chart\.yaml$/.test(file)) ? files.filter((file) => templates.test(file)) : [],
    ),
  );
  const definitionFiles = new Set(sources.definitionFiles);
  const findings: Finding[] = [];
  const malformed: InputResource[] = [];
  for (const [path, file] of sources.files) {
    if (!isChosen(path) || ofCharts.has(path)) continue;
    const isPlain = plain.has(path);
    // A generator's data is also among the files that are read, and need not be YAML that Kubernetes takes.
    const isManifest = isPlain || kustomizationName.test(path) || /^(apiVersion|- op): /m.test(file.text);
    const blamed = (): boolean => checkout.failures.some(({ files }) => files.includes(path));
    if (file.errors.length > 0 && !definitionFiles.has(path) && (isManifest || blamed())) findings.push(...textFindings(file, "error"));
    if (isManifest && !kustomizationName.test(path)) findings.push(...textFindings(file, "warning"));
    for (const document of file.documents) {
      if (isPlain && looksLikeResource(document.value) && !isResource(document.value)) malformed.push(inputResourceOf(file, document));
    }
  }
  return { findings, malformed };
}

function failureFindings(
  root: string,
  { failures }: RenderedCheckout,
  reported: Finding[],
  concerns: (failure: RenderFailure) => boolean,
  allowsUnchecked: boolean,
): Finding[] {
  const explained = reported.flatMap(({ severity, source }) => (severity === "error" && source ? [relative(root, source.file.path)] : []));
  return failures
    .filter(({ files }) => !files.some((file) => explained.includes(file)))
    .map((failure) => ({
      severity: failure.isUnsupported && allowsUnchecked ? "unchecked" : concerns(failure) ? "error" : "warning",
      reason: "Render",
      plain: failure.message,
      environments: [failure.environment],
    }));
}

function duplicateFindings(
  { documents, duplicates }: RenderedCheckout,
  sources: RenderedFiles,
  isChosen: (path: string) => boolean,
): Promise<Finding[]> {
  const findings = duplicates
    .filter(({ files }) => files.some(isChosen))
    .map(async ({ environment, ref, files }): Promise<Finding> => {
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
        source: await sources.inputOf(last).locate(["metadata", "name"]),
      };
    });
  return Promise.all(findings);
}

/** `unread` are the paths that no environment reads, which are left to be validated as they are written. */
export async function gatherRendered(
  root: string,
  paths: string[],
  { base, allowMissingSchemas = false }: { base?: string; allowMissingSchemas?: boolean },
): Promise<Inputs & { unread: string[]; definitions: Json[] }> {
  if (paths.length === 0) {
    const checkout = await renderDefinitions(root);
    return { batches: [], findings: await definitionFindings(root, checkout), unread: [], definitions: definitionsOf(checkout) };
  }
  const checkout = await renderWithSettings(root);
  const { config, configError } = checkout.definitions;
  if (!config)
    return {
      batches: [],
      findings: [{ severity: "error", reason: "Config", plain: missingConfig(configError).message }],
      unread: [],
      definitions: [],
    };
  throwIfTransient(checkout.failures);
  // A base that has no good slipway.yaml of its own, as when this change adds it, is read with today's.
  let earlier = base === undefined ? undefined : await renderWithSettings(root, { ref: base });
  if (earlier && !earlier.definitions.config) earlier = await renderWithSettings(root, { ref: base, config });
  const sources = new RenderedFiles(root, checkout, config);
  await sources.read();

  const wanted = paths.map((path) => relative(root, resolve(path)) || ".");
  const isChosen = (path: string): boolean => wanted.some((folder) => isInside(folder, path));
  const chosenInputs = new Set([...new Set(checkout.documents.map(({ unit }) => unit.files))].filter((inputs) => inputs.some(isChosen)));
  const everything = [configName, ...sources.definitionFiles].some(isChosen);
  const known = [configName, ...checkout.filesRead, ...sources.definitionFiles];
  const unread = paths.filter((_path, index) => !known.some((path) => isInside(wanted[index]!, path)));

  const { findings, malformed } = checkTexts(sources, checkout, (path) => everything || isChosen(path));
  findings.push(...(await definitionFindings(root, checkout)));
  const concerns = ({ root: folder, files }: RenderFailure): boolean =>
    everything || [folder, ...files].some(isChosen) || wanted.some((path) => isInside(folder, path));
  findings.push(
    ...failureFindings(root, checkout, findings, concerns, allowMissingSchemas),
    ...(await duplicateFindings(checkout, sources, (path) => everything || isChosen(path))),
  );
  const definitions = definitionsOf(checkout);

  const unfollowed = everything ? checkout.index.discovery.problems : [];
  findings.push(
    ...unfollowed.map(({ file, message }): Finding => ({ severity: "unchecked", reason: "Render", plain: `${file}: ${message}` })),
  );

  const batches = config.environments.map((each): Batch => {
    const [{ name }, path] = [each, describeLocation(each)];
    const [now = [], before] = [checkout, earlier].map((rendering) =>
      // Helm has checked a release's values already, and no cluster sees them.
      rendering?.documents.filter(({ environment, resource }) => environment === name && !isHelmValues(refOf(resource))),
    );
    if (everything && ![...checkout.documents, ...checkout.failures].some(({ environment }) => environment === name)) {
      findings.push({
        severity: "warning",
        reason: "Config",
        plain: `Nothing is rendered from ${path}. Check its path in slipway.yaml, unless it is still empty.`,
        environments: [name],
      });
    }
    const valuesOf = (documents: RenderedDocument[]): Json[] => documents.map(({ resource }) => resource as Json);
    const keyIn = ({ cluster, resource }: RenderedDocument): string => `${cluster} ${identityOf(resource as Json)}`;
    const previous = new Map(before?.map((document) => [keyIn(document), document.resource as Json]));
    const resources = now.flatMap((document) => {
      const unselected = !everything && !chosenInputs.has(document.unit.files);
      return unselected && !earlier
        ? []
        : [{ ...sources.inputOf(document), unselected, previous: earlier && previous.get(keyIn(document)) }];
    });
    return {
      resources,
      definitions: [...valuesOf(now), ...definitions],
      earlierDefinitions: earlier && [...valuesOf(before!), ...definitionsOf(earlier)],
    };
  });
  const earlierCrds = new Map((earlier?.definitions.crds as Json[] | undefined)?.map((crd) => [identityOf(crd), crd]));
  const definitionInputs = sources.definitionFiles.flatMap((path) => {
    const isReported = checkout.definitions.problems.some((problem) => problem.path === path);
    const file = everything && !checkout.filesRead.has(path) && !isReported ? sources.files.get(path) : undefined;
    return (
      file?.documents
        .filter(({ value }) => isCrd(value) || /^ValidatingAdmission/.test(String(isResource(value) && value.kind)))
        .map((document) => ({ ...inputResourceOf(file, document), previous: earlierCrds.get(identityOf(document.value)) })) ?? []
    );
  });
  return { batches: [...batches, { resources: [...malformed, ...definitionInputs], definitions }], findings, unread, definitions };
}
