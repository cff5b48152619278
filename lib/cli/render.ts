import { Option, type Command } from "commander";
import { environmentNamed } from "@/lib/config/platform-config";
import { toYaml } from "@/lib/manifests/write";
import { withoutSecretValues } from "@/lib/render/secrets";
import { checkoutRoot, listedFailures, missingConfig, renderWithSettings } from "./checkout";
import { printable, printJson } from "./terminal";

interface Options {
  environment?: string;
  output: "yaml" | "json";
}

async function run({ environment, output }: Options): Promise<void> {
  const checkout = await renderWithSettings(checkoutRoot(), { environment });
  const { config, configError } = checkout.definitions;
  if (!config) throw missingConfig(configError);
  if (environment !== undefined) environmentNamed(config, environment);
  const failures = listedFailures(checkout.failures);
  const items = checkout.documents.map(({ environment, resource, cluster, root }) => ({
    environment,
    cluster: cluster || undefined,
    path: root,
    resource: withoutSecretValues(resource),
  }));
  if (output === "json") printJson({ version: 1, items, failures });
  else {
    const heading = (item: (typeof items)[number]): string =>
      printable(`${item.environment}: ${item.path}${item.cluster ? ` (from ${item.cluster})` : ""}`);
    process.stdout.write(items.map((item) => `---\n# ${heading(item)}\n${toYaml(item.resource)}`).join(""));
    for (const failure of failures) console.error(printable(`${failure.environment}: ${failure.message}`));
  }
  for (const { message } of checkout.index.discovery.problems) console.error(printable(`warning: ${message}`));
  if (failures.length > 0) process.exitCode = 1;
}

export function define(command: Command): void {
  command
    .option("-e, --environment <name>", "render only this environment")
    .addOption(new Option("-o, --output <format>", "how to print the resources").choices(["yaml", "json"]).default("yaml"))
    .addHelpText("after", "\nA Secret's values are hidden.\nExit codes: 0 rendered, 1 part of it does not render, 2 could not run.")
    .action(run);
}
