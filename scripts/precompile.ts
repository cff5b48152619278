// Builds the precompiled form of `slipway validate`, and the launcher that runs it. See lib/cli/precompiled.ts.
import { chmod, writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { build, type Metafile, type Plugin } from "esbuild";
import { execa } from "execa";
import { scriptFile } from "@/lib/cli/precompiled";

/** What most runs import on demand. Start-up time grows with the script's size, so it loads the rest from the ordinary chunks. */
const included = ["lib/cli/validate/command.ts", "lib/validation/native/validator.ts", "lib/policy/pod-security/engine.ts"];

const commonJs = {
  bundle: true,
  format: "cjs",
  platform: "node",
  target: "node20",
  logLevel: "warning",
  define: { "import.meta.url": "importMetaUrl" },
} as const;

function restFromChunks({ inputs, outputs }: Metafile): Plugin {
  const chunks = new Map(Object.entries(outputs).map(([file, { entryPoint }]) => [entryPoint, `./${basename(file)}`]));
  const imports = Object.entries(inputs).flatMap(([importer, { imports }]) => imports.map((each) => ({ ...each, importer })));
  const onDemand = imports.filter(({ kind, path }) => kind === "dynamic-import" && chunks.has(path) && !included.includes(path));
  return {
    name: "rest-from-chunks",
    setup: (builder) =>
      builder.onResolve({ filter: /^(\.|@\/)/ }, ({ kind, importer, path }) => {
        const found = kind === "dynamic-import" && onDemand.find((each) => each.original === path && importer.endsWith(each.importer));
        return found ? { path: chunks.get(found.path), external: true } : undefined;
      }),
  };
}

export async function buildLauncher(): Promise<void> {
  const js = '"use strict"; const importMetaUrl = require("node:url").pathToFileURL(__filename).href;';
  await build({ ...commonJs, entryPoints: ["lib/cli/start.ts"], outfile: "dist/cli/main.js", banner: { js } });
  await writeFile("dist/cli/package.json", '{ "type": "commonjs" }\n');
  await chmod("dist/cli/main.js", 0o755);
}

/** `chunks` describes the ordinary build of the command line. */
export async function precompileValidate(chunks: Metafile): Promise<void> {
  await build({
    ...commonJs,
    entryPoints: ["lib/cli/main.ts"],
    outfile: scriptFile,
    plugins: [restFromChunks(chunks)],
    minifyWhitespace: true,
    supported: { "dynamic-import": false },
    banner: { js: '(function (require, importMetaUrl) {"use strict";' },
    footer: { js: "})" },
  });
  // The manifests go to standard input, and the environment is empty, so that no checkout or setting plays a part.
  const command = ["--import", "tsx", "scripts/code-cache.ts", "validate", "-"];
  await execa(process.execPath, command, { inputFile: "scripts/warm-up.yaml", extendEnv: false, env: {} });
}
