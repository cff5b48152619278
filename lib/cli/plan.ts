import { tmpdir } from "node:os";
import type { Command } from "commander";
import { validateChanges } from "@/lib/catalog/add-ons";
import { builtInCrd } from "@/lib/config/built-in-crd";
import { describeIssues } from "@/lib/config/check";
import { readSettings } from "@/lib/config/settings";
import { commitNamed } from "@/lib/git/git";
import { changeRequestSchema, type ChangeRequest } from "@/lib/model/change-request";
import { explain, PortalError } from "@/lib/model/errors";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import type { Verdict } from "@/lib/model/verdict";
import type { ResolvedItem } from "@/lib/plan/contract";
import { planChange } from "@/lib/plan/plan";
import { resolveRequests, valuesToValidate } from "@/lib/plan/resolve/resolve";
import { gatherAdmission } from "@/lib/policy/gather";
import { describeProblem, type DefinitionProblem } from "@/lib/render/definition-problems";
import { configName, FolderReader, readConfig } from "@/lib/render/definitions";
import { IndexedRepository } from "@/lib/render/repository";
import { createWorkspace } from "@/lib/render/workspace";
import { isRulesSkippedNotice } from "@/lib/validation";
import { compileChangeValidator } from "@/lib/validation/change";
import { printable } from "./terminal";
import { readTextFile } from "./text-file";

async function readRequest(file: string): Promise<ChangeRequest> {
  const refuse = (cause: string): PortalError =>
    new PortalError("invalid", { message: `${file}: ${cause}`, remedy: "See docs/repository-layouts.md." });
  const { text, refusal } = await readTextFile(file);
  if (text === undefined) throw refuse(refusal);
  let given: unknown;
  try {
    given = JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch (error) {
    throw refuse(`this is not JSON (${explain(error)}).`);
  }
  const result = changeRequestSchema.safeParse(given);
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
  const { configFile, kustomizeRemotes } = readSettings(process.env);
  const commit = await commitNamed(".", "HEAD");
  if (!commit)
    throw new PortalError("misconfigured", {
      message: "This is not a Git checkout with a commit.",
      remedy: "Run it in the GitOps repository.",
    });
  const repository = new IndexedRepository(".", createWorkspace(tmpdir(), kustomizeRemotes), { lazy: true });
  const tree = await repository.objects.treeAt(commit);
  const { config, configError = `No ${configName} is committed at the root of this checkout. Draft one with \`slipway init\`.` } =
    await readConfig(tree, configFile);
  if (!config) throw new PortalError("refused", { message: configError });
  const definitions = await new FolderReader(repository.workspace).read(tree, config);
  checkDefinitions(definitions.problems);
  const kinds = [...definitions.crds, builtInCrd()].map(kindSchemaOfCrd);
  const resolution = await resolveRequests({ repository, commit, config, kinds }, [request]);
  const admission = gatherAdmission({ documents: definitions.policyDocuments });
  const changes = resolution.items.map(async (item) => {
    return { kind: item.kind, admission, validate: await compileChangeValidator(item.kind, admission), values: valuesToValidate(item) };
  });
  for (const [index, verdict] of (await validateChanges(await Promise.all(changes))).entries())
    reportVerdict(resolution.items[index]!, verdict);
  process.stdout.write((await planChange(resolution)).patch);
}

export function define(command: Command): void {
  command.argument("<CHANGE.json>", "the change, or - for standard input").action(run);
}
