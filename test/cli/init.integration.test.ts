import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { customResourceFiles } from "@/lib/sandbox/seed";
import { scratch } from "../support/scratch";
import { run, validate } from "./fixtures";

const overlays = customResourceFiles("registry.example.com");

test("the written draft validates, and an existing file is kept", async () => {
  const cwd = scratch(overlays);
  const { exitCode, stdout } = await run(cwd, ["init"]);
  expect([exitCode, readFileSync(join(cwd, "slipway.yaml"), "utf8")]).toEqual([0, stdout]);
  expect(await validate(cwd, ["."])).toMatchObject({ exitCode: 0, summary: { valid: 8 } });
  expect(await run(cwd, ["init"])).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("--force") });
});

test("a folder with nothing deployed is refused", async () => {
  expect(await run(scratch({ "package.json": "{}" }), ["init"])).toMatchObject({
    exitCode: 1,
    stdout: "",
    stderr: expect.stringContaining("looks deployed"),
  });
});
