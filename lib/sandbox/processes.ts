import { randomInt } from "node:crypto";
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import getPort from "get-port";
import { PortalError } from "@/lib/model/errors";

export interface LaunchOptions {
  name: string;
  program: string;
  args: string[];
  logFile: string;
  options?: { env?: Record<string, string | undefined>; extendEnv?: boolean; cwd?: string; uid?: number; gid?: number };
}

export interface Server {
  pid: number | undefined;
  /** Resolves only if the process exits without being stopped. */
  crashed: Promise<PortalError>;
  /** Polls until the check passes. Fails at once, with the end of the log, if the process dies first. */
  waitUntil(check: () => Promise<unknown>): Promise<void>;
  stop(signal?: "SIGTERM" | "SIGKILL"): Promise<void>;
}

const waitTimeoutMs = 180_000;

/** Polls until the check returns a truthy value. A check that throws is tried again. */
export async function waitFor(what: string, check: () => Promise<unknown>, signal?: AbortSignal): Promise<void> {
  const deadline = Date.now() + waitTimeoutMs;
  let cause: unknown;
  while (!(await check().catch((error: unknown) => void (cause = error)))) {
    signal?.throwIfAborted();
    if (Date.now() > deadline) throw new PortalError("unavailable", { message: `Gave up waiting for ${what}.`, cause });
    await sleep(150);
  }
}

export function launch({ name, program, args, logFile, options }: LaunchOptions): Server {
  const log = { file: logFile, append: true };
  const child = execa(program, args, { ...options, stdin: "ignore", stdout: log, stderr: log, buffer: false, reject: false });
  // If this process is killed, the watchdog's pipe closes and it kills the server, which would otherwise keep its port and data locked.
  const watchdog = execa("sh", ["-c", 'read -r _; kill -9 "$0"', String(child.pid)], {
    stdout: "ignore",
    stderr: "ignore",
    reject: false,
    cleanup: false,
  });
  const ended = new AbortController();
  let stopRequested = false;

  const crashed = new Promise<PortalError>((resolve) => {
    void child.then(async ({ exitCode, signal, code }) => {
      watchdog.kill("SIGKILL");
      const lastLines = (await readFile(logFile, "utf8").catch(() => "")).trimEnd().split("\n").slice(-5).join("\n");
      const message = `${name} stopped (${signal ?? code ?? `exit code ${exitCode}`}). Its log, ${logFile}, ends:\n${lastLines}`;
      const error = new PortalError("unavailable", { message });
      ended.abort(error);
      if (!stopRequested) resolve(error);
    });
  });

  async function stop(signal: "SIGTERM" | "SIGKILL" = "SIGTERM"): Promise<void> {
    stopRequested = true;
    // execa follows an ignored SIGTERM with SIGKILL.
    child.kill(signal);
    await child;
  }

  return {
    pid: child.pid,
    crashed,
    stop,
    async waitUntil(check) {
      try {
        await waitFor(`${name} (its log is ${logFile})`, check, ended.signal);
      } catch (error) {
        await stop("SIGKILL");
        throw error;
      }
    },
  };
}

/** Picks a port below the range that outgoing connections use, so that none of them takes it while its server restarts. */
export function freePort(preferred?: number): Promise<number> {
  const candidates = Array.from({ length: 20 }, () => randomInt(12_000, 32_000));
  return getPort({ host: "127.0.0.1", port: preferred ? [preferred, ...candidates] : candidates });
}

export async function respondsOk(url: string): Promise<boolean> {
  const response = await fetch(url, { signal: AbortSignal.timeout(10_000) });
  await response.body?.cancel();
  return response.ok;
}
