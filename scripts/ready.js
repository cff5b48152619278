// Brings a checkout up to date: installs its packages and builds `dist`, each only if its inputs changed.
// Arguments choose among the steps below. This is plain JavaScript with no dependencies, because it runs before any are installed.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

function digestOf(paths) {
  const hash = createHash("sha256");
  const inside = (path) =>
    statSync(path).isDirectory()
      ? readdirSync(path)
          .sort()
          .flatMap((name) => inside(join(path, name)))
      : [path];
  for (const file of paths.flatMap(inside)) hash.update(file).update(readFileSync(file));
  return hash.digest("hex");
}

function ensure({ stamp, inputs, doing, npm }) {
  const digest = digestOf(inputs);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  console.error(`${doing}…`);
  // Progress goes to stderr, because `npm pack` prints its result on stdout.
  const { status } = spawnSync("npm", npm, { stdio: ["inherit", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
  writeFileSync(stamp, digest);
}

function build(parts, sources) {
  const inputs = [...sources, "scripts/build.ts", "scripts/notices.ts", "tsconfig.json", "package-lock.json"];
  const npm = ["run", "--silent", "build", "--", ...parts];
  ensure({ stamp: `dist/${parts[0]}/.built`, inputs, doing: `Building dist/${parts[0]}`, npm });
}

const steps = {
  packages() {
    // As `prepare`, this runs inside an npm command that has just installed the packages.
    if (process.env.npm_lifecycle_event === "prepare" && existsSync("node_modules")) return;
    const npm = ["ci", "--ignore-scripts", "--include=dev", "--no-audit", "--no-fund"];
    ensure({ stamp: "node_modules/.installed", inputs: ["package-lock.json"], doing: "Installing packages", npm });
  },
  cli: () => build(["cli"], ["lib", "scripts"]),
  validation: () => build(["validation", "types"], ["lib"]),
  portal() {
    const programs = ["cli", "operator", "sandbox"];
    const lib = readdirSync("lib").filter((folder) => !programs.includes(folder));
    build(["portal"], ["app", "components", "public", "proxy.ts", "next.config.ts", ...lib.sort().map((folder) => join("lib", folder))]);
  },
};

for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(steps)) steps[name]();
