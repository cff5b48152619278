import { existsSync } from "node:fs";
import { join } from "node:path";
import { misconfigured } from "@/lib/config/check";
import { parsePlatformConfig } from "@/lib/config/platform-config";
import { readPlatformConfigFile } from "@/lib/config/platform-config-file";
import { commitNamed, tryGit } from "@/lib/git/git";
import { configName } from "@/lib/render/definitions";
import type { Checkout } from "@/lib/server/checkout";
import { draftConfig } from "./init/draft";
import { isFolder } from "./manifest-files";
import { printable } from "./terminal";

/** The checkout that `slipway serve PATH` shows. A `slipway.yaml` counts before it is committed, so that a draft can be tried out. */
export async function localCheckout(path: string, givenConfigFile: string | undefined): Promise<Checkout> {
  const found = isFolder(path) ? await tryGit(path, ["rev-parse", "--show-toplevel"]) : undefined;
  const root = found?.exitCode === 0 && String(found.stdout).trim();
  if (!root || !(await commitNamed(root, "HEAD")))
    throw misconfigured(`${path} is not a Git checkout with a commit.`, "Give the folder of a clone of your GitOps repository.");
  const configFile = givenConfigFile ?? [join(root, configName)].find(existsSync);
  if (configFile) {
    // A mistake in it is better told in the terminal than in a banner above an empty page.
    readPlatformConfigFile(configFile);
    return { root, configFile };
  }
  const draft = await draftConfig(root);
  if (draft === undefined) throw misconfigured(`Nothing in ${root} looks deployed.`, `Write a ${configName} for it: see docs/settings.md.`);
  return { root, draft: parsePlatformConfig(draft, `The draft of ${configName}`) };
}

export function greeting({ root, configFile }: Checkout, url: string): string {
  const config = configFile ?? `the ${configName} that \`slipway init\` would write`;
  return `${printable(`Showing the last commit of ${root}, with ${config}.`)}\nOpen ${url}, and press Ctrl+C to stop.\n`;
}
