import { InvalidArgumentError, Option, type Command } from "commander";

export interface RemoteOptions {
  url?: string;
  wait?: boolean;
  timeout: number;
  output: "human" | "json";
}

const unitMs: Record<string, number> = { "": 1000, s: 1000, m: 60_000, h: 3_600_000 };

function durationMs(text: string): number {
  const parts = /^(\d+[smh])*\d+[smh]?$/.test(text.trim()) ? [...text.matchAll(/(\d+)([smh]?)/g)] : [];
  const total = parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * unitMs[unit!]!, 0);
  if (total === 0) throw new InvalidArgumentError("Give a duration such as 90s, 30m or 1h30m.");
  return total;
}

/** The token has no flag, because other users of a machine can read its command lines. */
export function addRemoteOptions(command: Command): Command {
  return command
    .option("--wait", "follow the change; exit 0 once it is ready, and 1 with the cause if it is not")
    .addOption(new Option("--timeout <duration>", "how long --wait waits").argParser(durationMs).default(30 * 60_000, "30m"))
    .addOption(new Option("-o, --output <format>", "how to print the result").choices(["human", "json"]).default("human"))
    .option("--url <url>", "the portal's address, in place of SLIPWAY_URL")
    .addHelpText(
      "after",
      "\nWhere the portal has sign-in, give a bearer token in SLIPWAY_TOKEN or SLIPWAY_TOKEN_FILE.\nIn GitHub Actions, give the job `id-token: write` instead.",
    );
}

/** Accepts `12`, `#12`, or the URL of the change's page or pull request. */
export function changeId(text: string): number {
  const id = /^(?:#|https?:.*\/(?:changes|pulls?)\/)?([1-9]\d{0,9})(?:[/?#].*)?$/.exec(text.trim())?.[1];
  if (!id) throw new InvalidArgumentError("Give a change's number or address. For a resource, use --name.");
  return Number(id);
}
