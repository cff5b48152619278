import { expect, test, vi } from "vitest";
import { compile, compileWithAdmission } from "@/lib/validation";
import { microserviceCrd } from "@/test/support/control-plane";
import { widgetCrd } from "./widget";

const loaded = vi.hoisted(() => (vi.resetModules(), [] as string[]));
vi.mock("re2js", (original) => (loaded.push("RE2"), original()));
vi.mock("@marcbachmann/cel-js", (original) => (loaded.push("CEL"), original()));
vi.mock("@/lib/cel/check", (original) => (loaded.push("the type checker"), original()));

test("CEL and RE2 load only once a CRD needs them, and the type checker never for a resource", async () => {
  const metadata = { name: "pods" };
  const resourceRules = [{ apiGroups: [""], resources: ["pods"] }];
  await compileWithAdmission(microserviceCrd, {
    policies: [
      { apiVersion: "", kind: "", metadata, spec: { matchConstraints: { resourceRules }, validations: [{ expression: "false" }] } },
    ],
    bindings: [{ apiVersion: "", kind: "", metadata, spec: { policyName: "pods" } }],
    params: [],
    namespaces: [],
    webhooks: [],
  });
  expect(loaded).toEqual([]);
  await compile(widgetCrd({ type: "string", "x-kubernetes-validations": [{ rule: "self.matches('^[a-z]+$')" }] }));
  expect(loaded).toEqual(["CEL"]);
  await compile(widgetCrd({ type: "string", pattern: "^(a+)+$" }));
  expect(loaded).toEqual(["CEL", "RE2"]);
});
