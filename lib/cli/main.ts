import { Command, CommanderError } from "commander";
import { explain, isPortalError } from "@/lib/model/errors";

interface CommandModule {
  /** Adds the command's arguments, options and action. An action sets `process.exitCode = 1` or throws to refuse. */
  define(command: Command): void;
}

// Only the chosen command is loaded, which keeps `validate` and `plan` quick to start.
const commands: [name: string, summary: string, load: () => Promise<CommandModule>][] = [
  ["serve", "Run the portal, or show a local checkout in it.", () => import("./serve")],
  ["operator", "Run the Microservice controller.", () => import("./operator")],
  ["validate", "Give the API server's verdict on manifests, offline.", () => import("./validate/command")],
  ["plan", "Print the patch that makes a change to this checkout.", () => import("./plan")],
  ["render", "Print what Argo CD and Flux would apply from this checkout.", () => import("./render")],
  ["diff", "Show what two commits deploy differently.", () => import("./diff/command")],
  ["propose", "Submit a change through the portal.", () => import("./remote/propose")],
  ["status", "Show a change, or the resources and their open changes.", () => import("./remote/status")],
  ["init", "Draft slipway.yaml from a checkout.", () => import("./init/command")],
  ["doctor", "Check the programs, settings, credentials, rights and checkout.", () => import("./doctor/command")],
  ["schema", "Save schemas for offline validation and for editors.", () => import("./schema/command")],
  ["sandbox", "Run everything locally: a cluster, Gitea, the operator and the portal.", () => import("./sandbox")],
];

const program = new Command("slipway").description("Ship services on Kubernetes through GitOps pull requests.").exitOverride();
const chosen = process.argv[2] === "help" ? process.argv[3] : process.argv[2];

function exitCodeOf(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const couldNotRun = !isPortalError(error) || ["misconfigured", "unavailable", "rate-limited", "unauthenticated"].includes(error.code);
  return couldNotRun ? 2 : 1;
}

async function run(): Promise<void> {
  for (const [name, summary, load] of commands) {
    const command = program.command(name).description(summary);
    if (name === chosen) (await load()).define(command);
  }
  await program.parseAsync();
}

run().catch((error: unknown) => {
  if (!(error instanceof CommanderError)) process.stderr.write(`slipway: ${explain(error)}\n`);
  process.exitCode = exitCodeOf(error);
});
