import { expect, test } from "vitest";
import { arrivedVersion, assessFluxRelease, type ReleaseVersion, type WorkloadHealth } from "@/lib/health/release";
import { currentPods } from "@/lib/health/workloads";
import type { JsonObject, Resource } from "@/lib/model/resource";

const deployment = (spec: JsonObject): Resource => ({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" }, spec });
const version = (spec: JsonObject): ReleaseVersion => ({
  resource: deployment({}),
  release: { settings: {}, readsFiles: true, workloads: [deployment(spec)] },
});

test.each<[string, JsonObject[], JsonObject, number]>([
  ["a changed field that the cluster has", [{ tag: 2 }, { tag: 1 }], { tag: 2 }, 0],
  ["a changed field that it lacks", [{ tag: 2 }, { tag: 1 }], { tag: 1 }, 1],
  ["an added field", [{ tag: 1, zone: "a" }, { tag: 1 }], { tag: 1, zone: "a" }, 0],
  ["a removed field that is still there", [{ tag: 1 }, { tag: 1, zone: "a" }], { tag: 1, zone: "a" }, 1],
  ["a removed field that is gone", [{ tag: 1 }, { tag: 1, zone: "a" }], { tag: 1 }, 0],
  ["values that change no workload", [{ tag: 1 }, { tag: 1 }], { tag: 1 }, 1],
  [
    "a field that went back, with another change in between",
    [
      { tag: 2, x: 1 },
      { tag: 2, x: 2 },
      { tag: 1, x: 1 },
    ],
    { tag: 1, x: 1 },
    2,
  ],
  [
    "replicas that an autoscaler took over",
    [
      { tag: 2, replicas: 2 },
      { tag: 1, replicas: 2 },
      { tag: 1, replicas: 1 },
    ],
    { tag: 2, replicas: 9 },
    0,
  ],
])("the version that has arrived, with %s", (_, specs, live, age) => {
  const versions = [...specs.map(version), undefined];
  expect(arrivedVersion({ versions, live: () => deployment(live), isSynced: () => false })).toBe(versions[age]);
});

test("a count that goes to an autoscaler has arrived once Argo CD says so", () => {
  const versions = [version({ tag: 1 }), version({ tag: 1, replicas: 1 }), undefined];
  const arrived = (synced: boolean) =>
    arrivedVersion({ versions, live: () => deployment({ tag: 1, replicas: 1 }), isSynced: () => synced });
  expect([false, true].map((synced) => versions.indexOf(arrived(synced)))).toEqual([1, 0]);
});

test("while Flux upgrades, only a pod of this upgrade fails the release", () => {
  const conditions = [{ type: "Reconciling", status: "True", lastTransitionTime: "2026-01-01T10:00:00Z" }];
  const healthWith = (since: string) => {
    const workload: WorkloadHealth = { kind: "Deployment", name: "web", health: "failed", observed: true, since };
    return assessFluxRelease({ ...deployment({}), status: { conditions } }, { health: "progressing", observed: true }, [workload]).health;
  };
  expect(["2026-01-01T09:00:00Z", "2026-01-01T10:00:02Z"].map(healthWith)).toEqual(["progressing", "failed"]);
});

test.each([
  ["StatefulSet", "controller-revision-hash", { status: { updateRevision: "2" } }, {}],
  ["DaemonSet", "pod-template-generation", {}, { "deprecated.daemonset.template.generation": "2" }],
])("a %s is judged only by the pods of its present version", (kind, label, fields, annotations) => {
  const owner = { apiVersion: "apps/v1", kind, metadata: { name: "web", uid: "web", annotations }, ...fields };
  const ownerReferences = [{ apiVersion: "apps/v1", kind, name: "web", uid: "web" }];
  const pods = ["1", "2"].map((name) => ({
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, uid: name, labels: { [label]: name }, ownerReferences },
  }));
  expect(currentPods({ controllers: [owner], pods, events: [] })).toEqual([pods[1]]);
});
