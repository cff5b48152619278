import { expect, test } from "vitest";
import { parseOperatorSettings } from "@/lib/config/operator-settings";
import { childrenOf } from "@/lib/workload/children";
import type { Child, Microservice } from "@/lib/workload/kinds";
import { microservice } from "../operator/support";
import { seeded } from "../validation/differential/random";

const children = (spec: object, settings = "", running?: Child) =>
  childrenOf(microservice("web", spec) as Microservice, parseOperatorSettings(settings), running);
const podOf = ([deployment]: Child[]) => JSON.parse(JSON.stringify(deployment.spec!.template)).spec;

test.each([
  [{}, "", ""],
  [{}, "replicas: 2", "PodDisruptionBudget"],
  [{}, "replicas: null", ""],
  [{ size: "small" }, "replicas: 2", ""],
  [{ size: "large" }, "", "PodDisruptionBudget HorizontalPodAutoscaler"],
  [{ host: "a.example.com" }, "hosts: {domains: [example.com]}", "Ingress"],
  [{ host: "a.example.com" }, "hosts: {domains: [example.com], gateway: {name: public}}", "HTTPRoute"],
  [{ host: "badexample.com" }, "hosts: {domains: [example.com]}", ""],
  [{ host: "a..example.com" }, "hosts: {domains: [example.com]}", ""],
])("%j with the settings %j has the further children %j", (spec, settings, kinds) => {
  expect(
    children(spec, settings)
      .slice(2)
      .map(({ kind }) => kind)
      .join(" "),
  ).toBe(kinds);
});

test("any text survives the expansion that Kubernetes documents for a variable", () => {
  const expand = (text: string) => text.replace(/\$\$|\$\([^)]*\)/g, (found) => (found === "$$" ? "$" : "expanded"));
  const random = seeded(15);
  const texts = Array.from({ length: 200 }, () => Array.from({ length: 7 }, () => random.pick(["$", "$", "(", ")", "A"])).join(""));
  const env = Object.fromEntries([...texts, "$(HOME)", "1.10", ""].map((text, index) => [`V${index}`, text]));
  const given: { name: string; value: string }[] = podOf(children({ env })).containers[0].env.slice(2);
  expect(Object.fromEntries(given.map(({ name, value }) => [name, expand(value)]))).toEqual(env);
});

test("a service's variables replace the platform's, and their order restarts nothing", () => {
  const secretEnv = { A: { name: "db", key: "password" } };
  const [one, other] = [
    { B: "1", REGION: "us", C: "2" },
    { C: "2", REGION: "us", B: "1" },
  ].map((env) => children({ env, secretEnv }, "env: {REGION: eu}"));
  expect(one).toEqual(other);
  expect(podOf(one).containers[0].env.slice(2)).toEqual([
    { name: "REGION", value: "us" },
    { name: "A", valueFrom: { secretKeyRef: secretEnv.A } },
    { name: "B", value: "1" },
    { name: "C", value: "2" },
  ]);
});

test("a health path replaces the probe's question and keeps its timing", () => {
  const { readinessProbe } = podOf(children({ healthPath: "/up" }, "probes: {readiness: {exec: {command: [ok]}, periodSeconds: 9}}"))
    .containers[0];
  expect(readinessProbe).toEqual({ httpGet: { path: "/up", port: "http" }, periodSeconds: 9 });
});

test("spreading starts and ends only with a rollout that happens anyway", () => {
  const [single, several] = [children({}), children({}, "replicas: 3")];
  expect(podOf(several).topologySpreadConstraints).toHaveLength(2);
  expect(podOf(children({}, "replicas: 3", single[0]))).toEqual(podOf(single));
  expect(podOf(children({}, "", several[0]))).toEqual(podOf(several));
  expect(podOf(children({ image: "nginx:1.28" }, "replicas: 3", single[0])).topologySpreadConstraints).toHaveLength(2);
});
