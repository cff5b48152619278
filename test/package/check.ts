// Installs the package outside the checkout, from a tarball and from a Git URL, and uses it as a dependent would.
import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { packageFile } from "@/lib/config/package-root";
import { freePort, waitFor } from "@/lib/sandbox/processes";
import { removeSandbox } from "../support/sandbox";

const dependent = `import { compile, type Verdict } from "slipway/validation";
const schema = { type: "object", properties: { spec: { type: "object", properties: { size: { type: "integer" } }, "x-kubernetes-validations": [{ rule: "self.size < 3", message: "too big" }] } } };
const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: schema } }];
const spec = { group: "example.com", scope: "Cluster", names: { kind: "Box", plural: "boxes" }, versions };
const validate = await compile({ apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata: { name: "boxes.example.com" }, spec });
const verdict: Verdict = validate({ apiVersion: "example.com/v1", kind: "Box", metadata: { name: "a" }, spec: { size: 5 } });
console.log(verdict.errors[0]?.message);
`;

async function check(source: (directory: string) => Promise<string>) {
  const directory = mkdtempSync(join(tmpdir(), "slipway-dependent-"));
  const run = execa({ cwd: directory, env: { KUBECONFIG: "", HOME: process.env.HOME } });
  const slipway = join(directory, "node_modules/.bin/slipway");
  const expectPage = async (url: string) => {
    const html = await (await fetch(url)).text();
    assert.match(html, /Open pull request|Download/);
    assert.equal((await fetch(new URL(/src="(\/_next\/[^"]+)"/.exec(html)![1]!, url))).status, 200);
  };
  try {
    writeFileSync(join(directory, "package.json"), '{ "type": "module" }');
    await run`npm install --no-audit --no-fund ${await source(directory)}`;

    for (const file of ["THIRD-PARTY-NOTICES.txt", "sbom.cdx.json"])
      assert.match(readFileSync(join(directory, "node_modules/slipway/dist", file), "utf8"), /jetbrains-mono/);

    writeFileSync(join(directory, "use.ts"), dependent);
    await run`${packageFile("node_modules/.bin/tsc")} --strict --module nodenext --target es2023 use.ts`;
    assert.match((await run`node use.js`).stdout, /too big/);

    const examples = "node_modules/slipway/crd/examples";
    await run`${slipway} validate ${examples}/todo-api.yaml`;
    await assert.rejects(run`${slipway} validate ${examples}/invalid-port.yaml`, { exitCode: 1, stdout: /65535/ });

    const port = await freePort();
    const portal = run`${slipway} serve --port ${port}`;
    await waitFor("the portal", () => fetch(`http://127.0.0.1:${port}/healthz`));
    await expectPage(`http://127.0.0.1:${port}/new`).finally(() => portal.kill());
    await portal;

    const connection = join(directory, "sandbox/connection.json");
    const sandbox = run({ forceKillAfterDelay: 60_000 })`${slipway} sandbox --dir sandbox --port 0`;
    await Promise.race([sandbox, waitFor("the sandbox", async () => existsSync(connection))]);
    await expectPage(`${JSON.parse(readFileSync(connection, "utf8")).portal}/new`).finally(() => sandbox.kill());
    await sandbox;
  } finally {
    removeSandbox(join(directory, "sandbox"));
    rmSync(directory, { recursive: true, force: true });
  }
}

await check(async (directory) => {
  const { stdout } = await execa({ cwd: packageFile() })`npm pack --silent --pack-destination ${directory}`;
  return join(directory, stdout.trim());
});
console.log("The packed tarball works.");
await check(async () => `git+file://${packageFile()}`);
console.log("The Git URL works.");
