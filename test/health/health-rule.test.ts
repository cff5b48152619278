import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packageFile } from "@/lib/config/package-root";
import { parsePlatformConfig } from "@/lib/config/platform-config";
import { assess } from "@/lib/health/health";
import { compileHealthRule } from "@/lib/health/health-rule";

const documented = /```yaml\n(kinds:.*?)```/s.exec(readFileSync(packageFile("docs/status.md"), "utf8"))![1];
const [queue] = parsePlatformConfig(`${documented}environments: [{ name: dev, path: . }]`).kinds.map(({ health }) => health!);
const healthOf = (source: string, status?: object) => {
  return assess(
    { apiVersion: "example.com/v1", kind: "Thing", metadata: { name: "a", generation: 2 }, ...(status && { status }) },
    compileHealthRule(source),
  );
};

test.each([
  [undefined, "unknown", "No controller has seen this."],
  [{ state: "open" }, "ready", undefined],
  [{ state: "open", conditions: [{ type: "Synced", status: "False" }] }, "ready", undefined],
  [{ state: "draining" }, "progressing", "It is draining."],
  [{ state: "broken", detail: "The disk is full." }, "failed", "The disk is full."],
])("the documented expression, in place of the conventions, reads %j as %s", (status, health, message) => {
  expect([healthOf(queue, status).health, healthOf(queue, status).message]).toEqual([health, message]);
});

test.each([
  ["object.status.", "is not valid CEL"],
  ["object.status.absent", "cannot be evaluated"],
  ["'Healthy'", 'answered "Healthy", not one of ready'],
  ["true", "answered true"],
])("the faulty expression %s is unknown, and says why", (source, why) => {
  expect(healthOf(source, { state: "fine" })).toMatchObject({
    health: "unknown",
    message: expect.stringContaining(`in slipway.yaml ${why}`),
  });
});

test("an expression cannot make an older generation ready, but can speak for a kind without a status", () => {
  expect(healthOf("'ready'", { observedGeneration: 1 }).health).toBe("progressing");
  expect(healthOf("'ready'").health).toBe("ready");
});
