import { execFile } from "node:child_process";
import { PortalError } from "@/lib/model/errors";

export interface GitOptions {
  input?: string | Buffer;
  /** Credentials travel here, never as arguments. */
  env?: Record<string, string>;
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface GitResult {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

const mostOutputBytes = 512 * 1024 * 1024;

/** Runs git in a work tree or a bare repository, and leaves the exit code to the caller. */
export function tryGit(directory: string, args: string[], { input, env, timeoutMs = 60_000, signal }: GitOptions = {}): Promise<GitResult> {
  return new Promise((resolve, reject) => {
    const environment = { ...process.env, LC_ALL: "C", GIT_TERMINAL_PROMPT: "0", GIT_LITERAL_PATHSPECS: "1", ...env };
    const options = { env: environment, encoding: "buffer", maxBuffer: mostOutputBytes, timeout: timeoutMs, signal } as const;
    const child = execFile("git", ["-C", directory, ...args], options, (error, stdout, stderr) => {
      if (!error || typeof error.code === "number")
        return resolve({ exitCode: Number(error?.code ?? 0), stdout, stderr: stderr.toString().trim() });
      const message = error.code === "ENOENT" ? "git is not installed." : `git ${args[0]} did not finish.`;
      reject(new PortalError("unavailable", { message, cause: error }));
    });
    // Git may exit without reading its input; the exit code tells why.
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** Git's output without its final newline. Throws unless git succeeds. */
export async function git(directory: string, args: string[], options?: GitOptions): Promise<string> {
  const { exitCode, stdout, stderr } = await tryGit(directory, args, options);
  if (exitCode !== 0) throw new PortalError("unavailable", { message: `git ${args[0]} failed: ${stderr}` });
  return stdout.toString().replace(/\n$/, "");
}

/** The commit that a ref names. */
export async function commitNamed(gitDir: string, ref: string): Promise<string | undefined> {
  if (ref.includes("\0")) return undefined;
  const { exitCode, stdout } = await tryGit(gitDir, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`]);
  return exitCode === 0 ? /^[0-9a-f]+$/.exec(String(stdout).trim())?.[0] : undefined;
}

export async function isAncestor(gitDir: string, commit: string, of: string, options?: GitOptions): Promise<boolean> {
  return commit === of || (await tryGit(gitDir, ["merge-base", "--is-ancestor", "--end-of-options", commit, of], options)).exitCode === 0;
}
