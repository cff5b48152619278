// Everything is bundled into `dist`, so no installed package carries its own licence or shows up in an audit. The build records which
// packages went into each part, and this writes the notices and the SBOM for them.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Metafile } from "esbuild";
import { globSync } from "tinyglobby";

interface Manifest {
  name: string;
  version: string;
  license?: string;
  author?: string | { name: string };
}

const recordName = ".packages.json";
const licenceFile = /^(licen[cs]e|copying|notice)/i;
const readJson = <Value>(file: string): Value => JSON.parse(readFileSync(file, "utf8")) as Value;

/** The files that some of the output comes from. */
export function bundledFiles({ outputs }: Metafile): string[] {
  return Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs).filter((file) => inputs[file]!.bytesInOutput > 0));
}

export function recordPackages(part: string, files: string[]): void {
  const folders = files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
  writeFileSync(join("dist", part, recordName), JSON.stringify([...new Set(folders)].sort()));
}

function licenceTexts(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && licenceFile.test(entry.name))
    .map(({ name }) => readFileSync(join(folder, name), "utf8").replaceAll("\r\n", "\n").trim());
}

/** Some packages are published without their licence's text. All that they declare is then given instead. */
function declaration({ license, author }: Manifest): string {
  const holder = typeof author === "object" ? author.name : author;
  return `Its package has no licence file. It declares the licence ${license}${holder ? `, and names ${holder} as its author` : ""}.`;
}

function noticesOf(packages: (Manifest & { folder: string })[]): string {
  const usersByText = new Map<string, string[]>();
  const add = (title: string, text: string): unknown => usersByText.set(text, [...(usersByText.get(text) ?? []), title]);
  for (const each of packages) {
    add(`${each.name} ${each.version} (${each.license})`, licenceTexts(each.folder).join("\n\n") || declaration(each));
    if (each.name !== "next") continue;
    // Next.js carries its own copies of other packages, and does not say which of them end up in a page.
    const carried = globSync("dist/compiled/**/LICENSE*", { cwd: each.folder }).sort();
    for (const file of carried)
      add(`${dirname(file).replace("dist/compiled/", "")}, inside next`, licenceTexts(join(each.folder, dirname(file))).join("\n\n"));
  }
  const sections = [...usersByText].map(([text, titles]) => `${"=".repeat(80)}\n${titles.join("\n")}\n${"=".repeat(80)}\n\n${text}\n`);
  return ["Slipway includes the following software and fonts, each under its own licence.\n", ...sections].join("\n");
}

function componentOf({ name, version, license }: Manifest, type: string): { "bom-ref": string } & Record<string, unknown> {
  const purl = `pkg:npm/${name.replace("@", "%40")}@${version}`;
  const group = name.includes("/") ? dirname(name) : undefined;
  return { type, "bom-ref": purl, group, name: basename(name), version, purl, licenses: [{ expression: license }] };
}

/** CycloneDX, with no time or serial number, so that the same sources give the same file. */
function sbomOf(packages: Manifest[]): object {
  const [product, components] = [
    componentOf(readJson("package.json"), "application"),
    packages.map((each) => componentOf(each, "library")),
  ];
  const dependencies = [{ ref: product["bom-ref"], dependsOn: components.map((each) => each["bom-ref"]) }];
  return { bomFormat: "CycloneDX", specVersion: "1.5", version: 1, metadata: { component: product }, components, dependencies };
}

/** Covers every part that is in `dist`, whichever build made it. */
export function writeNotices(): void {
  const records = readdirSync("dist").map((part) => join("dist", part, recordName));
  const folders = records.filter((file) => existsSync(file)).flatMap((file) => readJson<string[]>(file));
  // A part that is yet to be built again may name a package that is no longer installed.
  const found = folders
    .filter((folder) => existsSync(folder))
    .map((folder) => ({ ...readJson<Manifest>(join(folder, "package.json")), folder }));
  const packages = [...new Map(found.map((each) => [`${each.name} ${each.version}`, each]))]
    .sort(([one], [other]) => (one < other ? -1 : 1))
    .map(([, each]) => each);
  const unlicensed = packages.filter(({ license }) => typeof license !== "string").map(({ name }) => name);
  if (unlicensed.length > 0) throw new Error(`These bundled packages declare no licence: ${unlicensed.join(", ")}.`);
  writeFileSync("dist/THIRD-PARTY-NOTICES.txt", noticesOf(packages));
  writeFileSync("dist/sbom.cdx.json", `${JSON.stringify(sbomOf(packages), null, 2)}\n`);
}
