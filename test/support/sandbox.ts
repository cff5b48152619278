import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse } from "yaml";
import { connectAsAdmin } from "@/lib/sandbox/admin-api";
import { giteaApi } from "@/lib/sandbox/gitea-api";
import { launch } from "@/lib/sandbox/processes";
import type { Connection } from "@/lib/sandbox/sandbox";
import { pauseFileIn } from "@/lib/sandbox/syncer";
import { builtCli } from "./cli";

export type TestSandbox = Awaited<ReturnType<typeof startSandbox>>;

export { builtCli };

function adminApiOf(kubeconfig: string) {
  const { clusters, users } = parse(readFileSync(kubeconfig, "utf8"));
  return connectAsAdmin(clusters[0].cluster.server, atob(clusters[0].cluster["certificate-authority-data"]), users[0].user.token);
}

export function removeSandbox(directory: string) {
  const home = join(directory, "gitea");
  for (const path of [existsSync(home) ? realpathSync(home) : home, directory])
    rmSync(path, { recursive: true, force: true, maxRetries: 5 });
}

/**
 * The built `slipway sandbox`, once it is ready: connection.json's content, and an administrator's handles on Gitea and the cluster.
 * With `signIn`, `accounts` has `todo-owner` and `billing-owner` beside `reviewer`. A given `directory` is kept when it stops.
 * `cli` names another build, such as an earlier release's.
 */
export async function startSandbox(options: { signIn?: boolean; directory?: string; env?: Record<string, string>; cli?: string } = {}) {
  if (!existsSync(builtCli)) throw new Error("The sandbox runs from dist. Run `npm run build` first.");
  const directory = options.directory ?? mkdtempSync(join(tmpdir(), "slipway-sandbox-"));
  const [logFile, connectionFile] = [join(directory, "sandbox.log"), join(directory, "connection.json")];
  const args = [options.cli ?? builtCli, "sandbox", "--dir", directory, "--port", "0", ...(options.signIn ? ["--sign-in"] : [])];
  rmSync(connectionFile, { force: true });
  const server = launch({ name: "slipway sandbox", program: process.execPath, args, logFile, options: { env: options.env } });
  await server.waitUntil(async () => existsSync(connectionFile));

  const connection: Connection = JSON.parse(readFileSync(connectionFile, "utf8"));
  const { repository, api } = connection.forge;
  const gitea = giteaApi(new URL(api).origin, connection.accounts["sandbox-admin"]);
  const cluster = connection.kubeconfig ? adminApiOf(connection.kubeconfig) : undefined!;
  return {
    ...connection,
    directory,
    pid: server.pid!,
    gitea,
    cluster,
    output: () => readFileSync(logFile, "utf8"),
    merge: (number: number, style?: "merge" | "squash" | "rebase", facts?: { deleteBranch?: boolean }) =>
      gitea.merge(repository, number, style, facts),
    pauseSyncer: () => writeFileSync(pauseFileIn(directory), ""),
    resumeSyncer: () => rmSync(pauseFileIn(directory), { force: true }),
    async stop() {
      cluster?.close();
      await server.stop();
      if (!options.directory) removeSandbox(directory);
    },
  };
}
