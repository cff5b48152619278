import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startGitea as start, type Gitea } from "@/lib/sandbox/gitea";
import type { GiteaAccount } from "@/lib/sandbox/gitea-api";
import { usePrograms } from "./programs";

export type TestGitea = Gitea;

/** Under root, Gitea runs as another user, who must be able to enter the folder. */
export async function makeGiteaFolder(parent = tmpdir()) {
  const directory = await mkdtemp(join(parent, "slipway-gitea-"));
  await chmod(directory, 0o711);
  return directory;
}

/** A real, empty Gitea, for a test that needs it empty or has to kill it. */
export async function startOwnGitea(parent?: string): Promise<TestGitea> {
  usePrograms();
  const directory = await makeGiteaFolder(parent);
  const gitea = await start(directory);
  async function stop() {
    await gitea.kill();
    for (const folder of [gitea.home, directory]) await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  }
  return { ...gitea, stop };
}

let shared: Promise<TestGitea> | undefined;

/**
 * The real Gitea that the integration tests of one worker share, or a new one outside those tests. Tests are kept apart by repository:
 * `createRepository` adds a number to the name, and `addUser` returns the same account to every test that asks for that name.
 * Workers do not share one, because Gitea's SQLite database takes one write at a time, and they would wait for each other.
 */
export function startGitea(): Promise<TestGitea> {
  const parent = process.env.SHARED_GITEA_FOLDER;
  return parent ? (shared ??= startOwnGitea(parent).then(asShared)) : startOwnGitea();
}

function asShared(gitea: Gitea): TestGitea {
  const users = new Map<string, Promise<GiteaAccount>>();
  let repositoryCount = 0;
  return {
    ...gitea,
    addUser: (name) => users.get(name) ?? users.set(name, gitea.addUser(name)).get(name)!,
    createRepository: (name, files) => gitea.createRepository(`${name}-${++repositoryCount}`, files),
    // The server ends with the worker's process, and the global setup removes its folder.
    stop: async () => {},
  };
}
