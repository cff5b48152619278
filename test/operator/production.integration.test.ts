import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { parseOperatorSettings } from "@/lib/config/operator-settings";
import { followSettings } from "@/lib/operator/settings";
import { childrenOf } from "@/lib/workload/children";
import type { Microservice } from "@/lib/workload/kinds";
import { limitRangeProblems, withDefaults } from "@/lib/workload/limit-ranges";
import { quotaProblems } from "@/lib/workload/quotas";
import { publishedSettingsName, settingsInConfigMap } from "@/lib/workload/published-settings";
import { releases } from "../compatibility/releases";
import { namespace } from "../support/control-plane";
import { scratch } from "../support/scratch";
import { seeded } from "../validation/differential/random";
import { becomes, cluster, deployed, get, operate, pathTo, ready, stalled, withLiveCluster, type Live } from "./live-cluster";
import { microservice } from "./support";

withLiveCluster();

const domains = "hosts: {domains: [example.com]}";
const statusOf = async (name: string) => (await get("microservices", name)).status;

test("a missing Secret or key is named, and the service recovers when it appears", async () => {
  operate();
  await cluster.apply(microservice("vault", { env: { EMPTY: "" }, secretEnv: { PASSWORD: { name: "db", key: "password" } } }));
  await becomes("vault", stalled("SecretMissing", 'The Secret "db" does not exist in todo-dev, and is needed for PASSWORD.'));
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "db", namespace: "todo-dev" } };
  await cluster.apply({ ...secret, stringData: { user: "todo" } });
  await becomes("vault", stalled("SecretMissing", 'has no key "password"'));
  await cluster.apply({ ...secret, stringData: { password: "made-up" } });
  await becomes("vault", ready);
});

test("children come and go with the size and the host, and an autoscaled service never drops to one replica", async () => {
  operate({ settings: domains });
  await deployed("grown", { size: "medium" });
  await deployed("grown", { size: "large", host: "grown.example.com", healthPath: "/up" });
  expect(await statusOf("grown")).toMatchObject({
    url: "https://grown.example.com",
    managedResources: { podDisruptionBudget: "grown", horizontalPodAutoscaler: "grown", ingress: "grown" },
  });
  expect((await get("deployments", "grown")).spec.replicas).toBe(3);
  await cluster.request("PATCH", `${pathTo("deployments", "grown")}/scale?fieldManager=autoscaler`, { spec: { replicas: 4 } });
  await deployed("grown", { size: "large", image: "nginx:1.28" });
  expect((await get("deployments", "grown")).spec.replicas).toBe(4);
  await cluster.request("PATCH", `${pathTo("deployments", "grown")}/scale`, { spec: { replicas: 0 } });
  await expect.poll(async () => (await get("deployments", "grown")).spec.replicas).toBe(3);

  await deployed("grown");
  expect((await get("deployments", "grown")).spec.replicas).toBe(1);
  for (const plural of ["poddisruptionbudgets", "horizontalpodautoscalers", "ingresses"] as const)
    expect(await get(plural, "grown")).toBeUndefined();
  expect(await statusOf("grown")).not.toHaveProperty("url");
  expect((await statusOf("grown")).managedResources).toEqual({ deployment: "grown", service: "grown" });
});

test("handing the count over to an autoscaler ends no pod", async () => {
  const operator = operate({ settings: "replicas: 2" });
  await deployed("handed");
  operator.configure(parseOperatorSettings("replicas: null"));
  await expect.poll(() => get("poddisruptionbudgets", "handed")).toBeUndefined();
  expect((await get("deployments", "handed")).spec.replicas).toBe(2);
});

test("a budget that the cluster refuses is mentioned, and the service is ready without it", async () => {
  const policy = { apiVersion: "admissionregistration.k8s.io/v1", metadata: { name: "no-budget" } };
  const resourceRules = [{ apiGroups: ["policy"], apiVersions: ["*"], operations: ["CREATE"], resources: ["poddisruptionbudgets"] }];
  const validations = [{ expression: "object.metadata.name != 'unbudgeted'", message: "No budgets here" }];
  await cluster.apply(
    { ...policy, kind: "ValidatingAdmissionPolicy", spec: { matchConstraints: { resourceRules }, validations } },
    { ...policy, kind: "ValidatingAdmissionPolicyBinding", spec: { policyName: "no-budget", validationActions: ["Deny"] } },
  );
  const budget = { apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { name: "unbudgeted" } };
  await expect
    .poll(() => cluster.request("POST", `${pathTo("poddisruptionbudgets", "")}?dryRun=All`, budget).catch(String))
    .toContain("No budgets here");
  operate({ settings: "replicas: 2" });
  await cluster.apply(microservice("unbudgeted"));
  await becomes("unbudgeted", { ...ready, message: expect.stringMatching(/^2 of 2 replicas are ready.*No budgets here/) });
});

