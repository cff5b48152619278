import { createHash } from "node:crypto";
import { mkdir, rm } from "node:fs/promises";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { explain, PortalError } from "@/lib/model/errors";
import { createPoller } from "@/lib/model/poller";
import { createEmitter, type Log, type Runnable, type Unsubscribe } from "@/lib/model/runtime";
import { buildCommit, readCommit, type CommitInfo, type NewCommit, type Person } from "./commit";
import { commitNamed, git, isAncestor, tryGit, type GitResult } from "./git";
import { adviceFor, blamesCache, remoteEnvironment, type Credentials } from "./remote";

export const branchPrefix = "slipway/";
const markPrefix = "refs/slipway/";

const pollMs = { usual: 2_000, slow: 30_000 };
/** This is more than a pull request of the portal's gains in review. */
const mostCommitsSearched = 100;
const firstFetchTimeoutMs = 15 * 60_000;

export interface MirrorOptions {
  cacheDir: string;
  url: string;
  /** The repository's default branch, where absent. */
  branch?: string;
  credentials(): Promise<Credentials>;
  signingKeyFile?: string;
  committer?: Partial<Person>;
  log: Log;
}

/** The remote's refs, as one fetch saw them. */
export interface Snapshot {
  /** The name of main. */
  branch: string;
  head: string;
  /** The portal's branches and their tips. */
  branches: Map<string, string>;
}

/** Without `from` the branch must not exist, and without `to` it is deleted. */
export interface BranchUpdate {
  branch: string;
  from?: string;
  to?: string;
}

/** A bare copy of main and of the portal's own branches. */
export interface Mirror extends Runnable {
  gitDir: string;
  head(): string | undefined;
  snapshot(): Snapshot | undefined;
  /** Why the last fetch failed. */
  trouble(): string | undefined;
  /** Fires when main moves. */
  subscribe(listener: (head: string) => void): Unsubscribe;
  /** Fires after each fetch that succeeds. */
  subscribeToFetches(listener: () => void): Unsubscribe;
  /** Fetches now. */
  refresh(options?: { tags?: boolean }): Promise<Snapshot>;
  /** While webhooks say when to fetch, polling is only a safety net. */
  pollSlowly(isSlow: boolean): void;
  /** Fetches the commits of those pull requests, in one call. One that the remote lacks is left out. */
  fetchPulls(numbers: number[]): Promise<void>;
  /** Lets Git forget the commits of a pull request that is closed. */
  forgetPull(number: number): Promise<void>;
  /** A pull request's last commit, which outlives its branch. */
  readPullHead(number: number): Promise<CommitInfo | undefined>;
  /** The commit of a tag, another branch or a hash that a syncer is pinned to. Undefined when the remote has none by that name. */
  fetchRevision(revision: string): Promise<string | undefined>;
  commit(draft: NewCommit): Promise<string>;
  readCommit(commit: string): Promise<CommitInfo | undefined>;
  /** All of the updates or none. False when a branch was not where its `from` says. */
  push(updates: BranchUpdate[]): Promise<boolean>;
  /** Refs on the remote that are no branches, and so start no pipeline. */
  marks: {
    list(): Promise<string[]>;
    /** True for the one replica that adds it. */
    add(name: string): Promise<boolean>;
    remove(names: string[]): Promise<void>;
  };
  isAncestor(commit: string, of: string): Promise<boolean>;
  /** The tree that merging the two commits would give. Undefined when they conflict. */
  mergedTree(commit: string, other: string): Promise<string | undefined>;
  /** The nearest commit, from `tip` back along first parents, whose message contains that text. */
  findCommit(tip: string, text: string): Promise<(CommitInfo & { commit: string }) | undefined>;
}

