import { join } from "node:path";
import { Option, type Command } from "commander";
import { markdownOf } from "@/lib/changes/review/markdown";
import { reviewOf } from "@/lib/changes/review/review";
import { rulesInGit } from "@/lib/changes/review/rules";
import type { PlatformConfig } from "@/lib/config/platform-config";
import { defaultSchemaFolder } from "@/lib/config/saved-schemas";
import { readSettings } from "@/lib/config/settings";
import { requiredCommit } from "@/lib/git/git";
import { Tree } from "@/lib/git/tree";
import { uncommittedTree } from "@/lib/git/working-tree";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import type { Json } from "@/lib/model/resource";
import { FolderReader, readConfig } from "@/lib/render/definitions";
import { diffTrees } from "@/lib/render/diff";
import { buildIndex } from "@/lib/render/index/build-index";
import { IndexedRepository } from "@/lib/render/repository";
import { listedFailures, missingConfig, openRepository } from "../checkout";
import { folderHolding } from "../manifest-files";
import { savedSource } from "../schema/saved";
import { print, printJson } from "../terminal";
import { KindLookup } from "../validate/kind-lookup";
import { textOf } from "./format";

type Format = "text" | "json" | "markdown";

async function treeOf({ gitDir, objects }: IndexedRepository, ref: string): Promise<Tree> {
  return objects.treeAt(await requiredCommit(gitDir, ref));
}

/** Both sides are read with one slipway.yaml, so that a change to that file does not show as a change to every resource. */
async function configIn(trees: Tree[]): Promise<{ config: PlatformConfig; tree: Tree }> {
  const { configFile } = readSettings(process.env);
  for (const tree of trees) {
    const { config, configError } = await readConfig(tree, configFile);
    if (config) return { config, tree };
    if (configError) throw missingConfig(configError);
  }
  throw missingConfig(undefined);
}

async function run(base: string, head: string | undefined, { output }: { output: Format }): Promise<void> {
  const root = folderHolding(".git", ".") ?? ".";
  const repository = openRepository(root);
  const { workspace } = repository;
  const before = await treeOf(repository, base);
  const after = head === undefined ? await uncommittedTree(root, await treeOf(repository, "HEAD")) : await treeOf(repository, head);
  // A review is by the settings and policies of the base, since a branch could otherwise approve itself.
  const { config, tree } = await configIn(output === "markdown" ? [before, after] : [after, before]);
  const index = await buildIndex(workspace, { tree: before, layout: config, groups: undefined, lazy: true });
  if (output === "markdown") {
    const definitions = await new FolderReader(workspace).read(tree, config);
    const lookup = new KindLookup(definitions.crds as unknown as Json[], savedSource(join(root, defaultSchemaFolder)));
    const rulesFor = rulesInGit(definitions, (apiVersion, kind) => lookup.find(apiVersion, kind));
    return print([markdownOf(await reviewOf({ workspace, index, config, definitions, rulesOf: () => rulesFor }, after))]);
  }
  const { crds } = await new FolderReader(workspace).read(after, { ...config, policies: [] });
  const diff = await diffTrees(workspace, index, after, crds.map(kindSchemaOfCrd));
  const failures = listedFailures(diff.failures);
  if (output === "json") printJson({ version: 1, changes: diff.changes, failures });
  else print(textOf(diff));
}

export function define(command: Command): void {
  command
    .argument("<BASE>", "a commit, such as origin/main")
    .argument("[HEAD]", "another commit; by default, the work tree")
    .addOption(new Option("-o, --output <format>", "how to print the differences").choices(["text", "json", "markdown"]).default("text"))
    .addHelpText(
      "after",
      "\nMarkdown is the whole review, with the verdict and warnings.\nA Secret's values are hidden. It exits 0 whether or not anything differs.",
    )
    .action(run);
}
