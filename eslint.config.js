import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import globals from "globals";
import typescript from "typescript-eslint";

const ground = ["model", "manifests", "config", "cel", "network"];
const browserSafe = ["validation", "policy", "fields", "health"];
const pure = [...browserSafe, "syncers", "workload"];
const outside = ["git", "forge", "cluster", "registry", "auth", "opa"];
const belowRender = [...ground, ...pure, "git"];
const belowUseCases = [...ground, ...pure, ...outside, "render", "plan"];
const belowServer = [...belowUseCases, "catalog", "status", "changes"];
const folders = [...belowServer, "server", "cli", "sandbox", "operator"];

/** Lets the files import from those folders of `lib` only. */
function layer(files, allowed, { runsInBrowser = false, allowTypeImports = false } = {}) {
  const above = folders.filter((folder) => !allowed.includes(folder)).map((folder) => `lib/${folder}`);
  const screens = files.startsWith("lib/") ? ["app", "components"] : [];
  const patterns = [
    {
      regex: `^@/(${[...above, ...screens, "test"].join("|")})(/|$)`,
      allowTypeImports,
      message: "Imports point downward: see docs/architecture.md.",
    },
  ];
  if (files.startsWith("lib/"))
    patterns.push({ regex: `^(\\.\\./)+(${folders.join("|")})/`, message: "Reach another folder of lib through @/lib." });
  if (runsInBrowser) patterns.push({ regex: "^node:", message: "This code also runs in the browser." });
  return { files: [`${files}/**`], rules: { "no-restricted-imports": ["error", { patterns }] } };
}

export default typescript.config(
  { ignores: ["dist", ".next*", ".sandbox", "next-env.d.ts"] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    rules: {
      "no-eval": "error",
      "no-new-func": "error",
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }],
    },
  },
  { files: ["{app,components,lib}/**"], rules: { "@typescript-eslint/explicit-module-boundary-types": "error" } },
  {
    files: ["{app,components}/**"],
    plugins: { "react-hooks": reactHooks },
    rules: { "react-hooks/rules-of-hooks": "error", "react-hooks/exhaustive-deps": "error" },
  },
  layer("lib/model", ["model"], { runsInBrowser: true }),
  layer("lib/cel", ["model", "cel"], { runsInBrowser: true }),
  layer("lib/manifests", ["model", "manifests"], { runsInBrowser: true }),
  layer("lib/config", ["model", "manifests", "config"]),
  layer("lib/network", ["model", "config", "network"]),
  ...pure.map((folder) => layer(`lib/${folder}`, [...ground, ...pure], { runsInBrowser: browserSafe.includes(folder) })),
  ...outside.map((folder) => layer(`lib/${folder}`, [...ground, ...pure, folder])),
  layer("lib/render", [...belowRender, "render"]),
  layer("lib/plan", [...belowRender, "render", "plan"]),
  layer("lib/catalog", [...belowUseCases, "catalog"]),
  layer("lib/status", [...belowUseCases, "catalog", "status"]),
  layer("lib/changes", belowServer),
  ...["lib/server", "app"].map((files) => layer(files, [...belowServer, "server"])),
  // Components get their data from pages and the API, so they import only types from the code that runs on the server.
  layer("components", ["model", "manifests", "cel", ...browserSafe], { runsInBrowser: true, allowTypeImports: true }),
);
