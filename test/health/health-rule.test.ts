import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packageFile } from "@/lib/config/package-root";
import { parsePlatformConfig } from "@/lib/config/platform-config";
import { assess } from "@/lib/health/health";
import { compileHealthRule } from "@/lib/health/health-rule";

const documented = /```yaml\n(kinds:.*?)```/s.exec(readFileSync(packageFile("docs/status.md"), "utf8"))![1];
const [application, volume] = parsePlatformConfig(`${documented}environments: [{ name: dev, path: . }]`).kinds.map(({ health }) => health!);
const healthOf = (source: string, status?: object) => {
  return assess(
    { apiVersion: "example.com/v1", kind: "Thing", metadata: { name: "a", generation: 2 }, ...(status && { status }) },
    compileHealthRule(source),
  );
};
const argo = (health: string, sync = "Synced") => ({ health: { status: health }, sync: { status: sync } });

test.each([
  [undefined, "unknown"],
  [{ sync: { status: "Unknown" }, health: {} }, "unknown"],
  [argo("Healthy"), "ready"],
  [argo("Healthy", "OutOfSync"), "progressing"],
  [argo("Progressing"), "progressing"],
  [argo("Missing", "OutOfSync"), "progressing"],
  [argo("Degraded"), "failed"],
  [{ ...argo("Healthy", "Unknown"), conditions: [{ type: "ComparisonError", message: "no such path" }] }, "failed"],
  [{ ...argo("Healthy"), conditions: [{ type: "OrphanedResourceWarning", message: "one orphan" }] }, "ready"],
])("the documented expression reads an Argo CD Application with %j as %s", (status, health) => {
  expect(healthOf(application, status)).toMatchObject({ health });
  expect(healthOf(application, status).message ?? "").not.toContain("expression");
});

test.each([
  [undefined, "unknown", "No controller has seen this."],
  [{ state: "attached", robustness: "healthy", conditions: [{ type: "Scheduled", status: "True" }] }, "ready", undefined],
  [{ state: "detached", robustness: "unknown" }, "ready", undefined],
  [{ state: "attached", robustness: "degraded" }, "progressing", "It is attached, and degraded."],
  [{ state: "creating" }, "progressing", "It is creating, and unknown."],
  [{ state: "detached", robustness: "faulted" }, "failed", "No replica is usable."],
  [{ state: "detached", conditions: [{ type: "Scheduled", status: "False" }] }, "failed", "Its replicas cannot be scheduled."],
])("the documented expression reads a Longhorn Volume with %j as %s", (status, health, message) => {
  expect([healthOf(volume, status).health, healthOf(volume, status).message]).toEqual([health, message]);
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
