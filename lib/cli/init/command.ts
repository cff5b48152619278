import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Command } from "commander";
import { misconfigured } from "@/lib/config/check";
import { configName } from "@/lib/render/definitions";
import { PortalError, writingTo } from "@/lib/model/errors";
import { folderHolding, isFolder, displayPath } from "../manifest-files";
import { draftConfig } from "./draft";

export function define(command: Command): void {
  command
    .argument("[folder]", "the root of the checkout; by default, that of the Git work tree here")
    .option("--dry-run", "print the draft, and write nothing")
    .option("--force", `replace an existing ${configName}`)
    .action(async (folder: string | undefined, { dryRun, force }: { dryRun?: boolean; force?: boolean }) => {
      const root = resolve(folder ?? folderHolding(".git", ".") ?? ".");
      if (!isFolder(root)) throw misconfigured(`${folder} is not a folder.`, "Give the root of the checkout.");
      const file = join(root, configName);
      if (existsSync(file) && !dryRun && !force) {
        throw new PortalError("conflict", {
          message: `${displayPath(file)} already exists.`,
          remedy: "Pass --dry-run to see a fresh draft, or --force to replace it.",
        });
      }
      const draft = await draftConfig(root);
      if (draft === undefined) {
        const remedy = `Run it in the GitOps repository, or write ${configName} by hand: see docs/settings.md.`;
        throw new PortalError("not-found", {
          message: `Nothing in ${root} looks deployed: no Argo CD or Flux object points into it, and it has no manifests.`,
          remedy,
        });
      }
      process.stdout.write(draft);
      if (dryRun) return;
      // A link by that name is replaced, not written through.
      rmSync(file, { force: true });
      writingTo(displayPath(file), () => writeFileSync(file, draft));
      console.error(`\nWrote ${displayPath(file)}. Check the environments and their order, then run \`slipway doctor\`.`);
    });
}
