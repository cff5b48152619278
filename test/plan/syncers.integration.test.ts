import { expect, test } from "vitest";
import type { Resource } from "@/lib/model/resource";
import { repositoryUrl } from "../support/discovery";
import { at, config, create, image, release, remove, service, update, yaml } from "../support/gitops";
import {
  application,
  applicationSet,
  applicationSpec,
  argoObject,
  configMap,
  container,
  deployment,
  fluxKustomization,
  podsOf,
  replacing,
  syncedRepository,
} from "../support/syncers";

const prod = (files: Record<string, string>) => ({ "slipway.yaml": config({ prod: "apps/prod" }), ...files });
const listed = (...resources: object[]) => ({
  "apps/prod/kustomization.yaml": yaml({ resources: ["all.yaml"] }),
  "apps/prod/all.yaml": yaml(...resources),
});
const roll = update({ spec: podsOf(container("web", "2.0.0")) } as never, at("web", "todo", "Deployment"));
const withTag = service("api", { tag: "${TAG}" });
const pinning = (tag: string) => ({ kustomize: { images: [image(tag, "web")] } });

test.each<[string, Record<string, string>, typeof roll, string]>([
  [
    "a variable that a parent's patch gives",
    {
      ...listed(withTag),
      "root.yaml": yaml(
        fluxKustomization("root", "cluster", {
          patches: [replacing({ name: "apps" }, "/spec/postBuild", { substitute: { TAG: "1.5.0" } })],
        }),
      ),
      "cluster/apps.yaml": yaml(fluxKustomization("apps", "apps/prod")),
    },
    release(),
    "root.yaml",
  ],
  [
    "a variable in a ConfigMap",
    {
      ...listed(withTag),
      "cluster/apps.yaml": yaml(
        fluxKustomization("apps", "apps/prod", { postBuild: { substituteFrom: [{ kind: "ConfigMap", name: "versions" }] } }),
      ),
      "cluster/versions.yaml": yaml(configMap("versions", { TAG: "1.5.0" }, "flux-system")),
    },
    release(),
    "cluster/versions.yaml",
  ],
  [
    "the text beside a variable",
    {
      ...listed({ ...service(), spec: { image: "${REGISTRY}/api:1.5.0", port: 80 } }),
      "cluster/apps.yaml": yaml(fluxKustomization("apps", "apps/prod", { postBuild: { substitute: { REGISTRY: "registry.test" } } })),
    },
    release(),
    "apps/prod/all.yaml",
  ],
  [
    "Flux's common labels",
    {
      ...listed(service()),
      "cluster/apps.yaml": yaml(fluxKustomization("apps", "apps/prod", { commonMetadata: { labels: { version: "1.5.0" } } })),
    },
    update({ metadata: { labels: { version: "2.0.0" } } }),
    "cluster/apps.yaml",
  ],
  [
    "an element of an ApplicationSet's list",
    {
      ...listed(deployment("web")),
      "set.yaml": yaml(applicationSet({ list: { elements: [{ tag: "1.5.0" }] } }, "web", applicationSpec("apps/prod", pinning("{{tag}}")))),
    },
    roll,
    "set.yaml",
  ],
  [
    "a generator's file",
    {
      ...listed(deployment("web")),
      "versions/prod.json": '{ "tag": "1.5.0" }\n',
      "set.yaml": yaml(
        applicationSet(
          { git: { repoURL: repositoryUrl, files: [{ path: "versions/*.json" }] } },
          "web",
          applicationSpec("apps/prod", pinning("{{tag}}")),
        ),
      ),
    },
    roll,
    "versions/prod.json",
  ],
  [
    "the dry source of a hydrator",
    {
      ...listed(deployment("web")),
      "app.yaml": yaml(
        argoObject("Application", "web", { sourceHydrator: { drySource: applicationSpec("apps/prod", pinning("1.5.0")).source } }),
      ),
    },
    roll,
    "app.yaml",
  ],
])("a value is edited in %s", async (_, files, request, file) => {
  const planned = await (await syncedRepository(prod(files))).plan(request);
  expect(planned.files).toEqual([file]);
  expect(planned.lines).toEqual([expect.stringMatching(/^-.*1\.5\.0/), expect.stringMatching(/^\+.*2\.0\.0/)]);
});

test("a syncer's setting that decides for others too is not shadowed, and is named", async () => {
  const patches = [replacing({ kind: "Microservice" }, "/spec/port", 81)];
  const files = { ...listed(service(), service("web")), "cluster/apps.yaml": yaml(fluxKustomization("apps", "apps/prod", { patches })) };
  expect(await (await syncedRepository(prod(files))).refusal(update({ spec: { port: 82 } }))).toContain("cluster/apps.yaml");
});

test("an ApplicationSet's template is not edited for one Application when another, in no environment, would change with it", async () => {
  const set = applicationSet(
    { list: { elements: [{ env: "prod" }, { env: "dev" }] } },
    "web-{{env}}",
    applicationSpec("apps/{{env}}", pinning("1.5.0")),
  );
  const { refusal } = await syncedRepository(
    prod({ ...listed(deployment("web")), "apps/dev/kustomization.yaml": yaml({ resources: [] }), "set.yaml": yaml(set) }),
  );
  expect(await refusal(roll)).toMatch(/web-dev .*in no environment/);
});

test("what a pinned syncer reads is not changed on main", async () => {
  const repository = await syncedRepository(prod(listed(service())));
  await repository.commit({ "app.yaml": yaml(application("prod", "apps/prod", { targetRevision: repository.head() })) });
  expect(await repository.refusal(release())).toMatch(/app\.yaml.*targetRevision/);
});

