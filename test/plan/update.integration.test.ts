import { describe, expect, test } from "vitest";
import {
  at,
  config,
  gitops,
  image,
  orders,
  overlays,
  patchOf,
  plain,
  queue,
  ref,
  release,
  service,
  update,
  withImages,
  yaml,
} from "@/test/support/gitops";

const prod = "overlays/prod/kustomization.yaml";
const pin = (tag: string) => yaml(patchOf("api", { image: image(tag) }));
const target = { kind: "Microservice", name: "api" };
const setImage = (tag: string) => [{ op: "replace", path: "/spec/image", value: image(tag) }];
const component = (settings: object) => yaml({ apiVersion: "kustomize.config.k8s.io/v1alpha1", kind: "Component", ...settings });

describe("a new image changes one line of the layer that wins", () => {
  test.each([
    [
      "a patchesStrategicMerge file",
      "overlays/prod/pin.yaml",
      overlays({ patchesStrategicMerge: ["pin.yaml"] }, { "overlays/prod/pin.yaml": pin("1.1") }),
    ],
    ["an inline patchesStrategicMerge", prod, overlays({ patchesStrategicMerge: [pin("1.1")] })],
    [
      "the later of two patches",
      "overlays/prod/b.yaml",
      overlays(
        { patches: [{ path: "a.yaml" }, { path: "b.yaml" }] },
        { "overlays/prod/a.yaml": pin("1.1"), "overlays/prod/b.yaml": pin("1.2") },
      ),
    ],
    [
      "one document of a patch file",
      "overlays/prod/all.yaml",
      overlays(
        { patches: [{ path: "all.yaml" }] },
        { "overlays/prod/all.yaml": `${yaml(patchOf("web", { image: "x" }))}---\n${pin("1.1")}` },
      ),
    ],
    [
      "operations in a JSON file",
      "overlays/prod/ops.json",
      overlays({ patchesJson6902: [{ path: "ops.json", target }] }, { "overlays/prod/ops.json": JSON.stringify(setImage("1.1"), null, 2) }),
    ],
    ["inline operations written as JSON", prod, overlays({ patches: [{ patch: JSON.stringify(setImage("1.1")), target }] })],
    [
      "an operation on the whole spec",
      prod,
      overlays({ patches: [{ patch: yaml([{ op: "add", path: "/spec", value: { image: "x", port: 1 } }]), target }] }),
    ],
    [
      "a patch chosen by label",
      prod,
      overlays(
        { patches: [{ patch: yaml(setImage("1.1")), target: { labelSelector: "tier in (back),!canary" } }] },
        { "base/api.yaml": yaml(service("api", { labels: { tier: "back" } })) },
      ),
    ],
    [
      "a component of this environment alone",
      "pins/kustomization.yaml",
      overlays({ components: ["../../pins"] }, { "pins/kustomization.yaml": component({ patches: [{ patch: pin("1.1") }] }) }),
    ],
    [
      "a middle base of this environment alone",
      "eu/kustomization.yaml",
      overlays(
        { resources: undefined, bases: ["../../eu"] },
        { "eu/kustomization.yaml": yaml({ resources: ["../base"], patches: [{ patch: pin("1.1") }] }) },
      ),
    ],
    ["an images: entry", prod, withImages({ name: "registry.test/api", newTag: "1.1" })],
    [
      "a built-in image transformer",
      "overlays/prod/tag.yaml",
      overlays(
        { transformers: ["tag.yaml"] },
        {
          "overlays/prod/tag.yaml": yaml({
            apiVersion: "builtin",
            kind: "ImageTagTransformer",
            metadata: { name: "tag" },
            imageTag: { name: "registry.test/api", newTag: "1.1" },
            fieldSpecs: [{ path: "spec/image" }],
          }),
        },
      ),
    ],
    [
      "a file behind a link inside the repository",
      "real/api.yaml",
      plain({ "prod/api.yaml": { link: "../real/api.yaml" }, "real/api.yaml": yaml(service()) }),
    ],
    [
      "a file beside the overlay, as Flux allows",
      "extra/api.yaml",
      overlays({ resources: ["../../extra/api.yaml"] }, { "extra/api.yaml": yaml(service()) }),
    ],
    [
      "a file whose name has spaces and quotes",
      'prod/my "api" é.yaml',
      plain({ "prod/api.yaml": null, 'prod/my "api" é.yaml': yaml(service()) }),
    ],
  ])("%s", async (_layer, file, files) => {
    const { files: edited, lines } = await (await gitops(files)).apply(release());
    expect(Object.keys(edited)).toEqual([file]);
    expect(lines).toHaveLength(2);
  });
});

