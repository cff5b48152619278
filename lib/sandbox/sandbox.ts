import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathOf } from "@/lib/cluster/collection";
import { assess } from "@/lib/health/health";
import { PortalError } from "@/lib/model/errors";
import type { Resource } from "@/lib/model/resource";
import { collections, type Microservice } from "@/lib/workload/kinds";
import { startCluster, type SandboxCluster } from "./cluster";
import { lockDirectory } from "./directory";
import { seedForge, type SandboxForge } from "./forge";
import { startGitea, type Gitea } from "./gitea";
import type { GiteaAccount } from "./gitea-api";
import { ensurePrograms, howToInstall } from "./install";
import { freePort, waitFor } from "./processes";
import type { Program } from "./programs";
import { registryOf } from "./sample-images";
import { setUpSignIn } from "./sign-in";
import { startSlipway } from "./slipway-process";
import { createSyncer, pauseFileIn } from "./syncer";

/** The content of connection.json. */
export interface Connection {
  version: 1;
  portal: string;
  /** Absent when there is no cluster. */
  kubeconfig?: string;
  forge: { api: string; repository: string; token: string; url: string };
  /** The prefix of the sample images' names. */
  registry: string;
  /** Gitea's accounts for people, by name. */
  accounts: Record<string, GiteaAccount>;
}

export interface SandboxOptions {
  directory: string;
  port: number;
  signIn: boolean;
  reset: boolean;
  /** Aborting it stops the sandbox, at any point. */
  signal: AbortSignal;
  log(line: string): void;
  onReady(connection: Connection): void;
}

const essentials: Program[] = ["gitea", "kustomize"];
const controlPlane: Program[] = ["etcd", "kube-apiserver", "kube-controller-manager"];

async function canRunCluster({ log, signal, signIn }: SandboxOptions): Promise<boolean> {
  const absent = await ensurePrograms([...essentials, "helm", ...controlPlane], { log, signal });
  if (absent.includes("helm")) log(`${howToInstall("helm")}\nGoing on without it: the example Helm release does not render.`);
  const missing = absent.filter((program) => program !== "helm");
  const advice = missing.map(howToInstall).join("\n");
  if (missing.some((program) => essentials.includes(program))) throw new PortalError("misconfigured", { message: advice });
  if (advice && signIn)
    throw new PortalError("misconfigured", { message: `--sign-in needs a cluster, whose RBAC decides who may do what.\n${advice}` });
  if (advice) log(`${advice}\nGoing on without a cluster: the form and pull requests work, but nothing is deployed.`);
  return missing.length === 0;
}

async function examplesAreReady(cluster: SandboxCluster): Promise<boolean> {
  const { items } = await cluster.request<{ items: Microservice[] }>("GET", pathOf(collections.Microservice));
  const deployments = await cluster.request<{ items: Resource[] }>("GET", "/apis/apps/v1/deployments");
  const isRolledOut = (deployment: Resource): boolean =>
    assess({ ...deployment, apiVersion: "apps/v1", kind: "Deployment" }).health === "ready";
  return items.length > 0 && items.every(({ status }) => status?.phase === "Ready") && deployments.items.every(isRolledOut);
}

/** Unlike Promise.all, this waits for both before it rejects, so that whatever did start can be stopped. */
async function both<A, B>(first: Promise<A>, second: Promise<B>): Promise<[A, B]> {
  await Promise.allSettled([first, second]);
  return [await first, await second];
}

