import { setTimeout as sleep } from "node:timers/promises";
import { pino } from "pino";
import { describe, expect, onTestFinished, test } from "vitest";
import { loadClusters } from "@/lib/cluster/clusters";
import type { ApiRequest } from "@/lib/cluster/contract";
import { reconcile } from "@/lib/operator/reconcile";
import { parseOperatorSettings } from "@/lib/config/operator-settings";
import { respondsOk, freePort } from "@/lib/sandbox/processes";
import { slipway } from "../support/cli";
import { microserviceCrd, namespace } from "../support/control-plane";
import {
  becomes,
  cluster,
  deployed,
  edit,
  get,
  operate,
  pathTo,
  ready,
  stalled,
  withLiveCluster,
  type Live,
  type Plural,
} from "./live-cluster";
import { microservice } from "./support";

withLiveCluster();

describe("a service", () => {
  test("becomes an owned Deployment and Service, which go when it does", async () => {
    operate();
    const tracked = microservice("web");
    await cluster.apply({ ...tracked, metadata: { ...tracked.metadata, annotations: { "argocd.argoproj.io/tracking-id": "app" } } });
    await becomes("web", ready);

    const service = await get("microservices", "web");
    expect(service.status.managedResources).toEqual({ deployment: "web", service: "web" });
    for (const child of [await get("deployments", "web"), await get("services", "web")]) {
      expect(child.metadata.ownerReferences).toMatchObject([{ uid: service.metadata.uid, controller: true }]);
      expect(child.metadata.labels).toEqual({
        "app.kubernetes.io/name": "web",
        "app.kubernetes.io/managed-by": "slipway",
        "app.kubernetes.io/owner": "todo-team",
      });
      expect(child.metadata.annotations).not.toHaveProperty(["argocd.argoproj.io/tracking-id"]);
    }
    await cluster.request("DELETE", pathTo("microservices", "web"));
    await expect.poll(async () => [await get("deployments", "web"), await get("services", "web")]).toEqual([undefined, undefined]);
  });

  test("takes a new port without keeping the old one", async () => {
    operate();
    await deployed("ported");
    await cluster.apply(microservice("ported", { port: 8080 }));
    await becomes("ported", ready);
    expect((await get("services", "ported")).spec.ports).toMatchObject([{ port: 8080 }]);
    expect((await get("deployments", "ported")).spec.template.spec.containers[0].ports).toMatchObject([{ containerPort: 8080 }]);
  });

  test.each([
    ["broken", stalled("ImagePullBackOff", "nginx:broken cannot be pulled")],
    ["crash", stalled("CrashLoopBackOff", "exit code 1")],
  ])("fails on a %s tag although its old pod still serves, and recovers", async (tag, failure) => {
    operate();
    await deployed(tag);
    await cluster.apply(microservice(tag, { image: `nginx:${tag}` }));
    await becomes(tag, failure);
    expect((await get("deployments", tag)).status.availableReplicas).toBe(1);
    await cluster.apply(microservice(tag, { image: "nginx:1.28" }));
    await becomes(tag, ready);
  });

  test("changes hands without a rollout, and keeps another controller's condition", async () => {
    operate();
    await deployed("handed");
    const scanned = { type: "Scanned", status: "False" };
    await cluster.request("PATCH", `${pathTo("microservices", "handed")}/status`, { status: { conditions: [scanned] } });
    const { generation } = (await get("deployments", "handed")).metadata;
    for (const owner of ["other-team", null]) {
      await edit("microservices", "handed", { metadata: { labels: { "app.kubernetes.io/owner": owner } } });
      await expect.poll(async () => (await get("deployments", "handed")).metadata.labels["app.kubernetes.io/owner"] ?? null).toBe(owner);
    }
    expect((await get("deployments", "handed")).metadata.generation).toBe(generation);
    await becomes("handed", ready);
    expect((await get("microservices", "handed")).status.conditions).toContainEqual(scanned);
  });

  test("gets its phase under a CRD whose schema has no conditions", async () => {
    const older = structuredClone(microserviceCrd);
    delete older.spec.versions[0].schema.openAPIV3Schema.properties.status.properties.conditions;
    await cluster.apply(older, microservice("plain"));
    onTestFinished(() => cluster.apply(microserviceCrd));
    const probe = { status: { conditions: [{ type: "Probe", status: "True" }] } };
    await expect
      .poll(async () => (await cluster.request("PATCH", `${pathTo("microservices", "plain")}/status`, probe)).status)
      .not.toHaveProperty("conditions");
    operate();
    const managedResources = { deployment: "plain", service: "plain" };
    await expect
      .poll(async () => (await get("microservices", "plain")).status)
      .toEqual({ phase: "Ready", observedGeneration: 1, managedResources });
  });

  test("can be deleted and created again at once", async () => {
    operate();
    await deployed("again");
    await cluster.request("DELETE", pathTo("microservices", "again"));
    await deployed("again");
    expect((await get("deployments", "again")).metadata.ownerReferences[0].uid).toBe((await get("microservices", "again")).metadata.uid);
  });

  test("says so when it has no spec, or the cluster refuses its Deployment or its pods", async () => {
    operate();
    await cluster.apply(namespace("strict", { "pod-security.kubernetes.io/enforce": "restricted" }), microservice("root", {}, "strict"));
    await cluster.apply({ ...microservice("empty"), spec: undefined }, microservice("spaced", { image: "nginx:1.27 " }));
    await becomes("empty", stalled("SpecMissing", "image and a port"));
    await becomes("spaced", { phase: "Failed", message: expect.stringContaining("whitespace") });
    await becomes("root", stalled("PodsRefused", "violates PodSecurity"), "strict");
    await cluster.request("DELETE", pathTo("microservices", "root", "strict"));
  });
});

