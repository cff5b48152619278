import { expect } from "vitest";
import { builtInCrd } from "@/lib/config/built-in-crd";
import type { ChangeRequest } from "@/lib/model/change-request";
import { isClusterScoped } from "@/lib/model/cluster-scoped";
import { explain } from "@/lib/model/errors";
import type { ChartPuller } from "@/lib/model/helm-values";
import { kindSchemaOfCrd, kindWithoutSchema } from "@/lib/model/kind-schema";
import { groupOf, type Resource } from "@/lib/model/resource";
import { planChange } from "@/lib/plan/plan";
import { resolveRequests } from "@/lib/plan/resolve/resolve";
import { renderCheckout } from "@/lib/render/checkout";
import { readConfig } from "@/lib/render/definitions";
import { diffTrees } from "@/lib/render/diff";
import { buildIndex } from "@/lib/render/index/build-index";
import { OwnRepository } from "@/lib/render/own-repository";
import { IndexedRepository } from "@/lib/render/repository";
import { createWorkspace } from "@/lib/render/workspace";
import { git } from "@/lib/git/git";
import { repositoryUrl } from "./discovery";
import { bareRepository, type FileChanges } from "./git-repository";
import { image } from "./gitops";
import { scratch } from "./scratch";

export const fluxKustomization = (name: string, path: string, spec: object = {}) => ({
  apiVersion: "kustomize.toolkit.fluxcd.io/v1",
  kind: "Kustomization",
  metadata: { name, namespace: "flux-system" },
  spec: { interval: "10m", prune: true, sourceRef: { kind: "GitRepository", name: "flux-system" }, path: `./${path}`, ...spec },
});

export const applicationSpec = (path: string, source: object = {}, namespace = "todo") => ({
  project: "default",
  destination: { server: "https://kubernetes.default.svc", namespace },
  source: { repoURL: repositoryUrl, path, ...source },
});

export const argoObject = (kind: string, name: string, spec: object) => ({
  apiVersion: "argoproj.io/v1alpha1",
  kind,
  metadata: { name, namespace: "argocd" },
  spec,
});
export const application = (name: string, path: string, source: object = {}) =>
  argoObject("Application", name, applicationSpec(path, source));
export const applicationSet = (generator: object, name: string, spec: object) =>
  argoObject("ApplicationSet", "all", { generators: [generator], template: { metadata: { name }, spec } });

export const container = (name: string, tag = "1.0.0", rest: object = {}) => ({ name, image: image(tag, name), ...rest });
export const podsOf = (...containers: object[]) => ({ template: { spec: { containers } } });
export const deployment = (name: string, ...containers: object[]) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name, namespace: "todo" },
  spec: { replicas: 1, ...podsOf(...(containers.length > 0 ? containers : [container(name)])) },
});
export const configMap = (name: string, data: object, namespace = "todo") => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, namespace },
  data,
});
export const replacing = (target: object, path: string, value: unknown) => ({
  target,
  patch: `- op: add\n  path: ${path}\n  value: ${JSON.stringify(value)}\n`,
});

const schemaOf = async (apiVersion: string, kind: string) => {
  const names = { group: groupOf(apiVersion), kind };
  return kind === "Microservice" ? kindSchemaOfCrd(builtInCrd()) : kindWithoutSchema(names, !isClusterScoped(names));
};

/** A real repository that is rendered, compared and planned as the command line does it. */
export async function syncedRepository(files: FileChanges, pullChart?: ChartPuller) {
  const remote = await bareRepository(scratch());
  await git(remote.gitDir, ["remote", "add", "origin", repositoryUrl]);
  await remote.commit(files);
  const open = () => new IndexedRepository(createWorkspace(new OwnRepository(remote.gitDir), scratch(), [], pullChart), { lazy: true });

  async function plan(...requests: ChangeRequest[]) {
    const [repository, commit] = [open(), remote.head()];
    const { config } = await readConfig(await repository.objects.treeAt(commit));
    const planned = await planChange(await resolveRequests({ repository, commit, config: config!, kinds: [], schemaOf }, requests));
    const lines = planned.patch.split("\n").filter((line) => /^[-+]/.test(line) && !/^(---|\+\+\+) \S/.test(line));
    return { ...planned, files: planned.edits.map(({ path }) => path), lines: lines.map((line) => `${line[0]} ${line.slice(1).trim()}`) };
  }

  return {
    ...remote,
    plan,
    refusal: (...requests: ChangeRequest[]) =>
      plan(...requests).then(({ patch }) => expect.unreachable(`It was planned:\n${patch}`), explain),
    async render() {
      const checkout = await renderCheckout(remote.gitDir, { ref: remote.head() });
      const find = (name: string, environment = "prod") =>
        checkout.documents.find((each) => each.environment === environment && each.resource.metadata.name === name)?.resource as Resource;
      return {
        ...checkout,
        find,
        names: checkout.documents.map(({ environment, resource }) => `${environment} ${resource.metadata.name}`).sort(),
      };
    },
    async diff(changes: FileChanges) {
      const { objects, workspace } = open();
      const [before, after] = [await objects.treeAt(remote.head()), await objects.treeAt(await remote.commit(changes, "Change", "other"))];
      const index = await buildIndex(workspace, {
        tree: before,
        layout: (await readConfig(before)).config!,
        groups: undefined,
        lazy: true,
      });
      return diffTrees(workspace, index, after, []);
    },
  };
}