test("an images: entry follows a change of repository, and from a tag to a digest", async () => {
  const { apply } = await gitops(withImages({ name: "registry.test/api", newTag: "1.1" }));
  const digest = `sha256:${"a".repeat(64)}`;
  expect((await apply(update({ spec: { image: `mirror.test:5000/api@${digest}` } }))).lines).toEqual([
    '-    newTag: "1.1"',
    "+    newName: mirror.test:5000/api",
    `+    digest: ${digest}`,
  ]);
});

test("a tag is changed beneath an images: entry that only moves the registry", async () => {
  const files = {
    ...withImages({ name: "registry.test/api", newName: "mirror.test/api" }),
    "overlays/dev/kustomization.yaml": "resources: []\n",
  };
  const { lines } = await (await gitops(files)).apply(update({ spec: { image: "mirror.test/api:2" } }));
  expect(lines).toEqual([`-  image: ${image("1.0.0")}`, `+  image: ${image("2")}`]);
});

test("a value from a shared base gets one patch, which later changes reuse", async () => {
  const { apply } = await gitops(overlays({ namePrefix: "prod-", nameSuffix: "-eu", namespace: "live" }));
  const named = at("prod-api-eu", "live");
  expect(Object.keys((await apply(release("2", named))).files)).toEqual(["overlays/prod/api-patch.yaml", prod]);
  expect((await apply(release("3", named))).lines).toHaveLength(2);
  expect((await apply(update({ spec: { port: 1 } }, named))).lines).toEqual(["+  port: 1"]);
});

test.each([
  [
    "a component that another environment uses",
    overlays(
      { components: ["../../pins"] },
      {
        "pins/kustomization.yaml": component({ patches: [{ patch: pin("1.1") }] }),
        "overlays/dev/kustomization.yaml": yaml({ resources: ["../../base"], components: ["../../pins"] }),
      },
    ),
  ],
  ["a patch that sets other services too", overlays({ patches: [{ patch: yaml(setImage("1.1")), target: { kind: "Microservice" } }] })],
  [
    "a base that another environment overrides anyway",
    overlays({}, { "overlays/dev/kustomization.yaml": yaml({ resources: ["../../base"], patches: [{ patch: pin("9") }] }) }),
  ],
  ["a base that an unlisted overlay uses", overlays({}, { "slipway.yaml": config({ prod: "overlays/prod" }) })],
  [
    "a base that another environment cannot build at the moment",
    overlays({}, { "overlays/dev/kustomization.yaml": yaml({ resources: ["missing.yaml", "../../base"] }) }),
  ],
])("%s is covered, not edited", async (_what, files) => {
  const { files: edited, lines } = await (await gitops(files)).apply(release());
  expect(Object.keys(edited)).toEqual(["overlays/prod/api-patch.yaml", prod]);
  expect(lines.filter((line) => line.startsWith("-"))).toEqual([]);
});

test("a template for directories per service is not edited for its only user", async () => {
  const { apply } = await gitops({
    "slipway.yaml": config({ prod: "apps/*" }),
    "template/kustomization.yaml": yaml({ resources: ["app.yaml"] }),
    "template/app.yaml": yaml(service("app")),
    "apps/api/kustomization.yaml": yaml({
      resources: ["../../template"],
      patches: [{ target: { name: "app" }, patch: yaml([{ op: "replace", path: "/metadata/name", value: "api" }]) }],
    }),
  });
  expect(Object.keys((await apply(release())).files)).toEqual(["apps/api/kustomization.yaml"]);
});

test("of a base that is included twice, only the asked copy changes", async () => {
  const copy = (namePrefix: string) => yaml({ resources: ["../../../base"], namePrefix });
  const files = overlays(
    { resources: ["blue", "green"] },
    { "overlays/prod/blue/kustomization.yaml": copy("blue-"), "overlays/prod/green/kustomization.yaml": copy("green-") },
  );
  const { apply, declarations } = await gitops(files);
  await apply(release("2", at("green-api")));
  expect(
    [...declarations.all()].filter(({ resource }) => resource.spec!.image === image("2")).map(({ resource }) => resource.metadata.name),
  ).toEqual(["green-api"]);
});