test("a budget that the team already has is left to do the job alone", async () => {
  operate({ settings: "replicas: 2" });
  await deployed("budgeted");
  expect(await get("poddisruptionbudgets", "budgeted")).toBeDefined();
  const spec = { minAvailable: 1, selector: { matchLabels: { "app.kubernetes.io/name": "budgeted" } } };
  await cluster.apply({ apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { name: "theirs", namespace: "todo-dev" }, spec });
  await expect.poll(() => get("poddisruptionbudgets", "budgeted")).toBeUndefined();
  await becomes("budgeted", ready);
});

describe("a host", () => {
  test("goes to one of the services that ask at once, stays with it over a restart, and passes on when it is free", async () => {
    const names = ["first", "second", "third"];
    await cluster.apply(...names.map((name) => microservice(name, { host: "shared.example.com" })));
    const first = operate({ settings: domains });
    const reasons = () => Promise.all(names.map(async (name) => (await statusOf(name)).conditions?.[0].reason));
    await expect.poll(async () => (await reasons()).sort()).toEqual(["Available", "HostTaken", "HostTaken"]);
    const holder = names[(await reasons()).indexOf("Available")];
    const routed = async () =>
      (await Promise.all(names.map((name) => get("ingresses", name)))).flatMap((each) => each?.metadata.name ?? []);
    expect(await routed()).toEqual([holder]);

    await first.stop();
    const second = operate({ settings: domains });
    await expect.poll(() => second.metric("reconcile_seconds", "_count")).toBeGreaterThanOrEqual(3);
    expect(await routed()).toEqual([holder]);
    await deployed(holder);
    await expect.poll(routed).toEqual([expect.not.stringMatching(holder)]);
  });

  test("is not taken from an Ingress in another namespace, nor made outside the domains", async () => {
    const spec = { rules: [{ host: "theirs.example.com" }] };
    await cluster.apply({
      apiVersion: "networking.k8s.io/v1",
      kind: "Ingress",
      metadata: { name: "theirs", namespace: "todo-prod" },
      spec,
    });
    operate({ settings: domains });
    await cluster.apply(microservice("late", { host: "theirs.example.com" }), microservice("outside", { host: "a.example.org" }));
    await becomes("late", stalled("HostTaken", "theirs.example.com"));
    await becomes("outside", stalled("HostNotAllowed", "ends in .example.com"));
    expect([await get("ingresses", "late"), await get("ingresses", "outside")]).toEqual([undefined, undefined]);
    await expect.poll(async () => (await get("deployments", "late")).status.availableReplicas).toBe(1);
  });

  test("moves to an HTTPRoute once the settings name a Gateway and the cluster serves the kind", async () => {
    const operator = operate({ settings: domains });
    await deployed("moved", { host: "moved.example.com" });
    operator.configure(parseOperatorSettings("hosts: {domains: [example.com], gateway: {name: public}}"));
    await becomes("moved", stalled("HTTPRouteRefused", "does not serve gateway.networking.k8s.io/v1"));
    expect(await get("ingresses", "moved")).toBeDefined();

    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    await cluster.apply({
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "httproutes.gateway.networking.k8s.io", annotations: { "api-approved.kubernetes.io": "unapproved" } },
      spec: {
        group: "gateway.networking.k8s.io",
        scope: "Namespaced",
        names: { plural: "httproutes", kind: "HTTPRoute" },
        versions: [{ name: "v1", served: true, storage: true, subresources: { status: {} }, schema }],
      },
    });
    await expect.poll(async () => JSON.stringify(await statusOf("moved"))).toContain("WaitingForGateway");
    expect(await get("ingresses", "moved")).toBeDefined();
    const answer = (status: string, observedGeneration = 1) => {
      const conditions = [{ type: "Accepted", status, message: "No listener matches", observedGeneration }];
      return cluster.request("PATCH", `${pathTo("httproutes", "moved")}/status`, { status: { parents: [{ conditions }] } });
    };
    await answer("True");
    await becomes("moved", ready);
    expect((await get("httproutes", "moved")).spec).toMatchObject({ parentRefs: [{ name: "public" }], hostnames: ["moved.example.com"] });
    expect(await get("ingresses", "moved")).toBeUndefined();
    await cluster.apply(microservice("moved", { host: "moved.example.com", port: 81 }));
    await expect.poll(async () => JSON.stringify(await statusOf("moved"))).toContain("WaitingForGateway");
    expect((await statusOf("moved")).url).toBe("https://moved.example.com");
    await answer("False", 2);
    await becomes("moved", stalled("RouteNotAccepted", "No listener matches"));
  });
});

