// `slipway validate` runs in pre-commit hooks, where compiling its code would take most of its time. So the build also makes it into one
// script, and saves V8's compiled form of that. Only the version of Node.js that made the compiled form can read it.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Script } from "node:vm";
import { packageFile } from "@/lib/config/package-root";

export const scriptFile = packageFile("dist/cli/validate.cjs");
export const codeCacheFile = `${scriptFile}.${process.version}-${process.arch}.cache`;

/** The script loads what it lacks from ES modules, with `require`. */
export function canRunPrecompiled(): boolean {
  return process.features.require_module && existsSync(codeCacheFile);
}

export function runPrecompiled(): Script {
  const cachedData = existsSync(codeCacheFile) ? readFileSync(codeCacheFile) : undefined;
  const script = new Script(readFileSync(scriptFile, "utf8"), { filename: scriptFile, cachedData });
  script.runInThisContext()(createRequire(scriptFile), import.meta.url);
  return script;
}
