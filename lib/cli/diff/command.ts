import { Option, type Command } from "commander";
import { readSettings } from "@/lib/config/settings";
import { commitNamed } from "@/lib/git/git";
import { Tree } from "@/lib/git/tree";
import { uncommittedTree } from "@/lib/git/working-tree";
import { PortalError } from "@/lib/model/errors";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import { FolderReader, readConfig } from "@/lib/render/definitions";
import { diffTrees } from "@/lib/render/diff";
import { buildIndex } from "@/lib/render/index/build-index";
import { IndexedRepository } from "@/lib/render/repository";
import { listedFailures, missingConfig, openRepository } from "../checkout";
import { folderHolding } from "../manifest-files";
import { print, printJson } from "../terminal";
import { markdownOf, textOf } from "./format";

type Format = "text" | "json" | "markdown";

async function treeOf({ gitDir, objects }: IndexedRepository, ref: string): Promise<Tree> {
  const commit = await commitNamed(gitDir, ref);
  if (commit) return objects.treeAt(commit);
  throw new PortalError("misconfigured", {
    message: `"${ref}" is not a commit of this checkout.`,
    remedy: "Fetch it first, or name another.",
  });
}

async function run(base: string, head: string | undefined, { output }: { output: Format }): Promise<void> {
  const root = folderHolding(".git", ".") ?? ".";
  const repository = openRepository(root);
  const { workspace } = repository;
  const before = await treeOf(repository, base);
  const after = head === undefined ? await uncommittedTree(root, await treeOf(repository, "HEAD")) : await treeOf(repository, head);
  const { configFile } = readSettings(process.env);
  // Both sides are read with one slipway.yaml, so that a change to that file does not show as a change to every resource.
  const reading = await readConfig(after, configFile);
  const { config, configError } = (reading.config ?? reading.configError) ? reading : await readConfig(before, configFile);
  if (!config) throw missingConfig(configError);
  const { crds } = await new FolderReader(workspace).read(after, { ...config, policies: [] });
  const index = await buildIndex(workspace, { tree: before, layout: config, groups: undefined, lazy: true });
  const diff = await diffTrees(workspace, index, after, crds.map(kindSchemaOfCrd));
  const failures = listedFailures(diff.failures);
  if (output === "json") printJson({ version: 1, changes: diff.changes, failures });
  else print((output === "markdown" ? markdownOf : textOf)(diff));
}

export function define(command: Command): void {
  command
    .argument("<BASE>", "a commit, such as origin/main")
    .argument("[HEAD]", "another commit; by default, the work tree")
    .addOption(new Option("-o, --output <format>", "how to print the differences").choices(["text", "json", "markdown"]).default("text"))
    .addHelpText("after", "\nA Secret's values are hidden. It exits 0 whether or not anything differs.")
    .action(run);
}