test("the settings file is followed and published, and a mistake in it changes nothing", async () => {
  const file = join(scratch({ "settings.yaml": "" }), "settings.yaml");
  const operator = operate();
  const errors: unknown[] = [];
  const log = { info() {}, error: (facts: unknown) => errors.push(facts) };
  const follower = followSettings(file, parseOperatorSettings(""), operator, log as never);
  follower.start();
  onTestFinished(follower.stop);
  await deployed("followed");
  const published = async () => settingsInConfigMap(await get("configmaps", publishedSettingsName, "slipway"));

  const settings = "namespaces: [{match: ['*-dev'], replicas: 2}]";
  writeFileSync(file, settings);
  await becomes("followed", { ...ready, message: "2 of 2 replicas are ready." });
  await expect.poll(published).toEqual(parseOperatorSettings(settings));
  writeFileSync(file, "replica: 3");
  await expect.poll(() => operator.metric("settings_valid")).toBe(0);
  expect(errors).toEqual([{ cause: expect.stringContaining('no key "replica"') }]);
  expect([(await get("deployments", "followed")).spec.replicas, await published()]).toEqual([2, parseOperatorSettings(settings)]);
});

test("what is said of LimitRanges and quotas is what the API server says of the pod", async () => {
  const random = seeded(15);
  const amounts = (chance: number) => ({
    ...random.maybe(chance, { cpu: random.pick(["100m", "0.5", "1"]) }),
    ...random.maybe(chance, { memory: random.pick(["128Mi", "512Mi", "1Gi"]) }),
  });
  const verdicts = new Set<boolean>();
  await cluster.apply(namespace("limited"));
  const [at, metadata] = ["/api/v1/namespaces/limited", { name: "rules", namespace: "limited" }];
  for (let round = 0; round < 12; round++) {
    const item = { type: "Container", min: amounts(0.2), max: amounts(0.3), maxLimitRequestRatio: random.maybe(0.2, { memory: "2" }) };
    const hard = { pods: "5", ...amounts(0.3), ...random.maybe(0.3, { "limits.cpu": "600m" }) };
    const isValid = await cluster.apply({ apiVersion: "v1", kind: "LimitRange", metadata, spec: { limits: [item] } }).then(
      () => true,
      () => false,
    );
    if (!isValid) continue;
    await cluster.apply({ apiVersion: "v1", kind: "ResourceQuota", metadata, spec: { hard } });
    const [range, quota] = await Promise.all(
      ["limitranges", "resourcequotas"].map((plural) => cluster.request<Live>("GET", `${at}/${plural}/rules`)),
    );
    for (const given of random.times(4, 4, () => ({
      requests: random.maybe(0.7, { cpu: "100m", memory: "128Mi" }),
      limits: amounts(0.6),
    }))) {
      const children = childrenOf(microservice("web") as Microservice, parseOperatorSettings(JSON.stringify({ resources: given })));
      const demand = { children, existingKinds: [], resources: withDefaults(given, [range]), pods: [] };
      const fits =
        limitRangeProblems(given, [range]).length === 0 && !quotaProblems([quota], demand, new Map()).some(({ blocks }) => blocks);
      const pod = { metadata: { name: "web" }, spec: (children[0].spec as Live).template.spec };
      // The API server takes a moment to learn of new rules.
      const isAdmitted = () =>
        cluster.request("POST", `${at}/pods?dryRun=All`, pod).then(
          () => true,
          () => false,
        );
      await expect.poll(isAdmitted, { message: JSON.stringify([range.spec, hard, given]) }).toBe(fits);
      verdicts.add(fits);
    }
  }
  expect(verdicts.size).toBe(2);
});

test.each(releases)("an upgrade from $name restarts no pod", async (release) => {
  await cluster.apply(namespace("todo"), microservice("web", { image: "registry.example.com/web:1.0.0", port: 8080 }, "todo"));
  onTestFinished(() => cluster.request("DELETE", pathTo("microservices", "web", "todo")));
  const { uid } = (await get("microservices", "web", "todo")).metadata;
  for (const child of release.data("meaning.json").operatorSettings[0]) {
    child.metadata.ownerReferences[0].uid = uid;
    await cluster.request("PATCH", `${await cluster.pathOf(child)}?fieldManager=slipway`, child, "application/apply-patch+yaml");
  }
  const pods = async () => (await cluster.request<Live>("GET", pathTo("pods", "", "todo"))).items.map((pod: Live) => pod.metadata.uid);
  await expect.poll(pods).toHaveLength(3);
  const before = await pods();

  operate({ settings: release.text("operator-settings.yaml") });
  await becomes("web", ready, "todo");
  expect([await pods(), (await get("deployments", "web", "todo")).metadata.generation]).toEqual([before, 1]);
  expect(await get("poddisruptionbudgets", "web", "todo")).toBeDefined();
});
