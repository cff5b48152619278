import { environmentNamed, type Environment } from "@/lib/config/platform-config";
import type { ChangeRequest, Target } from "@/lib/model/change-request";
import { isPortalError, PortalError } from "@/lib/model/errors";
import { applyMergePatch, fieldChanges } from "@/lib/model/merge-patch";
import { groupOf, keyOf, refOf, valueAt, type JsonObject, type Resource } from "@/lib/model/resource";
import type { Plan, PlanOptions } from "@/lib/render/contract";
import { describeResource, withEffectiveNamespace } from "@/lib/render/identity";
import { inputsOfUnit } from "@/lib/render/kustomize/inputs";
import { render } from "@/lib/render/render";
import { rootFor } from "@/lib/render/index/roots";
import { resourcesIn, type RenderedResource } from "@/lib/render/index/render-index";
import type { Repository } from "@/lib/render/repository";
import { isInside } from "@/lib/git/tree";
import { isSameResource } from "./value-changes";
import { createAttempts, topLayerOf } from "./edit/create";
import { deleteAttempts } from "./edit/delete";
import { describeEdits } from "./diff";
import { refuseSops } from "./edit/draft";
import { checkDepth, checkName, checkNamespace, checkReach, invalid, offeredCrds } from "./limits";
import { commonMetadataOf } from "./setters/patches";
import { prove, unprovable, type Claim, type Proof } from "./proof";
import { declaredTwice, declaring, resolveChange, surveyedAs, type Setting } from "./resolve";
import { planContextOf, type PlanTarget, type PlanContext } from "./context";
import { settersOf } from "./setters/setters";
import { checkSubstitution } from "./substitution";
import { updateAttempts, type Attempts } from "./edit/update";

/** A resolved request, with the ways to carry it out. */
interface Intent extends Claim {
  job: PlanTarget;
  before?: Resource;
  after?: Resource;
  /** Absent when there is nothing to change. */
  attempts?: Attempts;
  /** For a refusal to point at. */
  decidingFiles: string[];
}

function kindOf(request: ChangeRequest): Pick<Target, "kind" | "group"> {
  if (request.action !== "create") return request.target;
  for (const path of [["apiVersion"], ["kind"], ["metadata", "name"]]) {
    const value = valueAt(request.resource, path);
    if (typeof value !== "string" || !value)
      throw invalid(path, `The resource needs ${path.join(".")}, as text.`, "Give the whole resource.", "FieldValueRequired");
  }
  return { kind: request.resource.kind, group: groupOf(request.resource.apiVersion) };
}

/** A syncer applies nothing from a root that is broken anywhere, so a change to it would not take effect. */
function checkRoot(setting: Setting, { environment, root, crds }: PlanTarget): void {
  const found = surveyedAs(setting, environment).roots.get(root);
  const failure = found?.units.find((unit) => unit.failure)?.failure;
  if (failure)
    throw new PortalError(failure.isPassing ? "unavailable" : "refused", {
      message: `${environment.name} cannot be changed while ${root} does not render. ${failure.message}`,
    });
  const seen = new Map<string, RenderedResource>();
  for (const placed of resourcesIn([found])) {
    const key = keyOf(refOf(withEffectiveNamespace(placed.resource, environment, crds)));
    if (seen.has(key)) throw declaredTwice([seen.get(key)!, placed]);
    seen.set(key, placed);
  }
}

async function intendCreate(setting: Setting, environment: Environment, asked: Resource): Promise<Intent> {
  const { repository, context, survey, crds } = setting;
  const { namespace = "" } = asked.metadata;
  const target = refOf(withEffectiveNamespace(asked, environment, crds));
  checkName({ ...target, namespace: typeof namespace === "string" ? namespace : JSON.stringify(namespace) });
  checkNamespace(environment, target, crds[0]!);
  const job: PlanTarget = { workspace: repository.workspace, survey, environment, crds, target, root: rootFor(environment, target.name) };
  const top = await topLayerOf(job);
  const given = commonMetadataOf(top);
  const marked = applyMergePatch(given, asked.metadata as unknown as JsonObject) as Resource["metadata"];
  const whole = context.exact ? asked : { ...asked, metadata: { ...asked.metadata, ...marked } };
  const after = withEffectiveNamespace(whole, environment, crds);
  const blank = {
    apiVersion: after.apiVersion,
    kind: after.kind,
    metadata: { ...given, name: target.name, namespace: after.metadata.namespace },
  };
  checkReach(blank, {
    ...after,
    metadata: { ...after.metadata, ...withEffectiveNamespace({ ...asked, metadata: marked }, environment, crds).metadata },
  });
  await context.judge({ target, after });

  if ((await declaring(setting, environment, target)).length > 0) {
    const message = `${describeResource(target)} already exists in ${environment.name}.`;
    throw new PortalError("name-taken", { field: "metadata.name", message, remedy: "Choose another name, or edit the existing resource." });
  }
  checkRoot(setting, job);
  await checkSubstitution(job, { gitDir: repository.gitDir, commit: context.commit }, blank, after);
  const wanted = context.exact ? asked : after;
  return {
    job,
    after,
    wanted,
    isExact: Boolean(context.exact),
    attempts: createAttempts(job, top, wanted, Boolean(context.exact)),
    decidingFiles: top ? [top.file] : [],
  };
}

