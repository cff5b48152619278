// The notices and the SBOM of the whole build, checked against what the built files themselves show.
import { readFileSync } from "node:fs";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { packageFile } from "@/lib/config/package-root";

const read = (path: string) => readFileSync(packageFile(path), "utf8");
const inDist = (pattern: string) => globSync(`dist/${pattern}`, { cwd: packageFile(), dot: true });
const { components }: { components: Record<string, string>[] } = JSON.parse(read("dist/sbom.cdx.json"));
const nameOf = ({ group, name }: Record<string, string>) => (group ? `${group}/${name}` : name);
const listed = components.map(nameOf);

test("the SBOM lists what the command line, the server and the pages hold, and no tool of the build", () => {
  // esbuild names each source in a comment.
  const inCli = inDist("cli/*.mjs").flatMap((file) =>
    [...read(file).matchAll(/^\/\/ (?:\S*\/)?node_modules\/((?:@[^/]+\/)?[^/]+)\//gm)].map(([, name]) => name),
  );
  const inServer = inDist("portal/node_modules/{*,@*/*}/package.json").map((file) => JSON.parse(read(file)).name);
  const inPages = ["react-hook-form", "@codemirror/view", "@base-ui/react", "tailwindcss", "@fontsource-variable/inter"];
  expect(inCli).toContain("undici");
  expect([...new Set([...inCli, ...inServer, ...inPages])].filter((name) => !listed.includes(name))).toEqual([]);
  expect(listed.filter((name) => ["vitest", "eslint", "typescript", "sharp"].includes(name))).toEqual([]);
  const { version } = JSON.parse(read("node_modules/next/package.json"));
  expect(components).toContainEqual(expect.objectContaining({ purl: `pkg:npm/next@${version}`, licenses: [{ expression: "MIT" }] }));
});

test("the notices name each of them, with the licences' own texts", () => {
  const notices = read("dist/THIRD-PARTY-NOTICES.txt");
  expect(components.filter((each) => !notices.includes(`\n${nameOf(each)} ${each.version} (`))).toEqual([]);
  for (const file of [
    "react/LICENSE",
    "next/license.md",
    "@fontsource-variable/jetbrains-mono/LICENSE",
    "next/dist/compiled/cookie/LICENSE",
  ])
    expect(notices).toContain(read(`node_modules/${file}`).trim());
});
