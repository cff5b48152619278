// Runs git and kustomize. Each gets a process group of its own, because ending only the program would leave its helpers running.
import { spawn, type ChildProcess } from "node:child_process";
import { onExit } from "signal-exit";

export interface ProgramOptions {
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
  input?: string | Buffer;
  signal?: AbortSignal;
}

export interface ProgramResult {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

const mostOutputBytes = 500 * 1024 * 1024;
/** On SIGTERM, git removes its lock files. What is still running this much later is killed. */
const graceMs = 2_000;
const running = new Set<ChildProcess>();

function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal);
  } catch {
    // The group has ended already.
  }
}

// A terminal's Ctrl-C does not reach other process groups.
onExit(() => running.forEach((child) => signalGroup(child, "SIGTERM")));

/** Leaves the exit code to the caller. It rejects when there is none: with the code `ENOENT` if the program is not installed. */
export function runProgram(program: string, args: string[], { env, timeoutMs, input, signal }: ProgramOptions): Promise<ProgramResult> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const child = spawn(program, args, { env, detached: true });
    running.add(child);

    function stop(why: string): void {
      signalGroup(child, "SIGTERM");
      setTimeout(signalGroup, graceMs, child, "SIGKILL").unref();
      for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
      reject(new Error(`${program} ${why}`));
    }
    const timer = setTimeout(stop, timeoutMs, `took longer than ${timeoutMs / 1000} s`);
    const abort = (): void => stop("was stopped");
    signal?.addEventListener("abort", abort);

    let outputBytes = 0;
    const [stdout, stderr] = [child.stdout, child.stderr].map((pipe) => {
      const chunks: Buffer[] = [];
      pipe?.on("data", (chunk: Buffer) =>
        (outputBytes += chunk.length) > mostOutputBytes ? stop("printed too much") : chunks.push(chunk),
      );
      return chunks;
    });
    // A program may exit without reading its input; the exit code tells why.
    child.stdin?.on("error", () => {}).end(input);
    child.on("error", reject).on("close", (exitCode, endedBy) => {
      running.delete(child);
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      if (exitCode === null) reject(new Error(`${program} was ended by ${endedBy}`));
      else resolve({ exitCode, stdout: Buffer.concat(stdout!), stderr: Buffer.concat(stderr!).toString().trim() });
    });
  });
}

export function isNotInstalled(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === "ENOENT";
}
