// Gatekeeper's and Kyverno's policies in `validate` and `plan`, with the real opa.
import { chmodSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { findProgram } from "@/lib/sandbox/programs";
import { digestRule, kyverno, pinned, pod } from "../policy/add-ons/fixtures";
import { config, plain, release, update, yaml } from "../support/gitops";
import { scratch } from "../support/scratch";
import { committed, run, service, validate } from "./fixtures";

const repository = (files = {}) =>
  committed(
    plain({
      "slipway.yaml": config({ dev: "dev", prod: "prod" }, { policies: ["policies"] }),
      "policies/digests.yaml": yaml(...digestRule),
      ...files,
    }),
  );

test("validate shows a denial at its line, and starts opa once for all resources and environments", async () => {
  const bin = scratch({ opa: `#!/bin/sh\necho started >> "\${0%/*}/starts"\nexec ${findProgram("opa")} "$@"\n` });
  chmodSync(join(bin, "opa"), 0o755);
  const cwd = repository({ "dev/web.yaml": service("web", { image: "web:latest" }), "prod/web.yaml": service("web", { image: pinned }) });
  const { exitCode, lines, summary } = await validate(cwd, ["."], { env: { PATH: bin + delimiter + process.env.PATH } });
  expect(lines.filter((line) => line.includes("web.yaml"))).toEqual([
    "error dev/web.yaml:7 dev Pin the image web:latest by its digest. (Gatekeeper constraint pinned-images: it would refuse the pods) The service's owner can mend this.",
  ]);
  expect([exitCode, summary.valid]).toEqual([1, 1]);
  expect(readFileSync(join(bin, "starts"), "utf8")).toBe("started\n");
});

test("without opa, Rego is named as unchecked, and CEL is still evaluated, for a kind without a schema too", async () => {
  const resourceRules = [{ apiGroups: ["example.com"], apiVersions: ["*"], operations: ["CREATE"], resources: ["proxies"] }];
  const cwd = scratch({
    "policies.yaml": yaml(...digestRule, kyverno("has(object.spec)", { matchConstraints: { resourceRules } })),
    "all.yaml": yaml(pod(), { apiVersion: "example.com/v1", kind: "Proxy", metadata: { name: "a" } }),
  });
  const { findings } = await validate(cwd, ["all.yaml", "--crds", "policies.yaml", "--allow-missing-schemas"], { env: { PATH: cwd } });
  expect(findings.filter(({ reason }) => reason !== "NoSchema")).toMatchObject([
    { severity: "error", reason: "Policy", message: "Policy rule failed: Against the rule" },
    { severity: "unchecked", plain: expect.stringMatching(/pinned-images: .*opa, which is not installed/) },
  ]);
});

test("plan refuses what a constraint would, and refuses all while a constraint cannot be read", async () => {
  const plan = (cwd: string, request: object) => run(cwd, ["plan", "-"], { input: JSON.stringify(request) });
  const [sound, broken] = [repository(), repository({ "policies/other.yaml": `${yaml(digestRule[1])}spec: [\n` })];
  const pin = update({ spec: { image: pinned } });
  expect(await Promise.all([plan(sound, release("latest")), plan(sound, pin), plan(broken, pin)])).toMatchObject([
    { exitCode: 1, stdout: "", stderr: expect.stringContaining("spec.image: [pinned-images] Pin the image") },
    { exitCode: 0, stdout: expect.stringContaining(pinned) },
    { exitCode: 1, stderr: expect.stringContaining("policies/other.yaml") },
  ]);
});
