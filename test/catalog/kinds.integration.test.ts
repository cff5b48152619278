import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { createCatalog } from "@/lib/catalog/catalog";
import { toYaml } from "@/lib/manifests/write";
import { createDeclarations } from "@/lib/render/declarations";
import { bareRepository } from "@/test/support/git-repository";
import { scratch } from "@/test/support/scratch";
import { widgetCrd } from "@/test/validation/widget";

const crd = widgetCrd({ type: "object" });
const xrd = {
  apiVersion: "apiextensions.crossplane.io/v1",
  kind: "CompositeResourceDefinition",
  metadata: { name: "xqueues.example.com" },
  spec: { ...crd.spec, scope: undefined, names: { kind: "XQueue", plural: "xqueues" }, claimNames: { kind: "Queue", plural: "queues" } },
};
const policy = { apiVersion: "other.io/v2", kind: "Policy", metadata: { name: "a", namespace: "b" }, spec: { any: 1 } };
const kinds = ["Queue.example.com", "Widget.example.com", "Deployment.apps", "Microservice.platform.example.io", "Policy.other.io"];
const savedIndex = ".slipway/schemas/slipway-schemas.json";

test("with no cluster, schemas come from an XRD, the saved copy and Slipway itself, and a kind with none is unchecked", async () => {
  const repository = await bareRepository(scratch());
  await repository.commit({
    "slipway.yaml": toYaml({ crds: ["apis"], kinds: kinds.map((kind) => ({ kind })), environments: [{ name: "dev", path: "dev" }] }),
    "apis/queue.yaml": JSON.stringify(xrd),
    "dev/policy.yaml": toYaml(policy),
    [savedIndex]: JSON.stringify({ format: 1, apiVersions: [], crds: [crd.metadata.name] }),
    ".slipway/schemas/crds/widgets.example.com.json": JSON.stringify(crd),
  });
  const log = pino({ level: "silent" });
  const declarations = createDeclarations({ gitDir: repository.gitDir, cacheDir: scratch(), kustomizeRemotes: [], log });
  const clusters = { get: () => undefined, openWatches: () => 0 };
  const catalog = createCatalog({ clusters, access: { allows: async () => true }, declarations });
  catalog.start();
  onTestFinished(() => catalog.stop());
  await declarations.follow(repository.head());
  const offered = () => catalog.kinds().map(({ plural, version, source }) => `${plural} ${version.name} ${source}`);
  await expect
    .poll(offered)
    .toEqual(["queues v1 git", "widgets v1 saved", "deployments v1 built-in", "microservices v1alpha1 built-in", "policies v2 none"]);
  const validate = await catalog.validator(catalog.config().environments[0], catalog.findKind("Policy"));
  expect(validate(undefined, policy)).toMatchObject({ errors: [], unchecked: [{ why: expect.stringContaining("no schema for Policy") }] });

  const before = catalog.kinds();
  await declarations.follow(await repository.commit({ "README.md": "Hello" }));
  expect(catalog.kinds()).toBe(before);
  await declarations.follow(await repository.commit({ [savedIndex]: "<<<<<<<" }));
  await expect.poll(() => catalog.notices()[0].message).toBe("The schemas in .slipway/schemas cannot be read.");
});