async function isLastInRoot(setting: Setting, { environment, root, inputs, neighbours, workspace }: PlanContext): Promise<boolean> {
  if (neighbours.length > 0 || !environment.path.includes("*")) return false;
  for (const { path } of surveyedAs(setting, environment).roots.get(root)!.units) {
    if (path !== inputs.path && (await render(workspace, await inputsOfUnit(workspace, inputs.tree, path))).length > 0) return false;
  }
  return true;
}

async function intendChange(
  setting: Setting,
  environment: Environment,
  request: Exclude<ChangeRequest, { action: "create" }>,
): Promise<Intent> {
  const { repository, context, survey } = setting;
  const { placed, crd, resource: before, after } = await resolveChange(setting, environment, request);
  const job: PlanTarget = { workspace: repository.workspace, survey, environment, crds: [crd], target: refOf(before), root: placed.root };
  if (after) checkReach(before, after);
  // The schema has no such field, and complaining of it would hide the real obstacle.
  const [plainBefore, plainAfter] = [before, after].map((resource) => resource && applyMergePatch(resource, { sops: null }));
  await context.judge({ target: job.target, before: plainBefore, after: plainAfter });
  const intent = { job, before, after, wanted: after, isExact: false, decidingFiles: [] };
  if (isSameResource(before, after)) return intent;

  checkRoot(setting, job);
  if (after) await checkSubstitution(job, { gitDir: repository.gitDir, commit: context.commit }, before, after);
  const scene = await planContextOf(job, survey.tree, placed.unit);
  if (!scene.rendered)
    throw new PortalError("not-found", { message: `${environment.name} no longer renders ${describeResource(job.target)}.` });
  if (after && before.sops)
    throw refuseSops((await settersOf(scene, {})).findLast((setter) => setter.sets({ path: ["sops"] }))?.site.file ?? placed.file);
  const attempts = after ? updateAttempts(scene, after) : deleteAttempts(scene, await isLastInRoot(setting, scene));
  return { ...intent, attempts, decidingFiles: scene.inputs.top ? [scene.inputs.top.file] : [] };
}

/** The first attempt that holds. Failing that, the fault of the first, which was the most natural. */
async function firstProven({ job, attempts, decidingFiles, before, after, ...claim }: Intent, { config }: PlanOptions): Promise<Proof> {
  const fields = before && after ? fieldChanges(before, after).map(({ path }) => path) : [];
  const tried = new Set<string>();
  let refusal: PortalError | undefined;
  try {
    for await (const tree of attempts!) {
      const differences = await tree.differencesFrom(job.survey.tree);
      const signature = JSON.stringify(differences.map(({ path, after }) => [path, after?.id]));
      if (tried.size === tried.add(signature).size) continue;
      const setUp = differences.find(
        ({ path, before }) =>
          before &&
          (path === "slipway.yaml" ||
            [...config.crds, ...config.policies].some((folder) => isInside(folder, path) && !isInside(folder, job.root))),
      );
      const proof = setUp ? `${setUp.path} belongs to the platform's set-up` : await prove(job, tree, differences, claim);
      if (typeof proof !== "string") return proof;
      refusal ??= unprovable(job, fields, proof, decidingFiles);
    }
  } catch (error) {
    if (!refusal || !isPortalError(error, "refused")) throw error;
  }
  throw refusal ?? unprovable(job, fields, "no file of this environment decides it", decidingFiles);
}

function checksOf({ job: { target, environment }, after }: Intent, { affected, usedKustomize }: Proof): string[] {
  return [
    `${usedKustomize ? "Built with kustomize" : "Read as the syncer reads it"} before and after: ${affected.join(", ")}`,
    `${target.kind} ${target.name} ${after ? "comes out as requested" : "is no longer rendered"} in ${environment.name}`,
    "Nothing else changes, in any environment",
  ];
}

/** Finds the smallest edit that does what was asked, and proves it by rendering. It writes nothing to the repository. */
export async function plan(repository: Repository, request: ChangeRequest, context: PlanOptions): Promise<Plan> {
  checkDepth(request);
  const environment = environmentNamed(context.config, request.environment);
  const crds = offeredCrds(kindOf(request), context.crds);
  const survey = await repository.indexAt(
    context.commit,
    context.config.environments,
    crds.map(({ spec }) => spec.group),
  );
  const setting: Setting = { repository, context, survey, crds };
  const intent = await (request.action === "create"
    ? intendCreate(setting, environment, request.resource)
    : intendChange(setting, environment, request));
  const { job, before, after } = intent;
  const planned = { base: context.commit, environment: environment.name, root: job.root, target: job.target, before, after };
  if (!intent.attempts) return { ...planned, edits: [], patch: "", preview: "", checks: [] };
  const proof = await firstProven(intent, context);
  return { ...planned, ...(await describeEdits(survey.tree, proof.differences, job.target)), checks: checksOf(intent, proof) };
}
