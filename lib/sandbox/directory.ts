import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { explain, PortalError } from "@/lib/model/errors";

export interface DirectoryLock {
  isFirstStart: boolean;
  /**
   * Records that the first start has finished. If it is interrupted before this call, the next start clears the directory and begins again.
   */
  markInitialized(): void;
  release(): void;
}

const initializedMarker = "sandbox.json";
/** These are the only entries that `--reset` removes. */
const contents = [initializedMarker, "cluster", "gitea", "syncer", "portal"];

function isAlive(pid: number): boolean {
  try {
    return pid > 0 && pid !== process.pid && process.kill(pid, 0);
  } catch {
    return false;
  }
}

function clear(directory: string): void {
  const home = join(directory, "gitea");
  // Gitea's home may be a link to a temporary folder.
  const linked = existsSync(home) && basename(realpathSync(home)).startsWith("slipway-home-") ? [realpathSync(home)] : [];
  for (const path of [...contents.map((name) => join(directory, name)), ...linked]) rmSync(path, { recursive: true, force: true });
}

/** Locks the directory, so that no other sandbox uses it while this process runs. */
export function lockDirectory(directory: string, { reset }: { reset: boolean }): DirectoryLock {
  const lock = join(directory, "sandbox.lock");
  const holder = existsSync(lock) ? Number(readFileSync(lock, "utf8")) : undefined;
  if (holder && isAlive(holder)) {
    const remedy = `Stop it, or choose another --dir. If that process is no sandbox, empty ${lock}.`;
    throw new PortalError("misconfigured", { message: `A sandbox already runs in ${directory}, as process ${holder}.`, remedy });
  }
  try {
    mkdirSync(directory, { recursive: true });
    const foreign = holder === undefined && readdirSync(directory).find((name) => contents.includes(name));
    if (foreign) throw new Error(`it holds "${foreign}", which no sandbox made`);
    writeFileSync(lock, String(process.pid));
  } catch (error) {
    const message = `The sandbox cannot use ${directory}: ${explain(error)}.`;
    throw new PortalError("misconfigured", { message, remedy: "Choose another --dir." });
  }

  const removeConnectionFile = (): void => rmSync(join(directory, "connection.json"), { force: true });
  const isFirstStart = reset || !existsSync(join(directory, initializedMarker));
  removeConnectionFile();
  if (isFirstStart) clear(directory);
  return {
    isFirstStart,
    markInitialized: () => writeFileSync(join(directory, initializedMarker), JSON.stringify({ version: 1 })),
    release() {
      removeConnectionFile();
      if (existsSync(lock)) writeFileSync(lock, "");
    },
  };
}