test("image automation is warned of, for Flux's marker and for Image Updater's file", async () => {
  const marked = yaml(service()).replace("1.0.0", '1.0.0 # {"$imagepolicy": "flux-system:api"}');
  expect((await (await syncedRepository(prod({ "apps/prod/api.yaml": marked }))).plan(release())).warnings).toEqual([
    expect.stringContaining("flux-system:api"),
  ]);
  const written = { "apps/prod/.argocd-source-web.yaml": yaml(pinning("1.5.0")), "app.yaml": yaml(application("web", "apps/prod")) };
  const planned = await (await syncedRepository(prod({ ...listed(deployment("web")), ...written }))).plan(roll);
  expect(planned).toMatchObject({ files: ["apps/prod/.argocd-source-web.yaml"], warnings: [expect.stringContaining("Image Updater")] });
});

test("the proof says so when it covers a directory only", async () => {
  const { notes } = await (await syncedRepository(prod(listed(service())))).plan(release());
  expect(notes).toEqual([expect.stringMatching(/apps\/prod.*directory only/)]);
});

const folders = {
  "slipway.yaml": config({ prod: "apps/*" }),
  "apps/api/api.yaml": yaml(service()),
  "apps/web/web.yaml": yaml(service("web")),
};
const generated = {
  "set.yaml": yaml(
    applicationSet(
      { git: { repoURL: repositoryUrl, directories: [{ path: "apps/*" }] } },
      "{{path.basename}}",
      applicationSpec("{{path}}"),
    ),
  ),
};
const handWritten = { "apps.yaml": yaml(application("api", "apps/api"), application("web", "apps/web")) };

test("the last resource takes its folder along under an ApplicationSet, and leaves it for a hand-written Application", async () => {
  expect(await (await syncedRepository({ ...folders, ...generated })).plan(remove())).toMatchObject({
    files: ["apps/api/api.yaml"],
    warnings: [],
  });
  expect(await (await syncedRepository({ ...folders, ...handWritten })).plan(remove())).toMatchObject({
    files: ["apps/api/.gitkeep", "apps/api/api.yaml"],
    warnings: [expect.stringContaining("allowEmpty")],
  });
});

test("a folder's removal warns where the ApplicationSet preserves what it applied", async () => {
  const set = generated["set.yaml"].replace("\nspec:\n", "\nspec:\n  syncPolicy: {preserveResourcesOnDeletion: true}\n");
  expect(await (await syncedRepository({ ...folders, "set.yaml": set })).plan(remove())).toMatchObject({
    warnings: [expect.stringContaining("api keeps running until someone deletes it")],
    removedSyncers: [expect.stringContaining("apps/api")],
  });
});

test("a new resource gets a folder of its own where a generator will read it, and otherwise goes beside its neighbour", async () => {
  const request = create(service("web-cache") as Resource);
  expect((await (await syncedRepository({ ...folders, ...generated })).plan(request)).files).toEqual(["apps/web-cache/web-cache.yaml"]);
  expect((await (await syncedRepository({ ...folders, ...handWritten })).plan(request)).files).toEqual(["apps/web/web-cache.yaml"]);
});

test("a new file is one that the syncer reads, or is refused", async () => {
  const under = (directory: object) =>
    syncedRepository(
      prod({ "apps/prod/api.app.yaml": yaml(service()), "app.yaml": yaml(application("prod", "apps/prod", { directory })) }),
    );
  expect((await (await under({ include: "*.app.yaml" })).plan(create(service("web")))).files).toEqual(["apps/prod/web.app.yaml"]);
  expect(await (await under({ include: "api.app.yaml" })).refusal(create(service("web")))).toMatch(/directory\.include.*app\.yaml/);
});

test("one edit serves both clusters of an environment, and each keeps its own variables", async () => {
  const cluster = (name: string) => [
    `clusters/${name}/apps.yaml`,
    yaml(fluxKustomization("apps", "apps/prod", { postBuild: { substitute: { REGION: name } } })),
  ];
  const files = { ...listed(service("api", { labels: { region: "${REGION}" } })), ...Object.fromEntries(["eu", "us"].map(cluster)) };
  expect((await (await syncedRepository(prod(files))).plan(release())).lines).toEqual([
    `- image: ${image("1.0.0")}`,
    `+ image: ${image("2.0.0")}`,
  ]);
});

test("of an Application's sources that give the same resource, the last counts and is edited", async () => {
  const { source, ...spec } = applicationSpec("apps/prod/chart");
  const sources = [source, { ...source, path: "apps/prod/override" }];
  const repository = await syncedRepository(
    prod({
      "apps/prod/chart/api.yaml": yaml(service()),
      "apps/prod/override/api.yaml": yaml(service("api", { port: 81 })),
      "app.yaml": yaml(argoObject("Application", "prod", { ...spec, sources })),
    }),
  );
  expect(await repository.render()).toMatchObject({ documents: [{ resource: { spec: { port: 81 } } }], duplicates: [] });
  expect((await repository.plan(release())).files).toEqual(["apps/prod/override/api.yaml"]);
});

test("an annotation of Argo Workflows is not taken for one that directs the syncer", async () => {
  const { plan } = await syncedRepository(prod(listed(service())));
  expect((await plan(update({ metadata: { annotations: { "workflows.argoproj.io/title": "API" } } }))).files).toEqual([
    "apps/prod/all.yaml",
  ]);
});
