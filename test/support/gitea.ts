import { once } from "node:events";
import { chmod, mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { startGitea as start, type Gitea } from "@/lib/sandbox/gitea";
import { giteaApi, type Files, type GiteaAccount, type GiteaApi } from "@/lib/sandbox/gitea-api";
import { usePrograms } from "./programs";

export type TestGitea = GiteaApi & Pick<Gitea, "url" | "api" | "token" | "admin" | "stop">;

/** A real, empty Gitea for a test that has to kill or restart it, or needs it empty. */
export async function startOwnGitea() {
  usePrograms();
  const directory = await mkdtemp(join(tmpdir(), "slipway-gitea-"));
  await chmod(directory, 0o711);
  const gitea = await start(directory);
  async function stop() {
    await gitea.kill();
    for (const folder of [gitea.home, directory]) await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  }
  return { ...gitea, stop };
}

/**
 * The real Gitea that all the integration tests of a run share, or a new one outside such a run. Tests are kept apart by repository:
 * `createRepository` adds a number to the name, and `addUser` returns the same account to every test that asks for that name.
 */
export async function startGitea(): Promise<TestGitea> {
  const coordinator = process.env.SHARED_GITEA_COORDINATOR;
  if (!coordinator) return startOwnGitea();
  async function call(method: string, ...args: unknown[]) {
    const response = await fetch(`${coordinator}/${method}`, { method: "POST", body: JSON.stringify(args) });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
  const address = await call("address");
  return {
    ...address,
    ...giteaApi(address.url, address.admin),
    addUser: (name) => call("addUser", name),
    createRepository: (name, files) => call("createRepository", name, files),
    stop: async () => {},
  };
}

/** For Vitest's global setup. Starts the shared Gitea when a worker first asks for it, and returns the function that stops it. */
export async function shareGitea() {
  let started: ReturnType<typeof startOwnGitea> | undefined;
  let repositoryCount = 0;
  const users = new Map<string, Promise<GiteaAccount>>();
  const methods = {
    address: ({ url, api, token, admin }: Gitea) => ({ url, api, token, admin }),
    addUser: (gitea: Gitea, name: string) => users.get(name) ?? users.set(name, gitea.addUser(name)).get(name),
    createRepository: (gitea: Gitea, name: string, files: Files) => gitea.createRepository(`${name}-${++repositoryCount}`, files),
  };
  const server = createServer(async (request, response) => {
    try {
      const gitea = await (started ??= startOwnGitea());
      response.end(JSON.stringify(await methods[request.url!.slice(1)](gitea, ...(await json(request)))));
    } catch (error) {
      response.writeHead(500).end(String(error));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  process.env.SHARED_GITEA_COORDINATOR = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return async () => {
    server.close().closeAllConnections();
    await (await started?.catch(() => undefined))?.stop();
  };
}
