// The built command, as a user runs it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { respondsOk } from "@/lib/sandbox/processes";
import { findProgram } from "@/lib/sandbox/programs";
import { customResourceFiles, platformConfigFor, seedFiles } from "@/lib/sandbox/seed";
import { launchBrowser } from "../support/browser";
import { builtCli, removeSandbox, startSandbox, type TestSandbox } from "../support/sandbox";
import { scratch } from "../support/scratch";

async function started(options: Parameters<typeof startSandbox>[0]) {
  const sandbox = await startSandbox(options);
  onTestFinished(sandbox.stop);
  return sandbox;
}

async function listening({ portal, forge, cluster }: TestSandbox) {
  const outcomes = await Promise.allSettled([
    respondsOk(`${portal}/healthz`),
    respondsOk(`${forge.api}/version`),
    cluster.request("GET", "/readyz"),
  ]);
  return outcomes.map(({ status }) => status === "fulfilled");
}

const summary = (items: Record<string, string>[]) => items.map(({ namespace, name, health }) => `${namespace}/${name} ${health}`).sort();

test(
  "it starts with ready examples, leaves nothing running, and comes back with its data and with sign-in",
  { timeout: 400_000 },
  async () => {
    // Under root, Gitea's user cannot enter this.
    const directory = scratch();
    onTestFinished(() => removeSandbox(directory));
    const first = await started({ directory, env: { SLIPWAY_CONFIG: "meant-for-another-portal.yaml" } });
    expect(first.output()).toContain(`sign in as reviewer, password ${first.accounts.reviewer.password}`);
    const services = async () => summary((await (await fetch(`${first.portal}/api/resources?kind=Microservice`)).json()).items);
    await expect
      .poll(services)
      .toEqual(["todo-dev/todo-api ready", "todo-dev/web ready", "todo-prod/todo-api ready", "todo-prod/web ready"]);
    // Release 1 seeded neither the Deployment, the Helm release nor the policy.
    const { kinds, environments, crds } = parse(platformConfigFor(["todo"]));
    const earlier = {
      crds,
      kinds: kinds.filter(({ crd }) => crd),
      environments: environments.map((each) => ({ ...each, path: each.path[0] })),
    };
    const later = Object.keys(seedFiles("")).filter((path) => !(path in customResourceFiles("")));
    const removed = Object.fromEntries(later.map((path) => [path, null]));
    const commit = await first.gitea.commit(first.forge.repository, { ...removed, "slipway.yaml": stringify(earlier) });

    process.kill(first.pid, "SIGINT");
    await expect.poll(() => existsSync(join(directory, "connection.json"))).toBe(false);
    expect(await listening(first)).toEqual([false, false, false]);
    await first.stop();

    const second = await started({ directory, signIn: true });
    expect(await second.gitea.request("GET", `/repos/${second.forge.repository}/git/commits/${commit}`)).toMatchObject({ sha: commit });
    const browser = await launchBrowser();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    page.setDefaultTimeout(60_000);
    const { name, password } = second.accounts["billing-owner"];
    await page.goto(second.portal);
    await page.locator("#user_name").fill(name);
    await page.locator("#password").fill(password);
    await page.keyboard.press("Enter");
    await page.locator("#authorize-app").click();
    await page.waitForURL(`${second.portal}/`);
    const visible = async () => summary(await page.evaluate(async () => (await (await fetch("/api/resources")).json()).items));
    await expect.poll(visible).toEqual(["billing-dev/invoices ready", "billing-prod/invoices ready"]);
    expect(await (await fetch(`${second.forge.url}/raw/branch/main/slipway.yaml`)).text()).not.toContain("HelmValues");

    process.kill(second.pid, "SIGKILL");
    await expect.poll(() => listening(second)).toEqual([false, false, false]);
  },
);

test("where the control plane cannot be had, it says how to get it and opens pull requests without a cluster", async () => {
  const bin = scratch({ micromamba: "#!/bin/sh\necho 'nothing provides it' >&2\nexit 1\n" });
  for (const path of [bin, join(bin, "micromamba")]) chmodSync(path, 0o755);
  // Gitea's hooks are shell scripts.
  for (const name of ["git", "gitea", "kustomize", "sh", "bash", "test", "cat", "basename", "dirname"])
    symlinkSync(findProgram(name)!, join(bin, name));
  const sandbox = await started({ env: { PATH: bin, XDG_CACHE_HOME: scratch() } });
  expect(sandbox.output()).toMatch(/etcd is missing\. Install it from https:.*without a cluster/s);
  expect(sandbox.kubeconfig).toBeUndefined();

  const change = {
    action: "update",
    environment: "dev",
    target: { kind: "Microservice", namespace: "todo-dev", name: "web" },
    patch: { spec: { port: 81 } },
  };
  const response = await fetch(`${sandbox.portal}/api/changes`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(change),
  });
  expect(await response.json()).toMatchObject({ stage: "in-review", pullRequest: { number: 1 } });
});

test("stopped while it starts, with nobody left to read its output, it still cleans up and exits 0", async () => {
  const directory = scratch();
  onTestFinished(() => removeSandbox(directory));
  const child = spawn(process.execPath, [builtCli, "sandbox", "--dir", directory, "--port", "0"], { stdio: ["ignore", "pipe", "inherit"] });
  await once(child.stdout, "data");
  child.stdout.destroy();
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([0, null]);
  expect(readFileSync(join(directory, "sandbox.lock"), "utf8")).toBe("");
});

test("a port that is taken is refused before anything starts", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  const result = await execa(process.execPath, [builtCli, "sandbox", "--dir", scratch(), "--port", `${port}`], { reject: false });
  expect(result).toMatchObject({ exitCode: 2, stdout: "", stderr: expect.stringContaining(`Port ${port} is not free`) });
});
