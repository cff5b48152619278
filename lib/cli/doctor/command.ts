import { Option, type Command } from "commander";
import { misconfigured } from "@/lib/config/check";
import { defaultPlatformConfig } from "@/lib/config/platform-config";
import { readPlatformConfigFile } from "@/lib/config/platform-config-file";
import type { Definitions } from "@/lib/render/contract";
import { renderWithSettings } from "../checkout";
import { checkoutAround, isFolder } from "../manifest-files";
import { counted, paint, print, printable, printJson } from "../terminal";
import { runChecks, warning, type Check } from "./check";
import { checkCheckout } from "./checkout";
import { checkClusters, checkSchemas } from "./cluster";
import { checkRepository } from "./repository";
import { checkOpa, checkPrograms, checkRegistries } from "./services";
import { checkSignIn } from "./sign-in";

const maxItems = 50;
const colours = { ok: "green", warning: "yellow", problem: "red" } as const;

function linesOf({ state, message, items = [] }: Check): string[] {
  const shown =
    items.length > maxItems ? [...items.slice(0, maxItems), `… and ${items.length - maxItems} more; --output json lists them all.`] : items;
  return [`  ${paint(colours[state], state.padEnd(7))}  ${printable(message)}`, ...shown.map((item) => `             ${printable(item)}`)];
}

/** The areas must run in order, because the checkout says which clusters and kinds there are. */
function areasOf(folder: string): [title: string, run: () => Promise<Check[]>][] {
  const variables = process.env;
  let definitions: Definitions | undefined;
  async function checkout(): Promise<Check[]> {
    const root = checkoutAround(folder);
    if (!root)
      return [
        warning("There is no slipway.yaml here, so no manifests were checked. Run this in the GitOps repository, after `slipway init`."),
      ];
    const rendered = await renderWithSettings(root);
    ({ definitions } = rendered);
    return [
      ...(await checkCheckout(root, rendered)),
      ...(await checkOpa(definitions.policyDocuments)),
      ...(definitions.config ? await checkSchemas(definitions.config, definitions.crds) : []),
    ];
  }
  function clusters(): Promise<Check[]> {
    const file = variables.SLIPWAY_CONFIG?.trim();
    return checkClusters(
      variables,
      definitions?.config ?? (file ? readPlatformConfigFile(file) : defaultPlatformConfig()),
      definitions?.crds ?? [],
    );
  }
  return [
    ["Programs", checkPrograms],
    ["Checkout", checkout],
    ["Repository", () => checkRepository(variables)],
    ["Clusters", clusters],
    ["Sign-in", () => checkSignIn(variables)],
    ["Registries", () => checkRegistries(variables)],
  ];
}

export function define(command: Command): void {
  command
    .argument("[folder]", "a checkout of the GitOps repository", ".")
    .addOption(new Option("-o, --output <format>", "how to print the checks").choices(["human", "json"]).default("human"))
    .addHelpText("after", "\nRun it with the portal's own SLIPWAY_* variables and KUBECONFIG. It changes nothing.")
    .action(async (folder: string, { output }: { output: "human" | "json" }) => {
      if (!isFolder(folder)) throw misconfigured(`${folder} is not a folder.`, "Give a checkout of the GitOps repository.");
      const checks: (Check & { area: string })[] = [];
      for (const [title, run] of areasOf(folder)) {
        const found = await runChecks(run);
        checks.push(...found.map((check) => ({ area: title.toLowerCase(), ...check })));
        if (output === "human" && found.length > 0) print([paint("bold", title), ...found.flatMap(linesOf), ""]);
      }
      const [problems, warnings] = ["problem", "warning"].map((wanted) => checks.filter(({ state }) => state === wanted).length) as [
        number,
        number,
      ];
      if (output === "json") printJson({ version: 1, checks });
      else print([`${counted(problems, "problem")}, ${counted(warnings, "warning")}.`]);
      if (problems > 0) process.exitCode = 1;
    });
}
