import { cannotWrite, PortalError } from "@/lib/model/errors";
import { isNotInstalled, runProgram, type ProgramResult } from "./program";

export interface GitOptions {
  input?: string | Buffer;
  /** Credentials travel here, never as arguments. */
  env?: Record<string, string>;
  timeoutMs?: number;
  signal?: AbortSignal;
}

export type GitResult = ProgramResult;

/** What the forge says of its own disk starts with `remote:`. */
const diskFailure = /^(?!remote:).*(No space left on device|Out of diskspace|Disk quota exceeded|Read-only file system)/m;

/** Runs git in a work tree or a bare repository, and leaves the exit code to the caller. */
export async function tryGit(directory: string, args: string[], { env, timeoutMs = 60_000, ...rest }: GitOptions = {}): Promise<GitResult> {
  const environment = { ...process.env, LC_ALL: "C", GIT_TERMINAL_PROMPT: "0", GIT_LITERAL_PATHSPECS: "1", ...env };
  const result = await runProgram("git", ["-C", directory, ...args], { ...rest, env: environment, timeoutMs }).catch((cause: unknown) => {
    throw new PortalError("unavailable", {
      message: isNotInstalled(cause) ? "git is not installed." : `git ${args[0]} did not finish.`,
      cause,
    });
  });
  const [, why] = (result.exitCode !== 0 && diskFailure.exec(result.stderr)) || [];
  if (why) throw cannotWrite(directory, new Error(why));
  return result;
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

/** For a ref that someone has typed. */
export async function requiredCommit(directory: string, ref: string): Promise<string> {
  const commit = await commitNamed(directory, ref);
  if (commit) return commit;
  throw new PortalError("misconfigured", {
    message: `"${ref}" is not a commit of ${directory}.`,
    remedy: "Fetch it first, or name another.",
  });
}

export async function isAncestor(gitDir: string, commit: string, of: string, options?: GitOptions): Promise<boolean> {
  return commit === of || (await tryGit(gitDir, ["merge-base", "--is-ancestor", "--end-of-options", commit, of], options)).exitCode === 0;
}
