import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { parseAllDocuments } from "yaml";
import { builtInCrd } from "@/lib/config/built-in-crd";
import { git } from "@/lib/git/git";
import { toYaml } from "@/lib/manifests/write";
import type { ChangeRequest } from "@/lib/model/change-request";
import type { Crd } from "@/lib/model/crd";
import { explain, type PortalError } from "@/lib/model/errors";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import type { JsonObject, Resource } from "@/lib/model/resource";
import { planChange } from "@/lib/plan/plan";
import { withInheritedMetadata } from "@/lib/plan/resolve/create";
import { resolveRequests } from "@/lib/plan/resolve/resolve";
import { createDeclarations, type DeclarationsOptions } from "@/lib/render/declarations";
import { bareRepository, type FileChanges } from "./git-repository";
import { scratch } from "./scratch";

export const apiVersion = "platform.example.io/v1alpha1";
export const image = (tag: string, name = "api") => `registry.test/${name}:${tag}`;
export const at = (name = "api", namespace = "todo", kind = "Microservice") => ({ kind, namespace, name });
export const ref = (name = "api", namespace = "todo") => ({ group: "platform.example.io", ...at(name, namespace) });

export function service(name = "api", { tag = "1.0.0", port = 8080, ...metadata }: JsonObject = {}) {
  return {
    apiVersion,
    kind: "Microservice",
    metadata: { name, namespace: "todo", ...metadata },
    spec: { image: image(String(tag), name), port },
  } as Resource;
}

export const patchOf = (name: string, spec: JsonObject) => ({ ...service(name), spec });
export const yaml = (...documents: unknown[]) => documents.map(toYaml).join("---\n");
export const config = (paths: Record<string, string | object>, rest = {}) =>
  yaml({ ...rest, environments: Object.entries(paths).map(([name, path]) => ({ name, ...(typeof path === "string" ? { path } : path) })) });

export const update = (patch: JsonObject, target = at(), environment = "prod"): ChangeRequest => ({
  action: "update",
  environment,
  target,
  patch,
});
export const release = (tag = "2.0.0", target = at(), environment = "prod") => update({ spec: { image: image(tag) } }, target, environment);
export const create = (resource: Resource, environment = "prod"): ChangeRequest => ({ action: "create", environment, resource });
export const remove = (target = at(), environment = "prod"): ChangeRequest => ({ action: "delete", environment, target });
export const promote = (target = at()): ChangeRequest => ({ action: "promote", environment: "prod", from: "dev", target });
export const rollback = (to: string, target = at()): ChangeRequest => ({ action: "rollback", environment: "prod", target, to });

/** Two plain directories. */
export const plain = (files: FileChanges = {}) => ({
  "slipway.yaml": config({ dev: "dev", prod: "prod" }),
  "dev/api.yaml": yaml(service("api", { tag: "3.0.0", port: 3000 })),
  "prod/api.yaml": yaml(service()),
  ...files,
});

/** `api` and `web` in a base under two overlays. The settings are added to prod's kustomization. */
export const overlays = (settings: object = {}, files: FileChanges = {}) => ({
  "slipway.yaml": config({ dev: "overlays/dev", prod: "overlays/prod" }),
  "base/kustomization.yaml": yaml({ resources: ["api.yaml", "web.yaml"] }),
  "base/api.yaml": yaml(service()),
  "base/web.yaml": yaml(service("web")),
  "overlays/dev/kustomization.yaml": yaml({ resources: ["../../base"] }),
  "overlays/prod/kustomization.yaml": yaml({ resources: ["../../base"], ...settings }),
  ...files,
});

const imageFields = { "overlays/prod/fields.yaml": yaml({ images: [{ kind: "Microservice", path: "spec/image" }] }) };
/** `images:` entries that reach a Microservice. */
export const withImages = (...images: object[]) => overlays({ configurations: ["fields.yaml"], images }, imageFields);

