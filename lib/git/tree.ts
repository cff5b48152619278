import { createHash } from "node:crypto";
import { posix } from "node:path";
import { PortalError } from "@/lib/model/errors";
import { childPath, pathFrom } from "@/lib/model/paths";

export const directoryMode = "40000";
export const fileMode = "100644";
export const linkMode = "120000";
const submoduleMode = "160000";
const mostLinks = 16;

export interface TreeEntry {
  mode: string;
  /** Equal for equal content. Empty for a directory that was edited. */
  id: string;
  /** What an edit put here. */
  listing?: Listing;
  content?: Buffer;
}

export type Listing = Map<string, TreeEntry>;

export interface ObjectStore {
  list(id: string): Promise<Listing>;
  read(id: string): Promise<Buffer>;
}

export interface TreeFile {
  path: string;
  entry: TreeEntry;
}

export interface ResolvedPath {
  /** Free of symbolic links. */
  path: string;
  /** Absent when nothing is there. */
  entry?: TreeEntry;
  /** The links on the way, each with the path that it stands for. */
  links: (TreeFile & { target: string })[];
}

export function isDirectory(entry: TreeEntry | undefined): entry is TreeEntry & { mode: typeof directoryMode } {
  return entry?.mode === directoryMode;
}

/** The files of a repository at one moment. Paths are relative to its root, which is `.`, and an edit gives a new tree. */
export class Tree {
  constructor(
    private readonly store: ObjectStore,
    private readonly root: TreeEntry,
  ) {}

  async list(directory: TreeEntry | undefined): Promise<Listing> {
    return isDirectory(directory) ? (directory.listing ?? this.store.list(directory.id)) : new Map();
  }

  async read(file: TreeEntry): Promise<Buffer> {
    return file.content ?? this.store.read(file.id);
  }

  /** Follows symbolic links, and refuses one that leaves the repository. */
  async find(path: string, links: ResolvedPath["links"] = []): Promise<ResolvedPath> {
    const names = path === "." ? [] : path.split("/");
    let entry: TreeEntry | undefined = this.root;
    for (const [index, name] of names.entries()) {
      entry = (await this.list(entry)).get(name);
      if (entry?.mode !== linkMode && entry?.mode !== submoduleMode) continue;
      const here = names.slice(0, index + 1).join("/");
      if (entry.mode === submoduleMode)
        throw new PortalError("refused", { message: `${here} is a submodule, which Slipway does not read.` });
      const target = pathFrom(posix.dirname(here), String(await this.read(entry)));
      if (!target || links.length === mostLinks) {
        const message = `${here} is a symbolic link that ${target ? "leads in a circle" : "leaves the repository"}.`;
        throw new PortalError("refused", { message, remedy: "Commit the file itself instead." });
      }
      return this.find(posix.join(target, ...names.slice(index + 1)), [...links, { path: here, entry, target }]);
    }
    return { path, entry, links };
  }

  /** Every file below a directory. Links are listed, not followed. */
  async filesIn(directory: Pick<ResolvedPath, "path" | "entry">): Promise<TreeFile[]> {
    const below = [...(await this.list(directory.entry))].map(async ([name, entry]) => {
      const child = { path: childPath(directory.path, name), entry };
      return isDirectory(entry) ? this.filesIn(child) : [child];
    });
    return (await Promise.all(below)).flat();
  }

  /** Null removes the file, and with it the directories that it leaves empty. */
  async with(path: string, content: Buffer | null, mode?: string): Promise<Tree> {
    const edit = async (old: TreeEntry | undefined, [name, ...rest]: string[]): Promise<TreeEntry | undefined> => {
      if (old && isDirectory(old) !== (name !== undefined))
        throw new PortalError("refused", { message: `Something else is in the way of ${path}.` });
      if (name === undefined) return content ? { mode: mode ?? old?.mode ?? fileMode, id: blobId(content), content } : undefined;
      const listing = new Map(await this.list(old));
      const child = await edit(listing.get(name), rest);
      if (child) listing.set(name, child);
      else listing.delete(name);
      return listing.size > 0 || old === this.root ? { mode: directoryMode, id: "", listing } : undefined;
    };
    return new Tree(this.store, (await edit(this.root, path.split("/")))!);
  }

  /** The files that differ. Directories that are equal are not opened. It throws `too-large` once more than `most` entries differ. */
  async differencesFrom(older: Tree, most = Infinity): Promise<FileChange[]> {
    const found: FileChange[] = [];
    let compared = 0;
    const compare = async (path: string, before?: TreeEntry, after?: TreeEntry): Promise<void> => {
      if (++compared > most) throw new PortalError("too-large", { message: `It changes more than ${most} files and folders.` });
      const [oldFile, newFile] = [before, after].map((entry) => (isDirectory(entry) ? undefined : entry));
      if (oldFile || newFile) found.push({ path, before: oldFile, after: newFile });
      const [old, now] = await Promise.all([older.list(before), this.list(after)]);
      for (const [name, entry] of now) if (!isSame(old.get(name), entry)) await compare(childPath(path, name), old.get(name), entry);
      for (const [name, entry] of old) if (!now.has(name)) await compare(childPath(path, name), entry);
    };
    if (!isSame(older.root, this.root)) await compare(".", older.root, this.root);
    return found;
  }
}

export interface FileChange {
  path: string;
  before?: TreeEntry;
  after?: TreeEntry;
}

function isSame(one: TreeEntry | undefined, other: TreeEntry): boolean {
  return one === other || (other.id !== "" && one?.id === other.id && one.mode === other.mode);
}

/** Git's own name for the content, so that what was rendered for a plan is known again once it is merged. */
function blobId(content: Buffer): string {
  return createHash("sha1").update(`blob ${content.length}\0`).update(content).digest("hex");
}
