import { readFileSync, readlinkSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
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
