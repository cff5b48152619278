import { join } from "node:path";
import { onTestFinished } from "vitest";
import { freePort } from "@/lib/sandbox/processes";
import { startSlipway } from "@/lib/sandbox/slipway-process";
import { builtCli } from "./sandbox";
import { scratch } from "./scratch";

/** The built `slipway serve` with only those settings and an empty home, until the running test ends. */
export async function serveForTest(settings: Record<string, string> = {}, args: string[] = []) {
  const [port, home] = [await freePort(), scratch()];
  const logFile = join(home, "portal.log");
  const variables = { HOME: home, SLIPWAY_CACHE_DIR: join(home, "cache"), ...settings };
  const server = await startSlipway({ command: "serve", args, port, variables, logFile, cli: [builtCli] });
  onTestFinished(() => server.stop());
  return { url: `http://127.0.0.1:${port}`, server, logFile };
}
