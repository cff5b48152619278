// Builds release 1 from this repository's history, works in its sandbox, and then opens the same folder with today's build.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { waitFor } from "@/lib/sandbox/processes";
import { readPackageFile } from "@/lib/sandbox/seed";
import { projectRoot } from "../support/cli";
import { usePrograms } from "../support/programs";
import { removeSandbox, startSandbox, type TestSandbox } from "../support/sandbox";

const release1 = "4ec2830";
const crdPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/microservices.platform.example.io";

async function buildRelease(folder: string) {
  const run = execa({ cwd: folder, env: { NEXT_TELEMETRY_DISABLED: "1" } });
  await run({ cwd: projectRoot })`git archive ${release1}`.pipe`tar -x -C ${folder}`;
  await run`npm ci --ignore-scripts --include=dev --prefer-offline --no-audit --no-fund`;
  await run`npm run build -- cli portal`;
  return join(folder, "dist/cli/main.js");
}

const get = async ({ portal }: TestSandbox, path: string) => (await fetch(portal + path)).json();
const reaches = (sandbox: TestSandbox, id: number, stage: string) =>
  waitFor(`change ${id} to be ${stage}`, async () => (await get(sandbox, `/api/changes/${id}`)).stage === stage);

async function propose({ portal }: TestSandbox, environment: string, spec: object): Promise<number> {
  const target = { kind: "Microservice", namespace: `todo-${environment}`, name: "todo-api" };
  const body = JSON.stringify({ action: "update", environment, target, patch: { spec } });
  const response = await fetch(`${portal}/api/changes`, { method: "POST", body });
  assert.equal(response.status, 201, await response.clone().text());
  return (await response.json()).id;
}

async function resourcesIn(sandbox: TestSandbox): Promise<string[]> {
  const { items }: { items: Record<string, string>[] } = await get(sandbox, "/api/resources");
  return items.map(({ environment, kind, namespace, name, health }) => [environment, kind, namespace, name, health].join(" "));
}

async function within<Result>(options: Parameters<typeof startSandbox>[0], work: (sandbox: TestSandbox) => Promise<Result>) {
  const sandbox = await startSandbox(options);
  return work(sandbox).finally(sandbox.stop);
}

usePrograms();
const root = mkdtempSync(join(tmpdir(), "slipway-upgrade-"));
const [source, directory] = [join(root, "release"), join(root, "sandbox")];
for (const folder of [source, directory]) mkdirSync(folder);
try {
  // An argument names a command line of release 1 that is already built.
  const cli = process.argv[2] ?? (await buildRelease(source));
  const before = await within({ directory, cli }, async (sandbox) => {
    const shipped = await propose(sandbox, "dev", { port: 8081 });
    await sandbox.merge(shipped);
    await reaches(sandbox, shipped, "ready");
    return {
      shipped,
      open: await propose(sandbox, "prod", { port: 8082 }),
      resources: await resourcesIn(sandbox),
      accounts: sandbox.accounts,
    };
  });
  assert.ok(before.resources.length >= 2);

  await within({ directory }, async (sandbox) => {
    assert.deepEqual(sandbox.accounts, before.accounts);
    await waitFor("every earlier resource, as healthy as it was", async () => {
      const now = await resourcesIn(sandbox);
      return before.resources.every((resource) => now.includes(resource));
    });
    await reaches(sandbox, before.shipped, "ready");
    await reaches(sandbox, before.open, "in-review");
    // The repository keeps its own copy of the CRD. Once that is updated, a field that release 1 lacks has to work.
    await sandbox.gitea.commit(sandbox.forge.repository, { "crds/microservice.yaml": readPackageFile("crd/microservice.yaml") });
    await waitFor("the form to have the new fields", async () =>
      (await (await fetch(`${sandbox.portal}/catalog/Microservice`)).text()).includes("healthPath"),
    );
    await waitFor("the cluster to have them", async () =>
      JSON.stringify(await sandbox.cluster.request("GET", crdPath)).includes("healthPath"),
    );
    for (const id of [before.open, await propose(sandbox, "dev", { healthPath: "/healthz" })]) {
      await sandbox.merge(id);
      await reaches(sandbox, id, "ready");
    }
  });
  console.log("A sandbox of release 1 opens whole.");
} finally {
  removeSandbox(directory);
  rmSync(root, { recursive: true, force: true });
}