/** Runs until the signal aborts, and rejects if a part dies. Either way, it leaves nothing running. */
export async function runSandbox(options: SandboxOptions): Promise<void> {
  const { directory, port } = options;
  const lock = lockDirectory(directory, options);
  const crash = new AbortController();
  const signal = AbortSignal.any([options.signal, crash.signal]);
  // Print nothing during shutdown, when the parts report errors about each other.
  const log = (line: string): void => (signal.aborted ? undefined : options.log(line));
  const parts: { stop(): Promise<void> }[] = [];

  function register<Part extends { stop(): Promise<void> }>(part: Part, message: string): Part {
    parts.push(part);
    log(message);
    return part;
  }

  async function startChild(
    command: "serve" | "operator",
    name: string,
    childPort: number,
    variables: Record<string, string>,
  ): Promise<void> {
    const child = register(
      await startSlipway({ command, port: childPort, variables, logFile: join(directory, `${name}.log`) }),
      `The ${name} is up`,
    );
    void child.crashed.then((error) => crash.abort(error));
  }

  async function bringUpForge(): Promise<{ gitea: Gitea; forge: SandboxForge }> {
    const gitea = register(await startGitea(directory), "Gitea is up");
    gitea.crashes.subscribe((error) => crash.abort(error));
    signal.throwIfAborted();
    return { gitea, forge: await seedForge(gitea) };
  }

  async function bringUpCluster(): Promise<SandboxCluster> {
    const cluster = register(
      await startCluster(join(directory, "cluster")),
      "The cluster is up: etcd, kube-apiserver, kube-controller-manager and a simulated node",
    );
    cluster.crashes.subscribe((error) => crash.abort(error));
    return cluster;
  }

  try {
    const withCluster = await canRunCluster(options);
    log(`Starting the sandbox in ${directory}`);
    const [{ gitea, forge }, cluster] = await both(bringUpForge(), withCluster ? bringUpCluster() : Promise.resolve(undefined));
    signal.throwIfAborted();

    const portal = `http://127.0.0.1:${port}`;
    const signIn = cluster && options.signIn ? await setUpSignIn(gitea, forge, cluster, portal) : undefined;
    const cacheDir = join(directory, "portal");
    // With no cluster, an empty kubeconfig keeps the portal away from the user's own.
    const noCluster = { KUBECONFIG: join(cacheDir, "empty.kubeconfig") };
    await mkdir(cacheDir, { recursive: true });
    await writeFile(noCluster.KUBECONFIG, "");
    const variables = {
      SLIPWAY_CACHE_DIR: cacheDir,
      ...forge.portalVariables,
      ...(cluster?.portalVariables ?? noCluster),
      ...signIn?.portalVariables,
    };

    async function deploy(): Promise<void> {
      if (!cluster) return;
      const syncer = register(
        createSyncer({ directory, cluster, gitea, repository: forge.repository, log }),
        "A stand-in syncer follows main",
      );
      syncer.start();
      await startChild("operator", "operator", await freePort(), cluster.operatorVariables);
      await waitFor("the first sync", async () => syncer.revision() ?? existsSync(pauseFileIn(directory)), signal);
      // After the first start, a service may be broken on purpose.
      if (lock.isFirstStart) await waitFor("the example services", () => examplesAreReady(cluster), signal);
    }
    await both(deploy(), startChild("serve", "portal", port, variables));
    signal.throwIfAborted();

    const connection: Connection = {
      version: 1,
      portal,
      kubeconfig: cluster?.kubeconfig,
      forge: { api: gitea.api, repository: forge.repository.repository, token: gitea.token, url: forge.repository.url },
      registry: registryOf(gitea),
      accounts: Object.fromEntries([forge.reviewer, ...(signIn?.owners ?? []), gitea.admin].map((account) => [account.name, account])),
    };
    lock.markInitialized();
    // Programs wait for this file to appear, so it is written atomically.
    await writeFile(join(directory, "connection.tmp"), `${JSON.stringify(connection, null, 2)}\n`, { mode: 0o600 });
    await rename(join(directory, "connection.tmp"), join(directory, "connection.json"));
    options.onReady(connection);
    if (!signal.aborted) await once(signal, "abort");
    signal.throwIfAborted();
  } catch (error) {
    // Ctrl-C also reaches the child processes, so their exits are not errors.
    if (!options.signal.aborted) throw error;
  } finally {
    for (const part of parts.reverse()) await part.stop();
    lock.release();
  }
}
