import type { Command } from "commander";
import { validateChanges } from "@/lib/catalog/add-ons";
import { checkChartOutputs } from "@/lib/catalog/chart-output";
import { builtInCrd } from "@/lib/config/built-in-crd";
import { describeIssues } from "@/lib/config/check";
import { isEntryFor } from "@/lib/config/kind-entries";
import type { PlatformConfig } from "@/lib/config/platform-config";
import { defaultSchemaFolder } from "@/lib/config/saved-schemas";
import { readSettings } from "@/lib/config/settings";
import { commitNamed } from "@/lib/git/git";
import { changeOrBatchSchema, requestsOf, type ChangeOrBatch } from "@/lib/model/change-request";
import { isClusterScoped } from "@/lib/model/cluster-scoped";
import type { Crd } from "@/lib/model/crd";
import { explain, PortalError } from "@/lib/model/errors";
import { findKindSchema, kindSchemaOfCrd, kindWithoutSchema } from "@/lib/model/kind-schema";
import { groupOf, type Json } from "@/lib/model/resource";
import type { Admission, Verdict } from "@/lib/model/verdict";
import type { PlanSource, ResolvedItem } from "@/lib/plan/contract";
import { planChange } from "@/lib/plan/plan";
import { namespacesIn } from "@/lib/plan/resolve/namespaces";
import { resolveRequests, unknownFieldsOf, valuesToValidate } from "@/lib/plan/resolve/resolve";
import { gatherAdmission } from "@/lib/policy/gather";
import { describeProblem, type DefinitionProblem } from "@/lib/render/definition-problems";
import { configName, FolderReader, readConfig } from "@/lib/render/definitions";
import { controlsSyncing } from "@/lib/syncers/kinds";
import { isRulesSkippedNotice } from "@/lib/validation";
import { compileChangeValidator } from "@/lib/validation/change";
import { openRepository } from "./checkout";
import { savedSource } from "./schema/saved";
import { printable } from "./terminal";
import { readTextFile } from "./text-file";
import { KindLookup } from "./validate/kind-lookup";

async function readRequest(file: string): Promise<ChangeOrBatch> {
  const refuse = (cause: string): PortalError =>
    new PortalError("invalid", { message: `${file}: ${cause}`, remedy: "See docs/api.md for the shape of a change." });
  const { text, refusal } = await readTextFile(file);
  if (text === undefined) throw refuse(refusal);
  let given: unknown;
  try {
    given = JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch (error) {
    throw refuse(`this is not JSON (${explain(error)}).`);
  }
  const result = changeOrBatchSchema.safeParse(given);
  if (!result.success) throw refuse(`${describeIssues(result.error)}.`);
  return result.data;
}

function reportVerdict(item: ResolvedItem, { errors, warnings, unchecked }: Verdict): void {
  const { kind, name } = item.target;
  const faults = errors
    .filter((error) => !isRulesSkippedNotice(error))
    .map(({ field, message }) => `\n  ${printable(`${field}: ${message}`)}`);
  if (errors.length > 0)
    throw new PortalError("invalid", {
      message: `${kind} "${name}" ${item.after ? "would be invalid" : "cannot be deleted"}:${faults.join("")}`,
      errors,
    });
  for (const { field, message, plain, ratcheted } of warnings)
    console.error(printable(`warning: ${field}: ${ratcheted ? plain : message}`));
  for (const { field, why } of unchecked) console.error(printable(`unchecked: ${field}: ${why}`));
}

/** A request may be for any kind, with whatever schema is at hand. A syncer is changed only where the platform team has its CRD on offer. */
function schemasFor(crds: Crd[], { kinds }: PlatformConfig): PlanSource["schemaOf"] {
  const lookup = new KindLookup(crds as unknown as Json[], savedSource(defaultSchemaFolder));
  return async (apiVersion, kind) => {
    const names = { group: groupOf(apiVersion), kind };
    const unchecked = kindWithoutSchema(names, !isClusterScoped(names));
    const isOffered = findKindSchema(crds.map(kindSchemaOfCrd), names) ?? kinds.find((entry) => isEntryFor(entry, unchecked));
    if (controlsSyncing(names) && !isOffered) {
      const message = `A request cannot change a ${kind}, which tells Argo CD or Flux what to apply.`;
      throw new PortalError("refused", { message, remedy: "Ask for the change of the resource that it applies, or edit it by hand." });
    }
    return (await lookup.find(apiVersion, kind)) ?? unchecked;
  };
}

function checkDefinitions(problems: DefinitionProblem[]): void {
  const unreadable = problems.filter(({ severity }) => severity === "error");
  if (unreadable.length > 0) {
    const causes = unreadable.map((problem) => `\n  ${printable(describeProblem(problem))}`);
    throw new PortalError("refused", { message: `No change can be checked while a CRD or policy cannot be read:${causes.join("")}` });
  }
  for (const problem of problems) console.error(printable(`warning: ${describeProblem(problem)}`));
}

async function run(file: string): Promise<void> {
  const request = await readRequest(file);
  const { configFile } = readSettings(process.env);
  const commit = await commitNamed(".", "HEAD");
  if (!commit)
    throw new PortalError("misconfigured", {
      message: "This is not a Git checkout with a commit.",
      remedy: "Run it in the GitOps repository.",
    });
  const repository = openRepository(".");
  const tree = await repository.objects.treeAt(commit);
  const { config, configError = `No ${configName} is committed at the root of this checkout. Draft one with \`slipway init\`.` } =
    await readConfig(tree, configFile);
  if (!config) throw new PortalError("refused", { message: configError });
  const definitions = await new FolderReader(repository.workspace).read(tree, config);
  checkDefinitions(definitions.problems);
  const kinds = [...definitions.crds, builtInCrd()].map(kindSchemaOfCrd);
  const resolution = await resolveRequests(
    { repository, commit, config, kinds, schemaOf: schemasFor(definitions.crds, config) },
    requestsOf(request),
  );
  const admissionIn = (environment: string): Admission =>
    gatherAdmission({ documents: [...namespacesIn(resolution, environment), ...definitions.policyDocuments] });
  const admissions = new Map([...new Set(resolution.items.map(({ environment }) => environment))].map((name) => [name, admissionIn(name)]));
  const changes = resolution.items.map(async (item) => {
    const admission = admissions.get(item.environment)!;
    const validate = await compileChangeValidator(item.kind, admission);
    return { kind: item.kind, admission, validate, values: valuesToValidate(item), unknownFields: unknownFieldsOf(item) };
  });
  for (const [index, verdict] of (await validateChanges(await Promise.all(changes))).entries())
    reportVerdict(resolution.items[index]!, verdict);
  const { patch, warnings, notes, fromCharts = [] } = await planChange(resolution);
  const ofCharts = await checkChartOutputs(fromCharts, {
    schemaOf: ({ apiVersion, kind }) => resolution.schemaOf!(apiVersion, kind),
    admissionOf: admissionIn,
  });
  for (const warning of [...warnings, ...ofCharts]) console.error(printable(`warning: ${warning}`));
  for (const note of notes) console.error(printable(`note: ${note}.`));
  process.stdout.write(patch);
}

export function define(command: Command): void {
  command.argument("<CHANGE.json>", "the change, or - for standard input").action(run);
}
