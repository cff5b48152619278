import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { git } from "./git";
import { directoryMode, fileMode, linkMode, Tree, type Listing } from "./tree";

/** The files on disk, committed or not. An entry's id is its mode and its absolute path. */
export function workingTree(directory: string): Tree {
  const limit = pLimit(32);
  const listings = new Map<string, Promise<Listing>>();
  const pathOf = (id: string): string => id.slice(id.indexOf(" ") + 1);

  async function readListing(path: string): Promise<Listing> {
    const listing: Listing = new Map();
    for (const child of await limit(() => readdir(path, { withFileTypes: true }))) {
      const mode = child.isSymbolicLink() ? linkMode : child.isDirectory() ? directoryMode : child.isFile() && fileMode;
      if (mode && child.name !== ".git") listing.set(child.name, { mode, id: `${mode} ${join(path, child.name)}` });
    }
    return listing;
  }

  function list(id: string): Promise<Listing> {
    if (!listings.has(id)) listings.set(id, readListing(pathOf(id)));
    return listings.get(id)!;
  }

  // Only commands read a working tree, and for many small files the synchronous calls cost a fraction of the others.
  const read = async (id: string): Promise<Buffer> =>
    id.startsWith(linkMode) ? readlinkSync(pathOf(id), "buffer") : readFileSync(pathOf(id));
  return new Tree({ list, read }, { mode: directoryMode, id: `${directoryMode} ${directory}` });
}

/** HEAD with the changes on disk, leaving out what Git ignores. Unchanged files keep their ids, so it compares quickly with any commit. */
export async function uncommittedTree(directory: string, head: Tree): Promise<Tree> {
  const args = ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules"];
  const rows = (await git(directory, args, { env: { GIT_OPTIONAL_LOCKS: "0" } })).split("\0").filter(Boolean);
  const changes = rows.map((row) => ({ path: row.slice(3), stats: lstatSync(join(directory, row.slice(3)), { throwIfNoEntry: false }) }));
  let tree = head;
  // Removals go first, since a file may have taken a directory's place.
  for (const { path, stats } of changes) if (!stats || (stats.isDirectory() && !path.endsWith("/"))) tree = await tree.with(path, null);
  for (const { path, stats } of changes) {
    if (stats?.isSymbolicLink()) tree = await tree.with(path, readlinkSync(join(directory, path), "buffer"), linkMode);
    else if (stats?.isFile()) tree = await tree.with(path, readFileSync(join(directory, path)), fileMode);
  }
  return tree;
}