describe("the platform's settings", () => {
  test("shape the Deployment, and what they no longer say is removed", async () => {
    const settings =
      "replicas: 2\nlabels: {tier: apps}\nimagePullSecrets: [pull]\nopenTelemetry: {endpoint: 'http://collector:4318'}\nprobes: {liveness: {httpGet: {path: /up, port: http}}}";
    const first = operate({ settings });
    await deployed("shaped");
    const { spec } = await get("deployments", "shaped");
    expect(spec).toMatchObject({
      replicas: 2,
      template: { metadata: { labels: { tier: "apps" } }, spec: { imagePullSecrets: [{ name: "pull" }] } },
    });
    expect(spec.template.spec.containers[0].env).toContainEqual({ name: "OTEL_EXPORTER_OTLP_ENDPOINT", value: "http://collector:4318" });
    expect(spec.template.spec.containers[0].livenessProbe.httpGet.path).toBe("/up");

    await first.stop();
    operate({ settings: "replicas: 2" });
    await expect
      .poll(async () => JSON.stringify((await get("deployments", "shaped")).spec))
      .not.toMatch(/tier|"pull"|collector|livenessProbe/);
  });

  test("that the cluster refuses are reported with its words", async () => {
    operate({ settings: "securityContext: {runAsNonRot: true}" });
    await cluster.apply(microservice("typo"));
    await becomes("typo", stalled("DeploymentRefused", "runAsNonRot"));
  });

  test("can leave the replica count to an autoscaler", async () => {
    operate({ settings: "replicas: null" });
    await deployed("scaled");
    await edit("deployments", "scaled", { spec: { replicas: 3 } });
    await becomes("scaled", { ...ready, message: "3 of 3 replicas are ready." });
  });
});

describe("drift", () => {
  const strategic = "application/strategic-merge-patch+json";
  const container = (fields: object) => ({ spec: { template: { spec: { containers: [{ name: "app", ...fields }] } } } });

  test("is repaired, whether a field was changed, added or removed", async () => {
    operate();
    await deployed("drifting");
    const edits: [Plural, object, string?][] = [
      ["deployments", container({ image: "other:1" }), strategic],
      ["deployments", container({ command: ["sleep"], env: [{ name: "DEBUG", value: "1" }] }), strategic],
      ["deployments", container({ readinessProbe: null }), strategic],
      ["deployments", container({ name: "sidecar", image: "other:1" }), strategic],
      ["deployments", { spec: { replicas: 0, paused: true } }],
      ["deployments", { metadata: { labels: { "app.kubernetes.io/managed-by": null } } }],
      ["services", { spec: { ports: [{ name: "http", port: 81, targetPort: "http" }] } }],
      ["services", { spec: { type: "NodePort", selector: { extra: "x" } } }],
    ];
    for (const [plural, patch, type] of edits) {
      const shape = async () => get(plural, "drifting").then(({ spec, metadata }) => ({ spec, labels: metadata.labels }));
      const before = await shape();
      await edit(plural, "drifting", patch, type);
      await expect.poll(shape, { message: JSON.stringify(patch) }).toEqual(before);
    }
    const { uid } = (await get("services", "drifting")).metadata;
    await cluster.request("DELETE", pathTo("services", "drifting"));
    await expect.poll(async () => (await get("services", "drifting"))?.metadata.uid ?? uid).not.toBe(uid);
  });

  test("does not include a rollout restart", async () => {
    operate();
    await deployed("restarted");
    const annotations = { "kubectl.kubernetes.io/restartedAt": "now" };
    await edit("deployments", "restarted", { spec: { replicas: 2, template: { metadata: { annotations } } } });
    await expect
      .poll(async () => (await get("deployments", "restarted")).spec)
      .toMatchObject({ replicas: 1, template: { metadata: { annotations } } });
  });
});