test.each([
  ["a labelled", { labels: [{ pairs: { track: "canary" } }] }],
  ["an unlabelled", {}],
])("%s canary of the same base stays as it is", async (_which, settings) => {
  const canary = yaml({ resources: ["../../../base"], nameSuffix: "-canary", ...settings });
  const { apply, declarations } = await gitops(
    overlays({ resources: ["../../base", "canary"] }, { "overlays/prod/canary/kustomization.yaml": canary }),
  );
  await apply(release("2"));
  expect((await apply(release("3"))).lines).toHaveLength(2);
  expect((await apply(update({ spec: { port: 1 } }))).lines).toEqual(["+  port: 1"]);
  expect(declarations.get("prod", ref("api-canary"))!.resource.spec!.image).toBe(image("1.0.0"));
});

describe("removing a label", () => {
  const labelled = { "base/api.yaml": yaml(service("api", { labels: { tier: "back", team: "todo" } })) };
  const removal = update({ metadata: { labels: { tier: null } } });

  test.each([
    ["from a shared base", overlays({}, labelled)],
    ["that a patch overrides", overlays({ patches: [{ patch: yaml(service("api", { labels: { tier: "front" } })) }] }, labelled)],
    [
      "that an operation overrides",
      overlays({ patches: [{ target, patch: yaml([{ op: "replace", path: "/metadata/labels/tier", value: "front" }]) }] }, labelled),
    ],
  ])("%s, and putting it back", async (_where, files) => {
    const { apply } = await gitops(files);
    expect((await apply(removal)).after!.metadata.labels).toEqual({ team: "todo" });
    expect((await apply(update({ metadata: { labels: { tier: "yes" } } }))).lines.length).toBeLessThanOrEqual(3);
  });

  test("that only an operation adds drops the operation", async () => {
    const operations = [...setImage("1.1"), { op: "add", path: "/metadata/labels/tier", value: "front" }];
    const files = overlays(
      { patches: [{ target, patch: yaml(operations) }] },
      { "base/api.yaml": yaml(service("api", { labels: { team: "todo" } })) },
    );
    expect((await (await gitops(files)).apply(removal)).lines.map((line) => line[0])).toEqual(["-", "-", "-"]);
  });

  test("that is not there changes nothing", async () => {
    expect(await (await gitops(overlays())).plan(removal)).toMatchObject({ edits: [], patch: "" });
  });
});

describe("a list", () => {
  const topics = [
    { name: "a", size: 1 },
    { name: "b", size: 2 },
  ];
  const withQueue = (settings: object) => overlays(settings, { "base/web.yaml": yaml(queue({ topics })) });
  const operating = (...operations: object[]) => withQueue({ patches: [{ target: { name: "orders" }, patch: yaml(operations) }] });
  const setTopics = (...wanted: object[]) => update({ spec: { topics: wanted as never } }, orders);

  test("of a shared base is replaced whole, then edited item by item", async () => {
    const { apply } = await gitops(withQueue({}));
    await apply(setTopics(topics[0]!, { name: "b", size: 3 }));
    expect((await apply(setTopics({ name: "a", size: 4 }, { name: "b", size: 3 }))).lines).toEqual(["-      size: 1", "+      size: 4"]);
  });

  test("is edited in the operation that appends the item, and grows by another", async () => {
    const { apply } = await gitops(operating({ op: "add", path: "/spec/topics/-", value: { name: "c", size: 3 } }));
    expect((await apply(setTopics(...topics, { name: "d", size: 4 }))).lines).toHaveLength(4);
    expect((await apply(setTopics(...topics, { name: "d", size: 4 }, { name: "e" }))).lines.map((line) => line[0])).toEqual([
      "+",
      "+",
      "+",
      "+",
    ]);
    expect(Object.keys((await apply(setTopics({ name: "z" }))).files)).toEqual([prod]);
  });

  test("whose items an operation has shifted is changed at the right item", async () => {
    const { apply } = await gitops({
      ...operating({ op: "remove", path: "/spec/topics/0" }),
      "overlays/dev/kustomization.yaml": "resources: []\n",
    });
    expect(Object.keys((await apply(setTopics({ name: "b", size: 5 }))).files)).toEqual([prod]);
  });
});

test("values that a strategic merge would mistype or obey still come out as asked", async () => {
  const { apply } = await gitops(overlays({}, { "base/web.yaml": yaml(queue({ port: "80", mode: "plain", extra: { a: 1 } })) }));
  await apply(
    update(
      { spec: { port: 80, mode: "on", list: [null, {}], extra: { $patch: "delete" }, day: "2024-01-02", text: "a\n---\nb\n" } },
      orders,
    ),
  );
});
