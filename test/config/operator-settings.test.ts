import { join } from "node:path";
import { expect, test } from "vitest";
import { parseOperatorSettings, readOperatorSettings } from "@/lib/config/operator-settings";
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
  ["version: 2", "upgrade Slipway"],
])("%j is refused, naming the cause", (content, cause) => {
  expect(() => parseOperatorSettings(content)).toThrow(cause);
});
