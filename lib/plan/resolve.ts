// Turns a request into the target's rendered value before and after.
import { deepEqual } from "fast-equals";
import { withValue } from "@/lib/manifests/edit";
import { environmentNamed, type Environment } from "@/lib/config/platform-config";
import type { ChangeRequest, Target } from "@/lib/model/change-request";
import { microserviceCrdName, type Crd } from "@/lib/model/crd";
import { PortalError } from "@/lib/model/errors";
import { applyMergePatch } from "@/lib/model/merge-patch";
import { refOf, valueAt, type Json, type Path, type Resource, type ResourceRef } from "@/lib/model/resource";
import { commitNamed } from "@/lib/git/git";
import type { PlanOptions } from "@/lib/render/contract";
import { closest, counterpartsOf } from "@/lib/render/index/counterparts";
import { tryGit } from "@/lib/git/git";
import { ResourceHistory } from "@/lib/render/history";
import { defaultNamespace, describeResource, hasIdentity, withEffectiveNamespace } from "@/lib/render/identity";
import { lazyBuild, type Sought } from "@/lib/render/index/lazy-build";
import { wildcardOf } from "@/lib/render/index/roots";
import { failuresOf, resourcesIn, type RenderedResource, type RenderIndex, type EnvironmentIndex } from "@/lib/render/index/render-index";
import type { Repository } from "@/lib/render/repository";
import { checkNamespace, invalid } from "./limits";

export interface Setting {
  repository: Repository;
  context: PlanOptions;
  survey: RenderIndex;
  /** Those that the target's kind may stand for. */
  crds: Crd[];
}

export interface Existing {
  placed: RenderedResource;
  crd: Crd;
  resource: Resource;
}

export function surveyedAs({ survey }: Setting, { name }: Environment): EnvironmentIndex {
  return survey.environments.find(({ environment }) => environment.name === name)!;
}

function seek(setting: Setting, environment: Environment, sought: Sought): Promise<void> {
  return lazyBuild(setting.repository.workspace, setting.survey, surveyedAs(setting, environment), sought);
}

export async function declaring(setting: Setting, environment: Environment, ref: ResourceRef): Promise<RenderedResource[]> {
  await seek(setting, environment, ref);
  return resourcesIn(surveyedAs(setting, environment).roots.values(), ({ resource }) =>
    hasIdentity(resource, ref, environment, setting.crds),
  );
}

export function declaredTwice(all: RenderedResource[]): PortalError {
  const [{ resource, environment }] = all as [RenderedResource];
  const places = all.map(({ file, root }) => (all.every((other) => other.file === file) ? `${file} (through ${root})` : file));
  return new PortalError("refused", {
    message: `${describeResource(refOf(resource))} is declared more than once in ${environment}: ${places.join(" and ")}.`,
    remedy: "Remove all but one.",
  });
}

/** What does not render may well be where the resource is. */
function missing(setting: Setting, environment: Environment, ref: ResourceRef, absence: PortalError): PortalError {
  const failures = failuresOf(setting.survey).filter((failure) => failure.environment === environment.name);
  const suspect = failures.find(({ root }) => ref.name.includes(wildcardOf(environment, root) ?? ""));
  if (!suspect) return absence;
  const code = setting.survey.hasPassingFailure ? "unavailable" : "refused";
  return new PortalError(code, {
    message: `${describeResource(ref)} cannot be found while ${suspect.root} does not render. ${suspect.message}`,
  });
}

async function findExisting(setting: Setting, environment: Environment, target: Target): Promise<Existing> {
  const candidates = [];
  for (const crd of setting.crds) {
    const namespace = crd.spec.scope === "Namespaced" ? target.namespace || (defaultNamespace(environment) ?? "") : "";
    const ref = { group: crd.spec.group, kind: target.kind, namespace, name: target.name };
    checkNamespace(environment, ref, crd);
    candidates.push({ crd, ref, all: await declaring(setting, environment, ref) });
  }
  const [found, another] = candidates.filter(({ all }) => all.length > 0);
  if (another)
    throw invalid(
      ["target", "group"],
      `Both ${found!.ref.group} and ${another.ref.group} have ${describeResource(another.ref)}.`,
      "Give the target's group.",
      "FieldValueRequired",
    );
  if (!found) {
    const { ref } = candidates[0]!;
    const message = `${environment.name} does not render ${describeResource(ref)}.`;
    throw missing(
      setting,
      environment,
      ref,
      new PortalError("not-found", { message, remedy: "Give the name and namespace as they are after any overlay." }),
    );
  }
  if (found.all.length > 1) throw declaredTwice(found.all);
  return { placed: found.all[0]!, crd: found.crd, resource: withEffectiveNamespace(found.all[0]!.resource, environment, [found.crd]) };
}

/** A key may itself hold dots, as a label's does. */
function pathOfHint(hint: string, resources: unknown[]): Path {
  const words = hint.split(".");
  const path: Path = [];
  while (words.length > 0) {
    const isKey = (count: number): boolean =>
      resources.some((resource) => valueAt(resource, [...path, words.slice(0, count).join(".")]) !== undefined);
    path.push(words.splice(0, words.map((_, index) => index + 1).find(isKey) ?? 1).join("."));
  }
  return path;
}

