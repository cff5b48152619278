import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PortalError } from "@/lib/model/errors";
import { git, tryGit } from "./git";

export interface Person {
  name: string;
  email: string;
}

export interface FileEdit {
  path: string;
  /** Null removes the file. */
  content: Buffer | null;
  /** Git's mode, such as `100644`. */
  mode: string;
}

export interface NewCommit {
  parent: string;
  edits: FileEdit[];
  /** It ends in a paragraph of trailers, to which the `Slipway-Tree` trailer is added. */
  message: string;
  /** It defaults to the committer. */
  author?: Partial<Person>;
}

export interface CommitInfo {
  parent?: string;
  message: string;
  author: Person;
  committedAt: number;
  /** Exactly as the portal built it: nobody has amended or rebased it. */
  intact: boolean;
}

const treeTrailer = (tree: string): string => `Slipway-Tree: ${tree}`;

function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

/** fast-import rewrites only the trees above the edited files, where an index would hold every file of the repository. */
async function writeTree(gitDir: string, { parent, edits }: NewCommit): Promise<string> {
  const commands = edits.flatMap(({ path, content, mode }) => {
    return content === null ? [`D ${quoted(path)}\n`] : [`M ${mode} inline ${quoted(path)}\ndata ${content.length}\n`, content, "\n"];
  });
  // The closing reset leaves the ref unwritten, so builds can run side by side.
  const stream = [
    `commit refs/draft\ncommitter Slipway <> 0 +0000\ndata 0\nfrom ${parent}\n`,
    ...commands,
    'ls ""\n\nreset refs/draft\n\n',
  ];
  const listing = await git(gitDir, ["fast-import", "--quiet"], { input: Buffer.concat(stream.map((part) => Buffer.from(part))) });
  return listing.split(/\s/)[2]!;
}

/** ssh-keygen refuses a key that others can read, as a mounted Secret is, or whose line endings a paste has changed. */
async function withPrivateCopy<Result>(keyFile: string, use: (copy: string) => Promise<Result>): Promise<Result> {
  const directory = await mkdtemp(join(tmpdir(), "slipway-key-"));
  try {
    const copy = join(directory, "key");
    await writeFile(copy, `${(await readFile(keyFile, "utf8")).trim().replaceAll("\r\n", "\n")}\n`, { mode: 0o600 });
    return await use(copy);
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}

export async function buildCommit(gitDir: string, draft: NewCommit, committer: Person, signingKeyFile?: string): Promise<string> {
  const tree = await writeTree(gitDir, draft);
  const { name, email } = draft.author ?? {};
  const env = {
    // Git refuses a name that is all punctuation.
    GIT_AUTHOR_NAME: name && /[\p{L}\p{N}]/u.test(name) ? name : committer.name,
    GIT_AUTHOR_EMAIL: email ?? committer.email,
    GIT_COMMITTER_NAME: committer.name,
    GIT_COMMITTER_EMAIL: committer.email,
  };
  const options = { env, input: `${draft.message.trimEnd()}\n${treeTrailer(tree)}\n` };
  const args = ["commit-tree", tree, "-p", draft.parent];
  if (!signingKeyFile) return git(gitDir, args, options);
  const sign = (key: string): Promise<string> => git(gitDir, ["-c", "gpg.format=ssh", ...args, `-S${key}`], options);
  return withPrivateCopy(signingKeyFile, sign).catch((cause: unknown) => {
    const remedy = "SLIPWAY_SIGNING_KEY_FILE must name an SSH private key with no passphrase, and ssh-keygen must be installed.";
    throw new PortalError("misconfigured", { message: "The commit could not be signed.", remedy, cause });
  });
}

/** Undefined when the mirror does not have it. */
export async function readCommit(gitDir: string, commit: string): Promise<CommitInfo | undefined> {
  const format = `--format=${["%T", "%P", "%an", "%ae", "%ct", "%B"].join("%x00")}`;
  const { exitCode, stdout } = await tryGit(gitDir, ["log", "-1", "--no-show-signature", format, "--end-of-options", commit, "--"]);
  if (exitCode !== 0) return undefined;
  const [tree = "", parents = "", name = "", email = "", seconds, message = ""] = stdout.toString().split("\0");
  const intact = !parents.includes(" ") && message.trimEnd().endsWith(`\n${treeTrailer(tree)}`);
  return { parent: parents.split(" ")[0] || undefined, message, author: { name, email }, committedAt: Number(seconds) * 1000, intact };
}
