import { expect, test } from "vitest";
import { draftConfig } from "@/lib/cli/init/draft";
import { parsePlatformConfig } from "@/lib/config/platform-config";
import { toYaml } from "@/lib/manifests/write";
import { customResourceFiles } from "@/lib/sandbox/seed";
import { scratch } from "../support/scratch";
import { policy, service, shipped } from "./fixtures";

const argo = (kind: string, name: string, spec: object) => toYaml({ apiVersion: "argoproj.io/v1alpha1", kind, metadata: { name }, spec });
const application = (name: string, source: object, destination = {}) => argo("Application", name, { source, destination });
const flux = (name: string, spec: object) =>
  toYaml({
    apiVersion: "kustomize.toolkit.fluxcd.io/v1",
    kind: "Kustomization",
    metadata: { name },
    spec: { sourceRef: { kind: "GitRepository", name: "flux-system" }, ...spec },
  });
const overlays = customResourceFiles("registry.example.com");
const perService = [
  { name: "dev", path: "apps/*/overlays/dev", namespaces: ["todo-dev"] },
  { name: "prod", path: "apps/*/overlays/prod", namespaces: ["todo-prod"] },
];
const applicationSet = (generator: object, path: string) => ({
  "argocd/set.yaml": argo("ApplicationSet", "all", {
    goTemplate: path.includes(" ."),
    generators: [generator],
    template: { metadata: { name: path.replaceAll("/", "-") }, spec: { source: { path } } },
  }),
});
const stages = { list: { elements: [{ env: "prod" }, { env: "dev" }] } };

test.each<[string, Record<string, string>, object[]]>([
  ["overlays that nothing here points at", overlays, perService],
  [
    "an ApplicationSet over directories",
    {
      ...overlays,
      ...applicationSet(
        { git: { repoURL: "https://git.test/acme/gitops", directories: [{ path: "apps/*/overlays/*" }] } },
        "{{ .path.path }}",
      ),
    },
    perService,
  ],
  [
    "a matrix",
    {
      ...overlays,
      ...applicationSet(
        { matrix: { generators: [stages, { git: { repoURL: "https://git.test/acme/gitops", directories: [{ path: "apps/*" }] } }] } },
        "{{path}}/overlays/{{env}}",
      ),
    },
    perService,
  ],
  [
    "an Application for each service",
    { ...overlays, "a.yaml": ["web", "todo-api"].map((name) => application(name, { path: `./apps/${name}/overlays/dev/` })).join("---\n") },
    [perService[0]],
  ],
  [
    "Applications over plain directories, among others for the platform and for other repositories",
    {
      "argocd/apps.yaml": [
        application("live", { path: "envs/production", directory: { recurse: true } }, { name: "eu-1" }),
        application("next", { path: "envs/staging" }, { namespace: "next" }),
        application("root", { path: "argocd" }),
        application("other", { path: "charts/elsewhere" }),
      ].join("---\n"),
      "envs/production/todo/api.yaml": service("api"),
      "envs/staging/api.yaml": service("api").replace("  namespace: todo\n", ""),
    },
    [
      { name: "staging", path: "envs/staging", recurse: false, namespaces: ["next"] },
      { name: "production", path: "envs/production", recurse: true, namespaces: ["todo"] },
    ],
  ],
  [
    "Flux, with two production clusters",
    {
      "clusters/eu/apps.yaml": flux("apps", { path: "./apps/eu/prod", targetNamespace: "shop" }),
      "clusters/us/apps.yaml": flux("apps", { path: "./apps/us/prod" }),
      "clusters/eu/flux-system/sync.yaml": flux("flux-system", { path: "./clusters/eu" }),
      "apps/eu/prod/api.yaml": service("api"),
      "apps/us/prod/api.yaml": service("api"),
    },
    [
      { name: "prod-eu", path: "apps/eu/prod", recurse: true, namespaces: ["shop"] },
      { name: "prod-us", namespaces: ["todo"] },
    ],
  ],
  [
    "plain directories, one with subfolders and one without services yet",
    {
      "envs/test/a.yaml": service("a"),
      "envs/test/team/b.yaml": service("b"),
      "envs/prod/settings.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n",
      "examples/a.yaml": service("a"),
    },
    [
      { name: "test", path: "envs/test", recurse: true },
      { name: "prod", recurse: false },
    ],
  ],
  ["one folder", { "api.yaml": service("api"), "web.yaml": service("web") }, [{ name: "default", path: "." }]],
])("environments are drafted from %s", async (_layout, files, environments) => {
  expect(parsePlatformConfig((await draftConfig(scratch(files)))!).environments).toMatchObject(environments);
});

test("CRDs, policies and the kinds in use are found", async () => {
  const files = {
    "dev/db.yaml": shipped("examples/todo-db.yaml"),
    "platform/crds/db.yaml": shipped("examples/database-crd.yaml"),
    "rules/a.yaml": policy("databases", "true"),
  };
  expect(parsePlatformConfig((await draftConfig(scratch(files)))!)).toMatchObject({
    crds: ["platform/crds"],
    policies: ["rules"],
    kinds: [{ crd: "databases.platform.example.io" }],
  });
});
