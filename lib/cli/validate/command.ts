import { join } from "node:path";
import { Option, type Command } from "commander";
import { misconfigured } from "@/lib/config/check";
import { defaultSchemaFolder } from "@/lib/config/saved-schemas";
import { folderHolding } from "../manifest-files";
import { savedSource } from "../schema/saved";
import { repeatable } from "../terminal";
import { collectInputs, type InputOptions } from "./inputs";
import type { ClusterKnowledge } from "./live-cluster";
import { report, type Format } from "./report";
import { emptySummary, validateBatch, type ValidationRun } from "./validate-batch";

interface Options extends InputOptions {
  output: Format;
  schemas?: string;
  cluster?: boolean;
  context?: string;
}

/** Reads the cluster itself when asked to, and otherwise the schemas that were saved from it. */
async function readClusterKnowledge({ cluster, context, schemas }: Options, firstPath: string): Promise<ClusterKnowledge> {
  if (cluster || context) return (await import("./live-cluster")).readLiveCluster(context);
  const parent = folderHolding(defaultSchemaFolder, firstPath) ?? folderHolding(defaultSchemaFolder, ".");
  const folder = schemas ?? (parent && join(parent, defaultSchemaFolder));
  const source = folder === undefined ? undefined : savedSource(folder);
  if (schemas && !source) throw misconfigured(`${schemas} holds no saved schemas.`, "Save them there with `slipway schema --dir`.");
  return { source, definitions: [], findings: [] };
}

export function define(command: Command): void {
  command
    .argument("<path...>", "files and folders, or - for standard input")
    .option("--crds <path>", "a file or folder of CRDs and admission policies; may be repeated", repeatable)
    .option("--base <ref>", "validate each resource as an update of its version in this Git commit")
    .addOption(new Option("-o, --output <format>", "how to print the findings").choices(["human", "json", "github"]).default("human"))
    .option("--schemas <folder>", `what \`slipway schema\` saved, if not in ${defaultSchemaFolder}`)
    .addOption(
      new Option("--cluster", "read schemas and policies from the cluster, which is otherwise never contacted").conflicts("schemas"),
    )
    .addOption(new Option("--context <name>", "the same, with this kubeconfig context").conflicts("schemas"))
    .option("--allow-missing-schemas", "list kinds that have no schema as unchecked, rather than fail")
    .addHelpText(
      "after",
      "\nIn a checkout with slipway.yaml, it validates what each environment renders.\nExit codes: 0 valid, 1 invalid, 2 could not run.",
    )
    .action(async (named: string[], options: Options) => {
      const paths = [...new Set(named)];
      const cluster = await readClusterKnowledge(options, paths[0]!);
      const inputs = await collectInputs(paths, options, cluster.definitions);
      const run: ValidationRun = {
        source: cluster.source,
        allowMissingSchemas: options.allowMissingSchemas,
        findings: [...inputs.findings, ...cluster.findings],
        summary: emptySummary(),
        reviews: [],
      };
      for (const batch of inputs.batches) await validateBatch(batch, run);
      if (run.reviews.length > 0) await (await import("./add-on-findings")).addAddOnFindings(run);
      report(run.findings, run.summary, options.output);
      if (run.findings.some(({ severity }) => severity === "error")) process.exitCode = 1;
    });
}
