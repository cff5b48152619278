// `slipway validate` runs in pre-commit hooks, where compiling its code would take most of its time. So the build also makes it into one
// script, and saves V8's compiled form of that. Only the version of Node.js that made the compiled form can read it.
// This file imports nothing, since an `import` of node:fs alone would load streams and promises.
type Script = import("node:vm").Script;

const { existsSync, readFileSync } = process.getBuiltinModule("node:fs");
const { createRequire } = process.getBuiltinModule("node:module");
const { fileURLToPath } = process.getBuiltinModule("node:url");
const vm = process.getBuiltinModule("node:vm");

/** This module is two folders deep both as source and when bundled. */
const scriptUrl = new URL("../../dist/cli/validate.cjs", import.meta.url);

export const scriptFile = fileURLToPath(scriptUrl);
export const codeCacheFile = `${scriptFile}.${process.version}-${process.arch}.cache`;

/** The script loads what it lacks from ES modules, with `require`. */
export function canRunPrecompiled(): boolean {
  return process.features.require_module && existsSync(codeCacheFile);
}

export function runPrecompiled(): Script {
  const cachedData = existsSync(codeCacheFile) ? readFileSync(codeCacheFile) : undefined;
  const script = new vm.Script(readFileSync(scriptFile, "utf8"), { filename: scriptFile, cachedData });
  script.runInThisContext()(createRequire(scriptUrl), scriptUrl.href);
  return script;
}
