// What a pull request's commits have to do with main's.
import { groupedBy } from "@/lib/model/grouped-by";
import { isAncestor, tryGit } from "./git";

/** GitHub does not rebase a pull request with more commits than this. */
const mostRebased = 100;

/** Undefined where the two have no commit in common. */
export async function mergeBase(gitDir: string, commit: string, other: string): Promise<string | undefined> {
  const { exitCode, stdout } = await tryGit(gitDir, ["merge-base", "--end-of-options", commit, other]);
  return exitCode === 0 ? String(stdout).trim() : undefined;
}

interface Logged {
  commit: string;
  parents: string[];
  /** What a rebase keeps of a commit. */
  authorship: string;
}

async function log(gitDir: string, ...revisions: string[]): Promise<Logged[]> {
  const args = ["log", "--first-parent", "--no-show-signature", `-n${mostRebased}`, "--format=%H%x00%P%x00%at %ae %s"];
  const { stdout } = await tryGit(gitDir, [...args, "--end-of-options", ...revisions, "--"]);
  return String(stdout)
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split("\0"))
    .map(([commit, parents, authorship]) => ({ commit: commit!, parents: parents!.split(" ").filter(Boolean), authorship: authorship! }));
}

/**
 * The commits that a merge put on main's first parents, and the one before them. A merge or a squash makes one commit. A rebase makes
 * one for each of the branch's, and forges do not say which it was. Undefined when the merge commit is not at hand.
 */
export async function mergedRange(
  gitDir: string,
  { mergeCommit, headCommit, baseCommit }: { mergeCommit: string; headCommit: string; baseCommit: string },
): Promise<{ before: string; commits: string[] } | undefined> {
  const [onMain, onBranch] = await Promise.all([log(gitDir, mergeCommit), log(gitDir, headCommit, `^${baseCommit}`)]);
  // A bot may make several commits with one subject within a second, so each of the branch's is matched once.
  const own = groupedBy(onBranch, ({ authorship }) => authorship);
  const count = onMain.findIndex(({ authorship }) => !own.get(authorship)?.pop());
  const merged = onMain.slice(0, count < 0 ? undefined : Math.max(count, 1));
  const before = merged.at(-1)?.parents[0];
  return before ? { before, commits: merged.map(({ commit }) => commit) } : undefined;
}

/**
 * Whether the branch has merged in commits that main lacks, as one that was brought up to date has once main is rewritten.
 * `own` is its first commit, and a merge of work that builds on that does not count.
 */
export async function mergesForeignCommits(
  gitDir: string,
  { main, own, tip }: { main: string; own: string; tip: string },
): Promise<boolean> {
  for (const merged of (await log(gitDir, tip, `^${own}`)).flatMap(({ parents }) => parents.slice(1)))
    if (!(await isAncestor(gitDir, merged, main)) && !(await isAncestor(gitDir, own, merged))) return true;
  return false;
}
