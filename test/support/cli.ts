import { resolve } from "node:path";
import { execa, type Options } from "execa";

export const projectRoot = resolve(import.meta.dirname, "../..");

/** The global setup of the integration and e2e tests keeps this bundle up to date. */
export const builtCli = resolve(projectRoot, "dist/cli/main.js");

/** Runs the command line. A failing exit code is a result, not a rejection. */
export function slipway(args: string[], options: Options = {}) {
  return execa(process.execPath, [builtCli, ...args], { reject: false, stripFinalNewline: false, ...options });
}
