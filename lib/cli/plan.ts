import { tmpdir } from "node:os";
import type { Command } from "commander";
import { describeIssues } from "@/lib/config/check";
import { readSettings } from "@/lib/config/settings";
import { commitNamed } from "@/lib/git/git";
import type { PlanOptions } from "@/lib/render/contract";
import { configName, FolderReader, readConfig } from "@/lib/render/definitions";
import { plan } from "@/lib/plan/plan";
import { createWorkspace } from "@/lib/render/workspace";
import { Repository } from "@/lib/render/repository";
import { changeRequestSchema, type ChangeRequest } from "@/lib/model/change-request";
import type { Crd } from "@/lib/model/crd";
import { explain, PortalError } from "@/lib/model/errors";
import type { Resource } from "@/lib/model/resource";
import type { Admission, Verdict } from "@/lib/model/verdict";
import { compile, compileAdmission, compileWithAdmission, isRulesSkippedNotice } from "@/lib/validation";
import { gatherAdmission } from "@/lib/policy/gather";
import { builtInCrd } from "@/lib/config/built-in-crd";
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

async function verdictOn(
  crd: Crd,
  admission: Admission | undefined,
  before: Resource | undefined,
  after: Resource | undefined,
): Promise<Pick<Verdict, "errors" | "warnings" | "unchecked">> {
  if (after) return (await (admission ? compileWithAdmission(crd, admission) : compile(crd)))(after, before);
  if (!admission) return { errors: [], warnings: [], unchecked: [] };
  const { names, scope, versions } = crd.spec;
  const admit = await compileAdmission(admission);
  return admit({ previous: before, plural: names.plural, namespaced: scope !== "Cluster", versions: versions.map(({ name }) => name) });
}

function judgeWith(crds: Crd[], policyDocuments: Resource[]): PlanOptions["judge"] {
  return async ({ target, before, after }) => {
    const crd = crds.find(({ spec }) => spec.group === target.group && spec.names.kind === target.kind)!;
    const { errors, warnings, unchecked } = await verdictOn(crd, gatherAdmission({ documents: policyDocuments }), before, after);
    const outcome = after ? "would be invalid" : "cannot be deleted";
    const faults = errors
      .filter((error) => !isRulesSkippedNotice(error))
      .map(({ field, message }) => `\n  ${printable(`${field}: ${message}`)}`);
    if (errors.length > 0)
      throw new PortalError("invalid", { message: `${target.kind} "${target.name}" ${outcome}:${faults.join("")}`, errors });
    for (const { field, message } of warnings) console.error(printable(`warning: ${field}: ${message}`));
    for (const { field, why } of unchecked) console.error(printable(`unchecked: ${field}: ${why}`));
  };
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
  const repository = new Repository(".", createWorkspace(tmpdir(), kustomizeRemotes), { defersBuilds: true });
  const tree = await repository.objects.treeAt(commit);
  const { config, configError = `No ${configName} is committed at the root of this checkout. Draft one with \`slipway init\`.` } =
    await readConfig(tree, configFile);
  if (!config) throw new PortalError("refused", { message: configError });
  const definitions = await new FolderReader(repository.workspace).read(tree, config);
  const crds = [...definitions.crds, builtInCrd()];
  const judge = judgeWith(crds, definitions.policyDocuments);
  const { patch } = await plan(repository, request, { commit, config, crds, exact: true, judge });
  process.stdout.write(patch);
}

export function define(command: Command): void {
  command.argument("<CHANGE.json>", "the change, or - for standard input").action(run);
}