function copying(paths: Path[], source: Resource, destination: Resource): Resource {
  if (source.sops)
    throw new PortalError("refused", {
      message: `${describeResource(refOf(source))} is encrypted with SOPS there, so its values cannot be copied.`,
      remedy: "Use `sops`.",
    });
  return paths.reduce((resource, path) => withValue(resource, path, valueAt(source, path))!, destination as Json) as Resource;
}

/** Kinship is judged from both sides, so the kin of each candidate must be known too. */
async function counterpartsIn(
  setting: Setting,
  source: RenderedResource,
  origin: Environment,
  destination: Environment,
): Promise<RenderedResource[]> {
  const [from, to] = [surveyedAs(setting, origin), surveyedAs(setting, destination)];
  const kinOf = ({ resource, home, file }: RenderedResource): Sought => ({
    name: resource.metadata.name,
    home,
    file: home ? undefined : file,
  });
  await seek(setting, destination, kinOf(source));
  for (const candidate of closest(source, from, to)) await seek(setting, origin, kinOf(candidate));
  return counterpartsOf(source, from, to);
}

async function promotion(
  setting: Setting,
  environment: Environment,
  { from, target }: { from: string; target: Target },
): Promise<Existing & { after: Resource }> {
  const origin = environmentNamed(setting.context.config, from);
  if (origin === environment)
    throw invalid(["from"], `${from} is also the environment to promote to.`, "Choose two different environments.", "FieldValueInvalid");
  const source = await findExisting(setting, origin, target);
  const counterparts = await counterpartsIn(setting, source.placed, origin, environment);
  const refs = counterparts.map(({ resource }) => refOf(withEffectiveNamespace(resource, environment, [source.crd])));
  const described = describeResource(refOf(source.resource));
  if (!refs[0]) {
    const facts = {
      message: `${described} has no counterpart in ${environment.name}.`,
      remedy: "Create it there first.",
      extensions: { noCounterpart: true },
    };
    throw missing(setting, environment, refOf(source.resource), new PortalError("not-found", facts));
  }
  const existing = await findExisting(setting, environment, refs[0]);
  if (refs.length > 1) {
    const message = `${described} has several possible counterparts in ${environment.name}: ${counterparts.map(({ file }) => file).join(" and ")}.`;
    throw new PortalError("refused", { message, remedy: "Update the one that you mean." });
  }
  const { name } = source.crd.metadata;
  const hints = setting.context.config.kinds.find(({ crd }) => crd === name)?.promote ?? [
    name === microserviceCrdName ? "spec.image" : "spec",
  ];
  return {
    ...existing,
    after: copying(
      hints.map((hint) => pathOfHint(hint, [source.resource, existing.resource])),
      source.resource,
      existing.resource,
    ),
  };
}

async function rolledBack(
  { repository, context }: Setting,
  environment: Environment,
  { resource, crd }: Existing,
  to: string,
): Promise<Resource> {
  // A mirror's own HEAD need not be main.
  const commit = await commitNamed(repository.gitDir, to.replace(/^(HEAD|@)(?=$|[~^])/, context.commit));
  // Anyone who can push a branch could otherwise have its content proposed as a return to something once approved.
  if (!commit || (await tryGit(repository.gitDir, ["merge-base", "--is-ancestor", commit, context.commit])).exitCode !== 0) {
    throw invalid(
      ["to"],
      `"${to}" is not a commit in the history of this branch.`,
      "Choose one from the resource's history.",
      "FieldValueInvalid",
    );
  }
  const { all, failure } = await new ResourceHistory(repository, environment, refOf(resource), [crd]).declarationsAt(commit);
  if (all.some((other) => !deepEqual(other.resource.spec, all[0]!.resource.spec))) {
    const message = `${describeResource(refOf(resource))} was declared more than once at ${to}: ${all.map(({ file }) => file).join(" and ")}.`;
    throw new PortalError("refused", { field: "to", message, remedy: "Choose another commit." });
  }
  if (all[0]) return copying([["spec"]], all[0].resource, resource);
  throw new PortalError("not-found", {
    field: "to",
    message: `${environment.name} did not render ${describeResource(refOf(resource))} at ${to}.${failure ? ` ${failure}` : ""}`,
    remedy: failure ? "Choose another commit." : "Choose a later commit, or delete it.",
  });
}

/** `after` is absent for a delete. */
export async function resolveChange(
  setting: Setting,
  environment: Environment,
  request: Exclude<ChangeRequest, { action: "create" }>,
): Promise<Existing & { after?: Resource }> {
  if (request.action === "promote") return promotion(setting, environment, request);
  const existing = await findExisting(setting, environment, request.target);
  if (request.action === "delete") return existing;
  return {
    ...existing,
    after:
      request.action === "update"
        ? applyMergePatch(existing.resource, request.patch)
        : await rolledBack(setting, environment, existing, request.to),
  };
}
