import { expect, test } from "vitest";
import type { Resource } from "@/lib/model/resource";
import { argoCd } from "@/lib/syncers/argo-cd";
import { applicationSources } from "@/lib/syncers/argo-cd/application";
import { discoverIn } from "../support/discovery";

const files = Object.fromEntries(["web/dev", "web/prod", "legacy/dev", "legacy/prod"].map((path) => [`apps/${path}/.gitkeep`, ""]));
const syncsOf = async (...objects: Resource[]) =>
  (await discoverIn({ ...files, "argocd/all.yaml": objects.map((each) => JSON.stringify(each)).join("\n---\n") })).syncs;
const syncer = (kind: string, spec: unknown) => ({ apiVersion: "argoproj.io/v1alpha1", kind, metadata: { name: "all" }, spec }) as Resource;
const set = (generators: object[], path: string) =>
  syncer("ApplicationSet", {
    generators,
    goTemplate: path.includes(" ."),
    template: { metadata: { name: "one" }, spec: { source: { path } } },
  });
const apps = {
  git: { repoURL: "https://git.test/acme/gitops", directories: [{ path: "apps/*" }, { path: "apps/legacy", exclude: true }] },
};
const dev = { list: { elements: [{ env: "dev" }] } };
const globsOf = (object: Resource) => argoCd()[1]!.sourcesOf(object)[0]?.generates;

test.each([
  ["a directory's path", set([apps], "{{ .path.path }}/dev")],
  ["a directory's name", set([apps], "./apps/{{path.basename}}/dev/")],
  ["a matrix", set([{ matrix: { generators: [dev, apps] } }], "{{path}}/{{env}}")],
  ["a matrix with clusters", set([{ matrix: { generators: [{ clusters: {} }, apps] } }], "{{path}}/dev")],
  ["a merge", set([{ merge: { mergeKeys: ["path"], generators: [apps, dev] } }], "{{path}}/dev")],
])("an ApplicationSet over %s reads the same folders in a checkout as in a cluster", async (_, object) => {
  expect((await syncsOf(object)).map(({ path }) => path)).toEqual(["apps/web/dev"]);
  expect(globsOf(object)).toEqual({ include: ["apps/*/dev"], exclude: ["apps/legacy/dev"] });
});

test("an ApplicationSet over a list picks up no new folder", () => {
  expect(globsOf(set([dev], "apps/web/{{env}}"))).toBeUndefined();
});

test.each([
  [{ server: "https://kubernetes.default.svc" }, undefined],
  [{ name: "in-cluster" }, undefined],
  [{ name: "eu-1" }, "eu-1"],
  [{ server: "https://eu-1.example.com" }, "https://eu-1.example.com"],
])("the destination %j is the remote cluster %s", (destination, remoteCluster) => {
  const application = syncer("Application", { source: { path: "/apps/" }, destination });
  expect(applicationSources(application)).toMatchObject([{ path: "apps", remote: Boolean(remoteCluster), remoteCluster }]);
});

test.each([null, "text", { sources: [null, 1], destination: [] }, { source: { path: {} } }, { generators: [null], template: 1 }])(
  "the malformed spec %j points at nothing",
  async (spec) => {
    expect(await syncsOf(syncer("Application", spec), syncer("ApplicationSet", spec))).toEqual([]);
  },
);
