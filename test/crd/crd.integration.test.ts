import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { packageFile } from "@/lib/config/package-root";
import { databaseCrd, microserviceCrd, namespace, startControlPlane, type TestControlPlane } from "../support/control-plane";

const example = (name: string) => parse(readFileSync(packageFile(`crd/examples/${name}.yaml`), "utf8"));
const named = (name: string) => ({ ...example("web"), metadata: { name, namespace: "todo" } });
let plane: TestControlPlane;

beforeAll(async () => {
  plane = await startControlPlane();
  await plane.apply(microserviceCrd, databaseCrd, namespace("todo"));
});
afterAll(() => plane.stop());

test.each(["todo-api", "web", "todo-db"])("the example %s is accepted, and reads as unseen until a controller speaks", async (name) => {
  await plane.apply(example(name));
  expect((await plane.request("GET", await plane.pathOf(example(name)))).status).toEqual({ observedGeneration: -1 });
});

test("the example with port 65536 is refused", async () => {
  await expect(plane.apply(example("invalid-port"))).rejects.toThrow("spec.port in body should be less than or equal to 65535");
});

test.each(["a", "a".repeat(63), "a".repeat(64), "1st", "a.b", "a-1"])(
  "the name %s is accepted only if a Service may have it",
  async (name) => {
    const service = { apiVersion: "v1", kind: "Service", metadata: { name, namespace: "todo" }, spec: { ports: [{ port: 80 }] } };
    const [ours, theirs] = await Promise.allSettled([plane.apply(named(name)), plane.apply(service)]);
    expect(ours.status).toBe(theirs.status);
  },
);

test.each([
  [{ engine: "mysql" }, "the engine cannot be changed"],
  [{ storageGiB: 5 }, "storage cannot shrink"],
  [{ highAvailability: true }, "high availability needs"],
  [{ users: [{ name: "root" }] }, "reserved"],
])("a Database refuses the edit %j", async (spec, message) => {
  await plane.apply(example("todo-db"));
  await expect(plane.request("PATCH", await plane.pathOf(example("todo-db")), { spec })).rejects.toThrow(message);
});
