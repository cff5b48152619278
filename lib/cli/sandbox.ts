import { join, resolve } from "node:path";
import { InvalidArgumentError, type Command } from "commander";
import { PortalError } from "@/lib/model/errors";
import { gitProxyEnvironment } from "@/lib/network/proxy";
import { freePort } from "@/lib/sandbox/processes";
import { cacheRoot } from "@/lib/sandbox/programs";
import { runSandbox, type Connection } from "@/lib/sandbox/sandbox";

const defaultPort = 3000;

function parsePort(text: string): number {
  if (!/^\d+$/.test(text.trim()) || Number(text) > 65535)
    throw new InvalidArgumentError("It must be a number from 1 to 65535, or 0 for any free port.");
  return Number(text);
}

function welcome({ portal, kubeconfig, forge, registry, accounts }: Connection, directory: string): string {
  const { reviewer, ...others } = accounts;
  const owners = Object.values(others).filter(({ name }) => name.endsWith("-owner"));
  const rows = [
    ["Portal", portal],
    ...owners.map(({ name, password }) => ["", `sign in as ${name}, password ${password}`]),
    ["Gitea", `${forge.url}/pulls`],
    ["", `to merge, sign in as ${reviewer!.name}, password ${reviewer!.password}`],
    ["Cluster", kubeconfig ? `export KUBECONFIG=${kubeconfig}` : "none"],
    ["Images", `${registry}/todo-api:0.3.0, or any other`],
    ["Logs", directory],
  ];
  const standIns = `Two parts are stand-ins: a syncer that applies main, and a simulated node that runs no containers.
On that node, a tag containing "broken" fails to pull, and one containing "crash" crash-loops.\n`;
  const table = rows.map(([label, text]) => `  ${label!.padEnd(9)}${text}`).join("\n");
  return `\nThe sandbox is ready.\n\n${table}\n\n${kubeconfig ? standIns : ""}Press Ctrl-C to stop everything.`;
}

export function define(command: Command): void {
  command
    .option("--dir <directory>", "where it keeps its data, logs and connection.json", join(cacheRoot(), "sandbox"))
    .option("--port <number>", `the portal's port (default: ${defaultPort}, or a free one)`, parsePort)
    .option("--sign-in", "sign in through Gitea, with two teams that have rights in their own namespaces")
    .option("--reset", "forget the repository, pull requests and cluster of earlier runs")
    .action(
      async ({ dir, port: wanted, signIn = false, reset = false }: { dir: string; port?: number; signIn?: boolean; reset?: boolean }) => {
        const port = await freePort(wanted ?? defaultPort);
        if (wanted && port !== wanted)
          throw new PortalError("misconfigured", { message: `Port ${wanted} is not free.`, remedy: "Choose another --port." });
        const directory = resolve(dir);
        // Its parts reach each other on loopback, which git would otherwise send to a company's proxy.
        Object.assign(process.env, gitProxyEnvironment(process.env));
        const stopping = new AbortController();
        stopping.signal.addEventListener("abort", () => console.log("\nStopping the sandbox"));
        for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => stopping.abort());
        // Ctrl-C also ends a program that reads our output, such as tee. The resulting write errors must not interrupt the clean-up.
        process.stdout.on("error", () => undefined);
        const onReady = (connection: Connection): void => console.log(welcome(connection, directory));
        await runSandbox({ directory, port, signIn, reset, signal: stopping.signal, log: console.log, onReady });
      },
    );
}
