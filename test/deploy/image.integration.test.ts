// No container engine runs here. This lays out the files that the Dockerfile copies, and runs Slipway from those alone.
import { cpSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { packageFile } from "@/lib/config/package-root";
import { findProgram, pinnedPackages } from "@/lib/sandbox/programs";
import { microserviceCrd } from "../support/control-plane";
import { recordOnLoopback } from "../support/loopback";
import { scratch, writeFiles } from "../support/scratch";

const dockerfile = readFileSync(packageFile("deploy/Dockerfile"), "utf8");
const copiedFrom = (stage: string) =>
  [...dockerfile.matchAll(new RegExp(`^COPY --from=${stage} (.*)$`, "gm"))].map(([, words]) => words!.split(" "));

test("doctor finds every file and program that it needs in the image", async () => {
  const root = scratch();
  for (const words of copiedFrom("build")) {
    const target = words.pop()!;
    for (const source of words.map((word) => word.replace("/source/", ""))) {
      const filter = (path: string) => !path.startsWith(packageFile("dist/portal"));
      cpSync(packageFile(source), join(root, "slipway", target, target.endsWith("/") ? basename(source) : ""), { recursive: true, filter });
    }
  }
  const programs = ["git", ...copiedFrom("programs").flatMap((words) => words.slice(0, -1).map((word) => basename(word)))];
  for (const program of programs) writeFiles(root, { [`bin/${program}`]: `#!/bin/sh\nexec "${findProgram(program)}" "$@"\n` });
  await execa("chmod", ["-R", "+x", join(root, "bin")]);
  const cluster = await recordOnLoopback(({ url }, response) =>
    response.end(JSON.stringify(url!.includes("customresource") ? microserviceCrd : { gitVersion: "v1.34.3", status: { allowed: true } })),
  );
  const clusters = [{ name: "own", cluster: { server: cluster.url, "insecure-skip-tls-verify": true } }];
  writeFiles(root, {
    ".kube/config": JSON.stringify({ "current-context": "own", contexts: [{ name: "own", context: { cluster: "own" } }], clusters }),
  });

  const options = { cwd: root, extendEnv: false, env: { HOME: root, PATH: join(root, "bin") }, reject: false };
  const { stdout, exitCode } = await execa(process.execPath, ["slipway/dist/cli/main.js", "doctor"], options);
  expect(stdout).toMatch(/ok +git \d.*\n +ok +kustomize \d.*\n +ok +helm \d/);
  expect([stdout, exitCode]).toEqual([expect.stringContaining("Its user has every right"), 0]);
});

test.each(["kustomize", "helm", "opa"] as const)("the image has the %s that the tests run", (program) => {
  expect(dockerfile).toContain(` ${pinnedPackages[program]}`);
  expect(copiedFrom("programs").flat()).toContain(`/tmp/programs/bin/${program}`);
});
