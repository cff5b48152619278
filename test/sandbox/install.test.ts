// The package manager is a script that records its arguments, and its release is a loopback server.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { ensurePrograms } from "@/lib/sandbox/install";
import { findProgram, type Program } from "@/lib/sandbox/programs";
import { scratch } from "../support/scratch";

/** It has no build of etcd, as on some platforms. */
const installer = `#!/bin/sh
PATH=/usr/bin:/bin
echo "$*" >> "$XDG_CACHE_HOME/calls"
case "$*" in *etcd=*) echo "nothing provides etcd" >&2; exit 1;; esac
prefix="$5"
mkdir -p "$prefix/bin" "$prefix/conda-meta"
shift 8
for package; do install -m 755 /dev/null "$prefix/bin/\${package%=*}"; done
`;
const checksum = createHash("sha256").update(installer).digest("hex");

function machineWith(...programs: string[]) {
  const bin = scratch(Object.fromEntries(programs.map((name) => [name, installer])));
  for (const name of programs) chmodSync(join(bin, name), 0o755);
  symlinkSync(findProgram("git")!, join(bin, "git"));
  const cache = scratch({ calls: "" });
  vi.stubEnv("PATH", bin).stubEnv("XDG_CACHE_HOME", cache);
  return { bin, cache, calls: () => readFileSync(join(cache, "calls"), "utf8").split("\n").filter(Boolean) };
}

async function ensure(programs: Program[], published?: string) {
  const [requests, said]: string[][] = [[], []];
  const server = createServer(({ url }, response) => {
    requests.push(url!);
    response.writeHead(published ? 200 : 404).end(url!.endsWith(".sha256") ? published : installer);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const release = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const missing = await ensurePrograms(programs, { release, log: (line) => said.push(line) });
  return { missing, requests, said: said.join("\n") };
}

afterEach(() => void vi.unstubAllEnvs());

test.each(["micromamba", "mamba", "conda"])("%s installs only what PATH lacks, pinned, and only once", async (name) => {
  const { bin, calls } = machineWith(name, "gitea");
  expect(await ensure(["gitea", "kustomize"])).toMatchObject({ missing: [], requests: [] });
  await ensure(["gitea", "kustomize"]);
  expect(calls()).toEqual([expect.stringMatching(/^create .* --override-channels --channel conda-forge kustomize=5\.8\.1$/)]);
  expect(findProgram("gitea")).toBe(join(bin, "gitea"));
});

test.each([checksum, `${checksum}  micromamba\r\n`])(
  "with no package manager, micromamba is fetched and checked against %j",
  async (published) => {
    machineWith();
    const { missing, requests } = await ensure(["kustomize"], published);
    expect([missing, requests.length]).toEqual([[], 2]);
    expect(await ensure(["gitea"], published)).toMatchObject({ missing: [], requests: [] });
  },
);

test.each([
  ["0".repeat(64), "does not match its published checksum"],
  [undefined, "answered 404"],
])("a download that fails its check is neither kept nor run", async (published, cause) => {
  const { cache, calls } = machineWith();
  expect(await ensure(["kustomize"], published)).toMatchObject({ missing: ["kustomize"], said: expect.stringContaining(cause) });
  expect([calls(), existsSync(join(cache, "slipway/micromamba"))]).toEqual([[], false]);
});

test("a package that the platform lacks does not cost the others", async () => {
  machineWith("micromamba");
  expect(await ensure(["gitea", "etcd", "kustomize"])).toMatchObject({
    missing: ["etcd"],
    said: expect.stringContaining("nothing provides etcd"),
  });
});
