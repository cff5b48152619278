import fc from "fast-check";
import { expect, test } from "vitest";
import { keyOf, refOf, type Resource } from "@/lib/model/resource";
import { renderCheckout } from "@/lib/render/checkout";
import { fluxBuild } from "../support/flux";
import { config, image, service, yaml } from "../support/gitops";
import { scratch } from "../support/scratch";
import { configMap, container, deployment, fluxKustomization, replacing } from "../support/syncers";

const seed = Number(process.env.SEED ?? 12);
const numRuns = Number(process.env.RUNS ?? 25);

const someOf = (choices: Record<string, unknown[]>) =>
  fc.record(Object.fromEntries(Object.entries(choices).map(([key, values]) => [key, fc.constantFrom(...values)])), {
    requiredKeys: [],
    noNullPrototype: true,
  });

const port = (value: number) => replacing({ kind: "Microservice" }, "/spec/port", value);
const args = {
  patch: yaml({ ...deployment("web"), spec: { template: { spec: { containers: [{ name: "web", args: ["--${REGION:=eu}"] }] } } } }),
  target: { kind: "Deployment" },
};
const shared = {
  namePrefix: ["a-", "b-"],
  nameSuffix: ["-x"],
  images: [
    [{ name: "registry.test/web", newTag: "1.10" }],
    [{ name: "registry.test/web", newName: "mirror.test/web" }],
    [{ name: "registry.test/proxy", digest: `sha256:${"a".repeat(64)}` }],
  ],
  patches: [[port(81)], [port(82), args]],
};

const layouts = fc.record({
  own: fc.option(
    someOf({
      ...shared,
      namespace: ["own"],
      commonAnnotations: [{ tier: "gold" }],
      configMapGenerator: [[{ name: "flags", literals: ["a=${TAG}"] }]],
    }),
  ),
  spec: someOf({
    ...shared,
    targetNamespace: ["shop"],
    components: [["../ha"]],
    commonMetadata: [{ labels: { team: "shop" } }, { annotations: { tier: "silver" } }],
    postBuild: [{ substitute: { TAG: "1.4.0", PORT: "8080" } }, { substitute: { TAG: "v2", REGION: "us" } }],
  }),
  parent: someOf({
    patches: [
      [replacing({ name: "apps" }, "/spec/postBuild", { substitute: { TAG: "${FROM_PARENT}" } })],
      [replacing({ name: "apps" }, "/spec/namePrefix", "p-")],
    ],
    postBuild: [{ substitute: { FROM_PARENT: "3.0.0" } }],
  }),
  hasSubfolder: fc.boolean(),
});

const sorted = (resources: Resource[]) => resources.toSorted((one, other) => keyOf(refOf(one)).localeCompare(keyOf(refOf(other))));

test(`render gives what flux build gives, on generated repositories (seed ${seed})`, { timeout: 600_000 }, async () => {
  const property = fc.asyncProperty(layouts, async ({ own, spec, parent, hasSubfolder }) => {
    const root = fluxKustomization("root", "cluster", parent);
    const manifests = {
      "api.yaml": yaml({ ...service(), spec: { image: image("${TAG}"), port: "${PORT:=80}" } }),
      "web.yml": yaml(
        deployment("web", container("web"), container("proxy")),
        configMap("settings", { script: "echo $${HOME} $USER", region: "${REGION}" }),
      ),
    };
    const subfolder = {
      "apps/mail/kustomization.yaml": yaml({ nameSuffix: "-blue", resources: ["mail.yaml"] }),
      "apps/mail/mail.yaml": yaml(service("mail")),
      "apps/mail/draft.yaml": yaml(service("draft")),
    };
    const checkout = scratch({
      "slipway.yaml": config({ prod: "apps" }),
      "root.yaml": yaml(root),
      "cluster/apps.yaml": yaml(fluxKustomization("apps", "apps", spec)),
      "ha/kustomization.yaml": yaml({
        apiVersion: "kustomize.config.k8s.io/v1alpha1",
        kind: "Component",
        replicas: [{ name: "web", count: 3 }],
      }),
      "apps/ignored.json": JSON.stringify(service("ignored")),
      ...Object.fromEntries(Object.entries(manifests).map(([name, text]) => [`apps/${name}`, text])),
      ...(hasSubfolder && subfolder),
      ...(own && {
        "apps/kustomization.yaml": yaml({ resources: [...Object.keys(manifests), ...(hasSubfolder ? ["mail"] : [])], ...own }),
      }),
    });
    const { documents, failures } = await renderCheckout(checkout);
    const [child] = await fluxBuild(checkout, root as Resource, scratch());
    const expected = await fluxBuild(checkout, child!, scratch());
    expect(failures).toEqual([]);
    expect(sorted(documents.map(({ resource }) => resource))).toEqual(sorted(expected));
  });
  await fc.assert(property, { seed, numRuns, endOnFailure: true });
});
