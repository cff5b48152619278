import { join } from "node:path";
import { expect, test } from "vitest";
import { parseOperatorSettings, readOperatorSettings, settingsIn } from "@/lib/config/operator-settings";
import { configMapOf, settingsInConfigMap } from "@/lib/workload/published-settings";
import { scratch } from "@/test/support/scratch";

const read = (content: string) => readOperatorSettings(join(scratch({ "settings.yaml": content }), "settings.yaml"));
const clean = "replicas: 3\nresources:\n  limits:\n    cpu: 2\n";

test.each([
  ["CRLF", clean.replaceAll("\n", "\r\n")],
  ["a byte order mark", `\ufeff${clean}`],
  ["comments and empty documents", `# ours\n---\n${clean}---\n`],
])("a file with %s reads as a clean one", (_name, content) => {
  expect(read(content)).toEqual(read(clean));
  expect(read(content)).toMatchObject({ replicas: 3, resources: { limits: { cpu: "2" } } });
});

test("an empty file, and a key with nothing under it, mean the defaults", () => {
  expect(read("# nothing yet\n")).toEqual(readOperatorSettings());
  expect(read("labels:\n  # tier: apps\nprobes:\n")).toEqual(readOperatorSettings());
});

test.each([
  ["replica: 2", "replica"],
  ["replicas: 0", "replicas"],
  ["env: {DEBUG: true}", "env.DEBUG: must be text; put it in quotes"],
  ["resources: {limits: {memory: 1GB}}", "resources.limits.memory: must be a quantity"],
  ["replicas: 1\n---\nreplicas: 2", "2 YAML documents"],
  ["replicas: 1\nreplicas: 2", "line 2"],
  ["replicas: 1\nenv: *all", "line 2: *all is an alias"],
  ["sizes: {huge: {replicas: 9}}", 'there is no key "huge"'],
  ["sizes: {large: {replicas: {min: 4, max: 2}}}", "max must be more than min"],
  ["sizes: {large: {replicas: {min: 4}}}", "sizes.large.replicas: max: is missing"],
  ["sizes: {large: {resources: {}}}", "sizes.large: a range of replicas needs resources.requests.cpu"],
  ["hosts: {domains: ['*.example.com']}", "must be a domain with no scheme"],
  ["namespaces: [{replicas: 2}]", "namespaces[0].match: is missing"],
  ["version: 2", "upgrade Slipway"],
])("%j is refused, naming the cause", (content, cause) => {
  expect(() => parseOperatorSettings(content)).toThrow(cause);
});

const layered = parseOperatorSettings(`
replicas: null
probes: {readiness: null}
hosts: {domains: [Apps.example.com], gateway: {name: public}}
namespaces:
  - match: ["*-prod"]
    replicas: 3
    probes: {liveness: {tcpSocket: {port: http}}}
    sizes: {small: {replicas: 2}}
  - match: [bank-prod]
    replicas: 5
    hosts: {gateway: null}
`);

test("each entry that matches a namespace replaces the keys that it gives, in order", () => {
  const [dev, prod, bank] = ["todo-dev", "todo-prod", "bank-prod"].map((namespace) => settingsIn(layered, namespace));
  expect([dev.replicas, prod.replicas, bank.replicas]).toEqual([null, 3, 5]);
  expect(prod.probes).toEqual({ readiness: null, liveness: { tcpSocket: { port: "http" } } });
  expect(prod.sizes).toEqual({ ...dev.sizes, small: { ...dev.sizes.small, replicas: 2 } });
  expect(bank.hosts).toMatchObject({ domains: ["apps.example.com"], gateway: null });
});

test("published settings read back the same, down to the order that digests depend on", () => {
  const text = (settings: typeof layered) => JSON.stringify(settingsIn(settings, "bank-prod"));
  for (const settings of [layered, readOperatorSettings()])
    expect(text(settingsInConfigMap(configMapOf(settings, "slipway")))).toBe(text(settings));
});
