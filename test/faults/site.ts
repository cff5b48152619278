import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { toYaml } from "@/lib/manifests/write";
import { startCluster } from "@/lib/sandbox/cluster";
import { freePort, waitFor, type Server } from "@/lib/sandbox/processes";
import { startSlipway } from "@/lib/sandbox/slipway-process";
import { createSyncer } from "@/lib/sandbox/syncer";
import { startForgeProxy } from "@/test/support/forge-proxy";
import { startOwnGitea } from "@/test/support/gitea";
import { builtCli } from "@/test/support/sandbox";

/** The sandbox's parts with two portals and two operators, each of which can be killed and started again. */
export async function startSite() {
  if (!existsSync(builtCli)) throw new Error("The fault run needs dist. Run `npm run build` first.");
  const directory = mkdtempSync(join(tmpdir(), "slipway-faults-"));
  const gitea = await startOwnGitea();
  const cluster = await startCluster(join(directory, "cluster"));
  const environments = [{ name: "dev", path: "apps/*", namespaces: ["todo-dev"] }];
  const repository = await gitea.createRepository("gitops", { "slipway.yaml": toYaml({ environments }) });
  const proxies = await Promise.all([1, 2].map(() => startForgeProxy(gitea.url)));
  const syncer = createSyncer({ directory, cluster, gitea, repository, log() {} });
  syncer.start();

  async function replica(command: "serve" | "operator", number: number, variables: Record<string, string>) {
    const [port, name] = [await freePort(), `${command}-${number}`];
    const launch = { command, port, logFile: join(directory, `${name}.log`), cli: [builtCli] };
    let server: Server;
    let starts = 0;
    async function start() {
      // As with a new pod, the cache does not survive.
      server = await startSlipway({ ...launch, variables: { ...variables, SLIPWAY_CACHE_DIR: join(directory, `${name}-${++starts}`) } });
    }
    await start();
    return { url: `http://127.0.0.1:${port}`, start, kill: () => server.stop("SIGKILL") };
  }

  const forge = { SLIPWAY_FORGE: "gitea", SLIPWAY_FORGE_TOKEN: repository.token };
  const portals = await Promise.all(
    proxies.map(({ url }, index) =>
      replica("serve", index + 1, { ...cluster.portalVariables, ...forge, SLIPWAY_REPOSITORY: `${url}/${repository.repository}` }),
    ),
  );
  const operators = await Promise.all([1, 2].map((number) => replica("operator", number, cluster.operatorVariables)));

  async function leader() {
    let leading: typeof operators = [];
    await waitFor("one operator to lead", async () => {
      const metrics = await Promise.all(operators.map(async ({ url }) => (await fetch(`${url}/metrics`)).text()));
      leading = operators.filter((_, index) => /_leader 1$/m.test(metrics[index]));
      return leading.length === 1;
    });
    return leading[0];
  }

  async function stop({ keepLogs }: { keepLogs: boolean }) {
    await Promise.all([...portals, ...operators].map(({ kill }) => kill()));
    await syncer.stop();
    for (const proxy of proxies) proxy.close();
    await Promise.all([cluster.stop(), gitea.stop()]);
    if (!keepLogs) rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  }

  return { directory, gitea, cluster, repository, syncer, proxies, portals, leader, stop };
}
