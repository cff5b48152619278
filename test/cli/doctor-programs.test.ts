import { chmodSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { checkPrograms } from "@/lib/cli/doctor/services";
import { scratch } from "../support/scratch";

afterEach(() => void vi.unstubAllEnvs());

test.each([
  ["2.37.7", "problem"],
  ["2.38.0", "ok"],
  ["3.0.0", "ok"],
])("git %s, where merging without a work tree needs 2.38, is %s", async (version, state) => {
  const folder = scratch({ git: `#!/bin/sh\necho git version ${version}\n` });
  chmodSync(join(folder, "git"), 0o755);
  vi.stubEnv("PATH", folder);
  expect((await checkPrograms())[0]).toMatchObject({ state, message: expect.stringContaining(version) });
});
