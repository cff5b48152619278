// Builds `dist`: all of it, or only the parts named as arguments.
import { cp, readFile, rm } from "node:fs/promises";
import { build } from "esbuild";
import { execa } from "execa";
import { glob } from "tinyglobby";
import { bundledFiles, recordPackages, writeNotices } from "./notices";
import { buildLauncher, precompileValidate } from "./precompile";

const run = execa({ preferLocal: true, stdio: "inherit", env: { NEXT_TELEMETRY_DISABLED: "1" } });
const bundle = { bundle: true, splitting: true, format: "esm", target: "node20", logLevel: "warning", metafile: true } as const;

/** Next.js does not report what it bundles, so esbuild follows the pages' imports again, and writes nothing. */
async function filesInPortal(): Promise<string[]> {
  const entryPoints = await glob(["app/**/*.{ts,tsx}", "proxy.ts"]);
  const external = ["next", "*.css"];
  const { metafile } = await build({ ...bundle, platform: "node", entryPoints, external, outdir: "dist/portal", write: false });
  const styles = await Promise.all((await glob("{app,components}/**/*.css")).map((file) => readFile(file, "utf8")));
  const ofStyles = [...styles.join("\n").matchAll(/@import "([^.][^"]*)"/g)].map(([, path]) => `node_modules/${path}`);
  return [...bundledFiles(metafile), ...ofStyles, ...(await glob("node_modules/**", { cwd: "dist/portal" }))];
}

const parts: Record<string, () => Promise<void>> = {
  async cli() {
    const { metafile } = await build({
      ...bundle,
      platform: "node",
      entryPoints: ["lib/cli/main.ts"],
      outExtension: { ".js": ".mjs" },
      outdir: "dist/cli",
      // Bundled CommonJS dependencies still call require for Node's own modules.
      banner: { js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);' },
    });
    await buildLauncher();
    await precompileValidate(metafile);
    recordPackages("cli", bundledFiles(metafile));
  },

  async validation() {
    const { metafile } = await build({
      ...bundle,
      platform: "browser",
      entryPoints: ["lib/validation/index.ts"],
      outdir: "dist/validation",
    });
    recordPackages("validation", bundledFiles(metafile));
  },

  async types() {
    await run`dts-bundle-generator --silent --no-check --no-banner -o dist/validation/index.d.ts lib/validation/index.ts`;
  },

  async portal() {
    await run`next build`;
    // npm packs no symlinks, and sharp serves only the image optimiser, which is off.
    const filter = (path: string): boolean => !/node_modules\/(sharp|@img)(\/|$)/.test(path);
    await cp(".next/standalone", "dist/portal", { recursive: true, dereference: true, filter });
    await cp(".next/static", "dist/portal/.next/static", { recursive: true });
    await cp("public", "dist/portal/public", { recursive: true });
    recordPackages("portal", await filesInPortal());
  },
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts);
for (const name of chosen) {
  const part = parts[name];
  if (!part) throw new Error(`There is no part "${name}". Choose from: ${Object.keys(parts).join(", ")}.`);
  await rm(`dist/${name}`, { recursive: true, force: true });
  await part();
}
writeNotices();
