import { directoryMode, Tree } from "@/lib/git/tree";
import { discover, discoveryOptionsOf } from "@/lib/render/discovery/discovery";
import { OwnRepository } from "@/lib/render/own-repository";
import { createWorkspace } from "@/lib/render/workspace";
import { scratch } from "./scratch";

export const repositoryUrl = "https://git.test/acme/gitops";

/** The syncers of a repository that exists only in memory. */
export async function discoverIn(files: Record<string, string>) {
  const unreachable = () => Promise.reject(new Error("Every file is in memory."));
  let tree = new Tree({ list: unreachable, read: unreachable }, { mode: directoryMode, id: "", listing: new Map() });
  for (const [path, text] of Object.entries(files)) tree = await tree.with(path, Buffer.from(text));
  const workspace = createWorkspace(new OwnRepository(scratch(), { url: repositoryUrl, branch: "main" }), scratch(), []);
  return discover(workspace, tree, discoveryOptionsOf({ environments: [], repositoryUrls: [] }));
}