describe("somebody else's object", () => {
  const foreign = (name: string) => ({
    apiVersion: "v1",
    kind: "Service",
    metadata: { name, namespace: "todo-dev" },
    spec: { ports: [{ port: 5432 }] },
  });

  test("is left alone, and the service goes on once it is gone", async () => {
    operate();
    await cluster.apply(foreign("taken"));
    const before = await get("services", "taken");
    await cluster.apply(microservice("taken"));
    await becomes("taken", stalled("NameConflict", 'A Service named "taken"'));
    expect([await get("services", "taken"), await get("deployments", "taken")]).toEqual([before, undefined]);
    await cluster.request("DELETE", pathTo("services", "taken"));
    await becomes("taken", ready);
  });

  test("is left alone even when it appears between the look and the write", async () => {
    const real = loadClusters(cluster.operatorVariables, pino({ level: "silent" })).get()!;
    async function request<Answer>(call: ApiRequest) {
      if (call.method && call.path.includes("/services/")) await cluster.apply(foreign("raced"));
      return real.request<Answer>(call);
    }
    await cluster.apply(microservice("raced"));
    const context = { request, settings: () => parseOperatorSettings(""), cached: () => undefined, podsOf: () => [] } as never;
    await expect(reconcile(context, { verified: {} }, (await get("microservices", "raced")) as never)).rejects.toMatchObject({
      status: 409,
    });
    expect((await get("services", "raced")).metadata.ownerReferences).toBeUndefined();
  });
});

describe("the operator", () => {
  test("writes nothing when it starts on services that are in order, ready or not", async () => {
    const first = operate();
    await deployed("settled");
    await cluster.apply(microservice("unpulled", { image: "nginx:broken" }));
    await becomes("unpulled", { phase: "Failed" });
    await first.stop();
    const second = operate();
    await expect.poll(() => second.metric("reconcile_seconds", "_count")).toBeGreaterThanOrEqual(2);
    expect(await second.metric("writes_total")).toBe(0);
  });

  test("has one leader, who hands over when it stops", async () => {
    const lease = { namespace: "slipway", name: "handover" };
    const first = operate({ lease });
    await expect.poll(() => first.metric("leader")).toBe(1);
    const second = operate({ lease });
    await deployed("led");
    await expect.poll(second.readinessProblems).toEqual([]);
    expect([await second.metric("leader"), await second.metric("writes_total")]).toEqual([0, 0]);
    await first.stop();
    const { spec } = await cluster.request<Live>("GET", "/apis/coordination.k8s.io/v1/namespaces/slipway/leases/handover");
    expect(!spec.holderIdentity || spec.leaseTransitions === 1).toBe(true);
    await deployed("handed-over");
  });

  test("takes the lease of a holder that fell silent, and never that of one who renews it", async () => {
    const lease = { namespace: "slipway", name: "silent" };
    const spec = { holderIdentity: "other", leaseDurationSeconds: 4 };
    const renew = (beat: number) =>
      cluster.apply({ apiVersion: "coordination.k8s.io/v1", kind: "Lease", metadata: { ...lease, labels: { beat: `${beat}` } }, spec });
    await renew(0);
    const operator = operate({ lease: { ...lease, seconds: 6 } });
    for (let beat = 1; beat < 14; beat++) {
      await sleep(400);
      expect(await operator.metric("leader")).toBe(0);
      await renew(beat);
    }
    await expect.poll(() => operator.metric("leader")).toBe(1);
  });

  test("steps down while the API server is away, and carries on by itself", async () => {
    const operator = operate({ lease: { namespace: "slipway", name: "outage", seconds: 6 } });
    await deployed("before");
    await cluster.stopApiServer();
    await expect.poll(() => operator.metric("leader")).toBe(0);
    expect(operator.readinessProblems()).toContain("Microservice: not reachable");
    await cluster.startApiServer();
    await cluster.apply(microservice("after"));
    await expect.poll(() => get("deployments", "after")).toBeDefined();
  });

  test("as a command, serves probes and metrics, logs JSON and stops cleanly", async () => {
    const url = `http://127.0.0.1:${await freePort()}`;
    const child = slipway(["operator"], { env: { ...cluster.operatorVariables, SLIPWAY_OPERATOR_PORT: new URL(url).port } });
    onTestFinished(() => void child.kill("SIGKILL"));
    await expect.poll(() => respondsOk(`${url}/readyz`)).toBe(true);
    expect(await respondsOk(`${url}/healthz`)).toBe(true);
    await expect.poll(async () => (await fetch(`${url}/metrics`)).text()).toContain("slipway_operator_leader 1");
    child.kill("SIGTERM");
    const { exitCode, stdout } = await child;
    expect(exitCode).toBe(0);
    expect(
      String(stdout)
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).msg),
    ).toContain("the operator has stopped");
  });
});