export function createMirror({ cacheDir, url, credentials, signingKeyFile, log, ...given }: MirrorOptions): Mirror {
  const gitDir = resolve(
    cacheDir,
    "mirrors",
    `${createHash("sha256")
      .update(`${url} ${given.branch ?? ""}`)
      .digest("hex")
      .slice(0, 16)}.git`,
  );
  // Without GIT_DIR, Git would treat a damaged mirror as a folder of the checkout that the cache is in, if there is one.
  const pinned = { GIT_DIR: gitDir };
  const committer = { name: given.committer?.name ?? "Slipway", email: given.committer?.email ?? "slipway@localhost" };
  const moved = createEmitter<string>();
  const fetched = createEmitter();
  const stopping = new AbortController();
  let branch = given.branch;
  let opened = false;
  let tagsWanted = false;
  let isSlow = false;
  let snapshot: Snapshot | undefined;
  let trouble: string | undefined;

  const local = (args: string[]): Promise<GitResult> => tryGit(gitDir, args, { env: pinned });

  async function remote(args: string[], timeoutMs?: number): Promise<GitResult> {
    // A push has no stall timeout. A forge is silent while it runs its hooks, and hanging up then leaves pull requests out of date.
    const stall: Record<string, string> = args[0] === "push" ? {} : { GIT_HTTP_LOW_SPEED_LIMIT: "1", GIT_HTTP_LOW_SPEED_TIME: "30" };
    return tryGit(gitDir, args, {
      env: { ...pinned, ...stall, ...remoteEnvironment(await credentials()) },
      timeoutMs,
      signal: stopping.signal,
    });
  }

  async function defaultBranch(): Promise<string> {
    const { exitCode, stdout, stderr } = await remote(["ls-remote", "--symref", "--", url, "HEAD"]);
    if (exitCode !== 0) throw adviceFor(stderr);
    const name = /^ref: refs\/heads\/(\S+)/.exec(stdout.toString())?.[1];
    if (!name)
      throw new PortalError("misconfigured", {
        message: "The repository is empty.",
        remedy: "Push a first commit that holds slipway.yaml.",
      });
    return name;
  }

  /** Keeps what an earlier run left if main's files are all there, and starts from scratch otherwise. */
  async function open({ fromScratch }: { fromScratch: boolean }): Promise<void> {
    opened = false;
    if (fromScratch || (await local(["rev-list", "--objects", "--quiet", "-1", "HEAD"])).exitCode !== 0) {
      await rm(gitDir, { recursive: true, force: true, maxRetries: 3 });
      await mkdir(gitDir, { recursive: true, mode: 0o700 });
      await git(gitDir, ["init", "--bare", "--quiet", "--template="], { env: pinned });
    }
    branch ??= await defaultBranch();
    await git(gitDir, ["symbolic-ref", "HEAD", `refs/heads/${branch}`], { env: pinned });
    opened = true;
  }

  async function fetchRefs(): Promise<Snapshot> {
    if (!opened) await open({ fromScratch: false });
    const refs = [`refs/heads/${branch}`, `refs/heads/${branchPrefix}*`, ...(tagsWanted ? ["refs/tags/*"] : [])];
    tagsWanted = false;
    const args = ["fetch", "--prune", "--no-tags", "--no-write-fetch-head", "--", url, ...refs.map((ref) => `+${ref}:${ref}`)];
    let result = await remote(args, snapshot ? undefined : firstFetchTimeoutMs);
    if (result.exitCode !== 0 && result.stderr.includes("cannot lock ref")) {
      // Another portal that shares the cache holds a lock only for a moment. A lock that is still there was left by a crash.
      await sleep(1_000);
      result = await remote(args);
    }
    if (result.exitCode !== 0 && blamesCache(result.stderr)) {
      log.warn({ cause: result.stderr }, "the mirror is damaged, so it is fetched again");
      await open({ fromScratch: true });
      result = await remote(args, firstFetchTimeoutMs);
    }
    if (result.exitCode !== 0) throw adviceFor(result.stderr);
    const listing = await git(gitDir, ["for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads"], { env: pinned });
    const branches = new Map(listing.split("\n").map((line) => line.split(" ") as [string, string]));
    const head = branches.get(branch!)!;
    branches.delete(branch!);
    return { branch: branch!, head, branches };
  }

  async function follow(): Promise<Snapshot> {
    const earlier = snapshot?.head;
    snapshot = await fetchRefs();
    trouble = undefined;
    if (snapshot.head !== earlier) moved.emit(snapshot.head);
    fetched.emit();
    return snapshot;
  }

  const following = createPoller(
    follow,
    () => (isSlow && !trouble ? pollMs.slow : pollMs.usual),
    (error) => {
      if (trouble !== explain(error) && !stopping.signal.aborted) log.warn({ err: error }, "the repository cannot be fetched");
      trouble = explain(error);
    },
  );

  async function push(updates: BranchUpdate[], prefix = "refs/heads/"): Promise<boolean> {
    const leases = updates.map(({ branch, from = "" }) => `--force-with-lease=${prefix}${branch}:${from}`);
    const refspecs = updates.map(({ branch, to = "" }) => `${to}:${prefix}${branch}`);
    const args = ["push", "--porcelain", "--atomic", "--no-verify", "--no-follow-tags", ...leases, "--", url, ...refspecs];
    const { exitCode, stdout, stderr } = await remote(args, 45_000 + 15_000 * updates.length);
    // Two replicas can build the very same commit. To the second, Git says "up to date" and skips the lease.
    if (exitCode === 0) return !/^=\t/m.test(stdout.toString());
    const output = `${stdout.toString()}\n${stderr}`;
    if (
      /stale info|reference already exists|but expected|unable to resolve reference|\.lock': File exists|incorrect old value/.test(output)
    )
      return false;
    throw adviceFor(output);
  }

  async function remoteOutput(args: string[]): Promise<string> {
    const { exitCode, stdout, stderr } = await remote(args);
    if (exitCode !== 0) throw adviceFor(stderr);
    return String(stdout);
  }

  const marks: Mirror["marks"] = {
    async list() {
      const listing = await remoteOutput(["ls-remote", "--", url, `${markPrefix}*`]);
      return listing.split("\n").flatMap((line) => line.split(`\t${markPrefix}`)[1] ?? []);
    },
    // The remote has main's commit already, so the push carries no objects.
    add: async (name) => push([{ branch: name, to: (snapshot ?? (await following.run())).head }], markPrefix),
    remove: async (names) => void (await remoteOutput(["push", "--no-verify", "--", url, ...names.map((name) => `:${markPrefix}${name}`)])),
  };

  return {
    gitDir,
    head: () => snapshot?.head,
    snapshot: () => snapshot,
    trouble: () => trouble,
    subscribe: moved.subscribe,
    subscribeToFetches: fetched.subscribe,
    start: following.start,
    stop() {
      stopping.abort();
      return following.stop();
    },
    refresh({ tags = false } = {}) {
      tagsWanted ||= tags;
      return following.run();
    },
    pollSlowly(wanted) {
      const wasSlow = isSlow;
      isSlow = wanted;
      // The poller reports its own failures.
      if (wasSlow && !wanted) following.run().catch(() => {});
    },
    async fetchPulls(numbers) {
      // Unlike a name, a pattern that matches nothing does not fail the whole fetch.
      const refspecs = numbers.map((number) => `+refs/pull/${number}/hea*:refs/pull/${number}/hea*`);
      await remoteOutput(["fetch", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--", url, ...refspecs]);
    },
    forgetPull: async (number) => void (await local(["update-ref", "-d", `refs/pull/${number}/head`])),
    async readPullHead(number) {
      const ref = `refs/pull/${number}/head`;
      const { exitCode, stderr } = await remote(["fetch", "--no-tags", "--no-write-fetch-head", "--", url, `+${ref}:${ref}`]);
      if (exitCode !== 0 && !stderr.includes("couldn't find remote ref")) throw adviceFor(stderr);
      return readCommit(gitDir, ref);
    },
    async fetchRevision(revision) {
      const known = /^[0-9a-f]{7,64}$/.test(revision) && (await commitNamed(gitDir, revision));
      const ref = `refs/pins/${createHash("sha256").update(revision).digest("hex")}`;
      // When the remote does not answer, what was fetched earlier still stands.
      if (!known) await remote(["fetch", "--no-tags", "--no-write-fetch-head", "--", url, `+${revision}:${ref}`]);
      return known || commitNamed(gitDir, ref);
    },
    commit: (draft) => buildCommit(gitDir, draft, committer, signingKeyFile),
    readCommit: (commit) => readCommit(gitDir, commit),
    push: (updates) => push(updates),
    marks,
    isAncestor: (commit, of) => isAncestor(gitDir, commit, of, { env: pinned }),
    async findCommit(tip, text) {
      const { stdout } = await local([
        "log",
        "-z",
        "--first-parent",
        `-n${mostCommitsSearched}`,
        "--format=%H %B",
        "--end-of-options",
        tip,
        "--",
      ]);
      const found = String(stdout)
        .split("\0")
        .find((entry) => entry.includes(text));
      const commit = found?.split(" ")[0];
      const info = commit ? await readCommit(gitDir, commit) : undefined;
      return info && { ...info, commit: commit! };
    },
    async mergedTree(commit, other) {
      const { exitCode, stdout, stderr } = await local([
        "merge-tree",
        "--write-tree",
        "--name-only",
        "--allow-unrelated-histories",
        commit,
        other,
      ]);
      if (exitCode <= 1) return exitCode === 0 ? String(stdout).trim() : undefined;
      throw new PortalError("unavailable", {
        message: "Git cannot try a merge.",
        remedy: "Use git 2.38 or later.",
        cause: new Error(stderr),
      });
    },
  };
}