export function crdOf(kind: string, scope = "Namespaced") {
  const plural = `${kind.toLowerCase()}s`;
  const version = {
    name: "v1",
    served: true,
    storage: true,
    schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
  };
  const spec = { group: "test.example.io", scope, names: { kind, plural }, versions: [version] };
  return { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata: { name: `${plural}.test.example.io` }, spec };
}

export const queue = (spec: JsonObject, name = "orders") => ({
  apiVersion: "test.example.io/v1",
  kind: "Queue",
  metadata: { name, namespace: "todo" },
  spec,
});
export const orders = at("orders", "todo", "Queue");

type PlanOptions = { commit?: string; exact?: boolean; crds?: Crd[] };

const log = { debug() {}, info() {}, warn() {}, error() {} };

/** A real repository with the index and the planner on it. */
export async function gitops(files: FileChanges, options: Partial<DeclarationsOptions> = {}) {
  const repository = await bareRepository(scratch());
  const start = () => createDeclarations({ gitDir: repository.gitDir, cacheDir: scratch(), kustomizeRemotes: [], log, ...options });
  const declarations = start();

  async function commit(changes: FileChanges, subject?: string) {
    await declarations.follow(await repository.commit(changes, subject));
    return repository.head();
  }

  function resolve(request: ChangeRequest, { commit = repository.head(), crds }: PlanOptions = {}) {
    const kinds = (crds ?? [builtInCrd(), crdOf("Queue"), crdOf("Tenant", "Cluster")]).map(kindSchemaOfCrd);
    return resolveRequests({ repository: declarations.repository, commit, config: declarations.definitions()!.config!, kinds }, [request]);
  }

  /** Plans as the portal does or, with `exact`, as the command line does. */
  async function plan(request: ChangeRequest, options: PlanOptions = {}) {
    const resolution = await resolve(request, options);
    const planned = await planChange(options.exact ? resolution : await withInheritedMetadata(resolution));
    return { ...planned, ...planned.items[0] };
  }

  /** Applies the plan's patch with git, builds its root with kustomize apart from the planner, and merges it. */
  async function apply(request: ChangeRequest, options: PlanOptions = {}) {
    const planned = await plan(request, options);
    const checkout = scratch();
    await git(checkout, ["clone", "--quiet", "--shared", "--template=", repository.gitDir, "."]);
    await git(checkout, ["apply", "-"], { input: planned.patch });
    for (const { path, content } of planned.edits)
      expect(existsSync(join(checkout, path)) ? readFileSync(join(checkout, path)) : null).toEqual(content);
    const root = join(checkout, planned.root);
    if (existsSync(root) && readdirSync(root).some((name) => /^kustomization(\.|$)/i.test(name))) {
      const output = execFileSync("kustomize", ["build", "--load-restrictor=LoadRestrictionsNone", root], {
        encoding: "utf8",
        stdio: "pipe",
      });
      const built = parseAllDocuments(output, { version: "1.1" }).map((document) => document.toJS());
      const { kind, name, namespace } = planned.target;
      const namesakes = built.filter((each) => each.kind === kind && each.metadata.name === name);
      const found = namesakes.find(({ metadata }) => !namespace || (metadata.namespace ?? namespace) === namespace);
      expect(found?.spec).toEqual(planned.after?.spec);
    }
    await commit(Object.fromEntries(planned.edits.map(({ path, content }) => [path, content])));
    const lines = planned.patch.split("\n").filter((line) => /^[-+]/.test(line) && !/^(---|\+\+\+) \S/.test(line));
    return { ...planned, lines, files: Object.fromEntries(planned.edits.map(({ path, content }) => [path, content && String(content)])) };
  }

  async function refusal(request: ChangeRequest, options: PlanOptions = {}) {
    const error: PortalError = await plan(request, options).then(
      ({ patch }) => expect.unreachable(`It was planned:\n${patch}`),
      (thrown) => thrown,
    );
    return { code: error.code, text: explain(error), ...error.facts };
  }

  await commit(files, "Start");
  return { repository, declarations, start, commit, resolve, plan, apply, refusal };
}
