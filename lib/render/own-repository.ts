import { LRUCache } from "lru-cache";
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
  private branches: string[] = [];
  private loading?: Promise<void>;
  /** Many syncers may be pinned to one revision, which may be a branch that moves. */
  private readonly commits = new LRUCache<string, Promise<string | undefined>>({ max: 1000, ttl: 60_000 });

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

  /** Reads which branches count as main. It must have settled before `isMain` can know of any but the usual names. */
  load(): Promise<void> {
    const read = async (): Promise<void> => {
      const refs = await Promise.all(["HEAD", "refs/remotes/origin/HEAD"].map((ref) => this.lines(["symbolic-ref", "--quiet", ref])));
      this.branches = refs.flat().map((ref) => ref.replace(/^refs\/(heads|remotes\/origin)\//, ""));
    };
    return (this.loading ??= read());
  }

  /** Whether a syncer with that revision follows what is being rendered. A checkout of a pull request stands for the branch that it is for. */
  isMain(revision = "HEAD"): boolean {
    const { branch } = this.options;
    return ["HEAD", ...(branch ? [branch] : ["main", "master", ...this.branches])].includes(revision.replace(/^refs\/heads\//, ""));
  }

  commitOf(revision: string): Promise<string | undefined> {
    if (!this.commits.has(revision)) this.commits.set(revision, this.find(revision));
    return this.commits.get(revision)!;
  }

  private async find(revision: string): Promise<string | undefined> {
    if (!/^\w[\w./+-]*$/.test(revision)) return undefined;
    if (this.options.fetchRevision) return this.options.fetchRevision(revision);
    const branch = revision.replace(/^refs\/heads\//, "");
    return (await commitNamed(this.gitDir, `refs/remotes/origin/${branch}`)) ?? commitNamed(this.gitDir, revision);
  }

  private async lines(args: string[]): Promise<string[]> {
    return String((await tryGit(this.gitDir, args)).stdout)
      .split("\n")
      .filter(Boolean);
  }
}
