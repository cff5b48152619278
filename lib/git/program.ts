// Runs git and kustomize. Each gets a process group of its own, because ending only the program would leave its helpers running.
import { spawn, type ChildProcess } from "node:child_process";
import { getPriority, setPriority } from "node:os";
import { onExit } from "signal-exit";

export interface ProgramOptions {
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
  input?: string | Buffer;
  signal?: AbortSignal;
  mostOutputBytes?: number;
  /** Only Linux enforces it. */
  mostMemoryBytes?: number;
  /** It gets the processor after the programs that someone is waiting for. */
  isBackground?: boolean;
}

export interface ProgramResult {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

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

/** Node cannot limit a child's memory, so a shell does, and then becomes the program. */
function withMemoryLimit(program: string, args: string[], bytes: number): [string, string[]] {
  return ["/bin/sh", ["-c", `ulimit -d ${Math.floor(bytes / 1024)} 2>/dev/null; exec "$@"`, "sh", program, ...args]];
}

function lowerPriority({ pid }: ChildProcess): void {
  try {
    if (pid) setPriority(pid, Math.min(getPriority() + 5, 19));
  } catch {
    // It has ended already.
  }
}

/** Leaves the exit code to the caller. It rejects when there is none: with the code `ENOENT` if the program is not installed. */
export function runProgram(program: string, args: string[], options: ProgramOptions): Promise<ProgramResult> {
  const { env, timeoutMs, input, signal, mostOutputBytes = 500 * 2 ** 20, mostMemoryBytes, isBackground } = options;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const [command, words] = mostMemoryBytes ? withMemoryLimit(program, args, mostMemoryBytes) : [program, args];
    const child = spawn(command, words, { env, detached: true });
    running.add(child);
    if (isBackground) lowerPriority(child);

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
      else if (mostMemoryBytes && exitCode === 127) reject(Object.assign(new Error(`${program} was not found`), { code: "ENOENT" }));
      else resolve({ exitCode, stdout: Buffer.concat(stdout!), stderr: Buffer.concat(stderr!).toString().trim() });
    });
  });
}

export function isNotInstalled(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === "ENOENT";
}
