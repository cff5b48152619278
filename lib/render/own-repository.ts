import { commitNamed, tryGit } from "@/lib/git/git";
import { GitObjects } from "@/lib/git/objects";
import { repositoryNameOf } from "@/lib/syncers/kinds";

export interface OwnRepositoryOptions {
  /** By default, the addresses of the checkout's remotes. With an empty one, the repository is told by its paths alone. */
  url?: string;
  /** The branch that changes are merged into. By default, the checkout's own and its remote's default. */
  branch?: string;
  /** Brings a revision that is not at hand, and answers with its commit. */
  fetchRevision?(revision: string): Promise<string | undefined>;
}

/** The repository that is rendered, as syncers name it and its revisions. */
export class OwnRepository {
  readonly objects: GitObjects;
  private knownNames?: Promise<string[]>;
  private knownBranches?: Promise<string[]>;

  constructor(
    /** A bare repository or a checkout. A folder that is neither has no name and no revisions. */
    readonly gitDir: string,
    private readonly options: OwnRepositoryOptions = {},
  ) {
    this.objects = new GitObjects(gitDir);
  }

  names(): Promise<string[]> {
    const urls = async (): Promise<string[]> =>
      this.options.url !== undefined
        ? [this.options.url].filter(Boolean)
        : (await this.lines(["config", "--get-regexp", "^remote\\..*\\.url$"])).map((line) => line.slice(line.indexOf(" ")));
    return (this.knownNames ??= urls().then((all) => all.map(repositoryNameOf)));
  }

  /** Whether a syncer with that revision follows what is being rendered. A checkout of a pull request stands for the branch that it is for. */
  async isMain(revision = "HEAD"): Promise<boolean> {
    const name = revision.replace(/^refs\/heads\//, "");
    if (this.options.branch) return ["HEAD", this.options.branch].includes(name);
    if (["HEAD", "main", "master"].includes(name)) return true;
    return (await (this.knownBranches ??= this.readBranches())).includes(name);
  }

  async commitOf(revision: string): Promise<string | undefined> {
    if (!/^\w[\w./+-]*$/.test(revision)) return undefined;
    if (this.options.fetchRevision) return this.options.fetchRevision(revision);
    const branch = revision.replace(/^refs\/heads\//, "");
    return (await commitNamed(this.gitDir, `refs/remotes/origin/${branch}`)) ?? commitNamed(this.gitDir, revision);
  }

  private async readBranches(): Promise<string[]> {
    const refs = await Promise.all(["HEAD", "refs/remotes/origin/HEAD"].map((ref) => this.lines(["symbolic-ref", "--quiet", ref])));
    return refs.flat().map((ref) => ref.replace(/^refs\/(heads|remotes\/origin)\//, ""));
  }

  private async lines(args: string[]): Promise<string[]> {
    return String((await tryGit(this.gitDir, args)).stdout)
      .split("\n")
      .filter(Boolean);
  }
}
