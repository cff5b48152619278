import { pino } from "pino";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createCatalog } from "@/lib/catalog/catalog";
import { loadClusters } from "@/lib/cluster/clusters";
import { parsePlatformConfig } from "@/lib/config/platform-config";
import { databaseCrd, namespace, startControlPlane } from "@/test/support/control-plane";
import { widgetCrd } from "@/test/validation/widget";

const config = parsePlatformConfig(`
kinds: [{ crd: microservices.platform.example.io }, { crd: databases.platform.example.io }]
environments: [{ name: dev, path: dev, namespaces: [todo-*, planned] }]
`);
const [dev] = config.environments;
let plane;

beforeAll(async () => {
  plane = await startControlPlane();
  await plane.apply(namespace("todo-dev"), namespace("elsewhere"));
});
afterAll(() => plane.stop());

async function startPlatform(kubeconfig = plane.kubeconfig, fallback = config) {
  const clusters = loadClusters({ KUBECONFIG: kubeconfig }, pino({ level: "silent" }));
  const catalog = createCatalog({ clusters, access: { allows: async () => true }, fallback });
  catalog.start();
  onTestFinished(() => catalog.stop());
  await expect.poll(() => catalog.loading()).toBe(false);
  return catalog;
}

function policyWithParams(name, paramKind, which: object = { name: "limits" }) {
  const apiVersion = "admissionregistration.k8s.io/v1";
  const resourceRules = [{ apiGroups: ["platform.example.io"], apiVersions: ["*"], operations: ["CREATE"], resources: ["microservices"] }];
  const paramRef = { ...which, namespace: "elsewhere", parameterNotFoundAction: "Deny" };
  return [
    {
      apiVersion,
      kind: "ValidatingAdmissionPolicy",
      metadata: { name },
      spec: { paramKind, matchConstraints: { resourceRules }, validations: [{ expression: "true" }] },
    },
    {
      apiVersion,
      kind: "ValidatingAdmissionPolicyBinding",
      metadata: { name },
      spec: { policyName: name, paramRef, validationActions: ["Deny"] },
    },
  ];
}

test("a kind is offered once the cluster has its CRD, and the others keep their identity", async () => {
  const catalog = await startPlatform();
  const [service] = catalog.kinds();
  expect(service).toMatchObject({ kind: "Microservice", source: "built-in" });
  expect(catalog.notices()).toMatchObject([{ message: expect.stringContaining("databases.platform.example.io") }]);

  await plane.apply(databaseCrd);
  await expect.poll(() => catalog.findKind("Database")?.source).toBe("cluster");
  expect(catalog.kinds()[0]).toBe(service);
  expect(catalog.notices()).toEqual([]);
});

test("an environment offers its own namespaces, and says which do not exist", async () => {
  expect((await startPlatform()).namespaces(dev)).toEqual([
    { name: "planned", exists: false },
    { name: "todo-dev", exists: true },
  ]);
});

test("a policy brings its parameters, but never a Secret, which leaves its binding unchecked", async () => {
  const metadata = { name: "limits", namespace: "elsewhere" };
  await plane.apply(
    { apiVersion: "v1", kind: "ConfigMap", metadata, data: { most: "3" } },
    { apiVersion: "v1", kind: "Secret", metadata, stringData: { most: "3" } },
    ...policyWithParams("by-map", { apiVersion: "v1", kind: "ConfigMap" }),
    ...policyWithParams("by-secret", { apiVersion: "v1", kind: "Secret" }),
  );
  const catalog = await startPlatform();
  await expect
    .poll(() => catalog.admission(dev))
    .toMatchObject({
      bindings: [{ metadata: { name: "by-map" } }],
      params: [{ kind: "ConfigMap", data: { most: "3" } }],
      unreadable: ["by-secret"],
    });
});

test("a policy that selects its parameters by label brings none of their neighbours", async () => {
  const map = (name, labels) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace: "elsewhere", labels } });
  const policy = policyWithParams("by-label", { apiVersion: "v1", kind: "ConfigMap" }, { selector: { matchLabels: { policy: "yes" } } });
  await plane.apply(map("selected", { policy: "yes" }), map("private", {}), ...policy);
  const catalog = await startPlatform();
  const names = () => catalog.admission(dev).params.map(({ metadata }) => metadata.name);
  await expect.poll(names).toContain("selected");
  expect(names()).not.toContain("private");
});

test("nothing is allowed for a kind or an environment that is not on offer", async () => {
  const catalog = await startPlatform();
  const user = { name: "owner", groups: [] };
  const scope = { environment: "dev", group: "platform.example.io", kind: "Microservice", namespace: "todo-dev" };
  const answers = [scope, { ...scope, environment: "prod" }, { ...scope, group: "", kind: "Secret" }].map((each) =>
    catalog.allows(user, "list", each),
  );
  expect(await Promise.all(answers)).toEqual([true, false, false]);
});

test("parameters are found under an irregular plural, once their CRD is installed", async () => {
  const [apiVersion, kind] = ["example.com/v1", "Criterion"];
  await plane.apply(...policyWithParams("by-criterion", { apiVersion, kind }));
  const catalog = await startPlatform();
  await expect.poll(() => catalog.admission(dev).unreadable).toContain("by-criterion");

  const crd = widgetCrd({ type: "object" });
  await plane.apply({ ...crd, metadata: { name: "criteria.example.com" }, spec: { ...crd.spec, names: { kind, plural: "criteria" } } });
  await plane.apply({ apiVersion, kind, metadata: { name: "limits", namespace: "elsewhere" } });
  await expect.poll(() => catalog.admission(dev).params.map((param) => param.kind)).toContain(kind);
  expect(catalog.admission(dev).unreadable).not.toContain("by-criterion");
});

test("a validator is compiled again only when the policies change", async () => {
  const catalog = await startPlatform();
  const validator = () => catalog.validator(dev, catalog.findKind("Microservice")!);
  const first = validator();
  expect(validator()).toBe(first);
  await plane.apply(...policyWithParams("another", { apiVersion: "v1", kind: "ConfigMap" }));
  await expect.poll(() => validator() === first).toBe(false);
});

test("a native kind's schema comes from the cluster, and a custom kind is found by its name once it is installed", async () => {
  const fallback = parsePlatformConfig(`
kinds: [{ kind: Deployment.apps }, { kind: ConfigMap }, { kind: Gadget.example.com }, { kind: Deployment }]
environments: [{ name: dev, path: dev }]
`);
  const catalog = await startPlatform(plane.kubeconfig, fallback);
  expect(catalog.findKind("Deployment")).toMatchObject({ source: "cluster", plural: "deployments", version: { name: "v1" } });
  expect(catalog.notices().map(({ message }) => message)).toEqual([
    "No schema, cluster or manifest knows Gadget.example.com.",
    "Deployment is not a core kind.",
  ]);
  const validate = await catalog.validator(fallback.environments[0], catalog.findKind("ConfigMap"));
  const misspelt = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a", namespace: "b" }, dta: {} };
  expect(validate(undefined, misspelt).errors).toMatchObject([{ field: "dta" }]);

  await plane.apply(
    JSON.parse(
      JSON.stringify(widgetCrd({ type: "object" }))
        .replaceAll("Widget", "Gadget")
        .replaceAll("widget", "gadget"),
    ),
  );
  await expect.poll(() => catalog.findKind("Gadget")?.crd?.metadata.name).toBe("gadgets.example.com");
});
