// Runs the real `helm template` on a copy of a chart, with no network and no cluster.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { PortalError } from "@/lib/model/errors";
import { helmValuesApiVersion, helmValuesKind } from "@/lib/model/helm-values";
import { valueAt, type JsonObject } from "@/lib/model/resource";
import { listAt, textAt } from "@/lib/syncers/spec";
import { runRenderer, shortened } from "../program";
import type { Inputs } from "../renderer";
import { Scratch } from "../scratch";
import type { Sync } from "../source";
import type { Workspace } from "../workspace";
import { givenValues } from "./release";

const timeoutMs = 60_000;
const mostArchiveBytes = 32 * 1024 * 1024;
/** With this added to the chart, Helm itself says what the values come to, with those of subcharts. */
const valuesTemplate = `apiVersion: ${helmValuesApiVersion}\nkind: ${helmValuesKind.kind}\nmetadata: {name: values}\nspec: {{ toJson .Values }}\n`;
const usesChance = /\b(rand[A-Z]\w*|gen[A-Z]\w*|uuidv4|shuffle|htpasswd|bcrypt|encryptAES|now|ago)\b/;

/** What Argo CD passes to Helm, beside the values. */
export function argumentsFor(settings: JsonObject, { syncer, namespace }: Sync): string[] {
  const option = (flag: string, value: string | undefined): string[] => (value ? [`--${flag}=${value}`] : []);
  const isSet = (setting: string): boolean => valueAt(settings, ["helm", setting]) === true;
  return [
    `--name-template=${textAt(settings, "helm", "releaseName") ?? syncer.name}`,
    ...option("namespace", textAt(settings, "helm", "namespace") ?? namespace),
    ...option("kube-version", textAt(settings, "helm", "kubeVersion")),
    ...listAt(settings, "helm", "apiVersions").flatMap((version) => option("api-versions", String(version))),
    ...(isSet("skipCrds") ? [] : ["--include-crds"]),
    ...(isSet("skipTests") ? ["--skip-tests"] : []),
    ...(isSet("skipSchemaValidation") ? ["--skip-schema-validation"] : []),
  ];
}

const usesNow = /\{\{[^}]*\bnow\b/;
/** Helm fetches whatever a schema refers to. */
const refersOutside = /"\$(ref|dynamicRef)"\s*:\s*"[^#]|"\$schema"\s*:\s*"(?!https?:\/\/json-schema\.org\/)|\\u00/;

interface Rendering {
  /** What messages call the chart. */
  path: string;
  /** Equal for renderings that give the same output. */
  digest: string;
  /** The chart's files by their paths, or its archive under an empty one. */
  files(): Promise<Map<string, Buffer | string>>;
  args: string[];
  values: JsonObject;
  /** Starts the message of a failure. */
  failure: string;
}

function unpacked(archive: Buffer | string): string {
  try {
    return String(gunzipSync(archive, { maxOutputLength: mostArchiveBytes }));
  } catch (cause) {
    throw new PortalError("unavailable", { message: "the chart's archive is damaged, or holds more than 32 MiB", cause });
  }
}

/** What a chart's schemas and templates say, as far as can be told without unpacking the charts inside it. */
function textsOf(files: Map<string, Buffer | string>): { schemas: string; templates: string; hasArchives: boolean } {
  if (files.has("")) {
    const text = unpacked(files.get("")!);
    return { schemas: text, templates: text, hasArchives: text.includes(".tgz\0") };
  }
  const joined = (names: RegExp): string => [...files].flatMap(([name, content]) => (names.test(name) ? [String(content)] : [])).join("\n");
  const hasArchives = [...files.keys()].some((name) => name.endsWith(".tgz"));
  return { schemas: joined(/values\.schema\.json$/), templates: joined(/templates\//), hasArchives };
}

/** What Helm prints. It is two renders where a template may make up random values or dates, so that those can be told. */
async function print(workspace: Workspace, { digest, values, failure, ...rendering }: Rendering): Promise<string[]> {
  const known = workspace.built.get(digest);
  if (known !== undefined) return JSON.parse(known) as string[];
  const files = await rendering.files();
  const { schemas, templates, hasArchives } = textsOf(files);
  const scratch = new Scratch(workspace.scratchDir);
  try {
    for (const [name, content] of files) scratch.write(join("repository", name), content);
    const mayFetch = hasArchives || refersOutside.test(schemas);
    const args = [
      "template",
      join(scratch.directory, "repository"),
      ...rendering.args,
      "--values=-",
      ...(mayFetch ? ["--skip-schema-validation"] : []),
    ];
    const home = join(scratch.directory, "home");
    const env = { PATH: process.env.PATH, HOME: home, KUBECONFIG: home } as unknown as NodeJS.ProcessEnv;
    // Values go by standard input, since they may be secret.
    const input = JSON.stringify(values);

    async function run(): Promise<string> {
      const { exitCode, stdout, stderr } = await runRenderer("helm", args, { env, timeoutMs, input }, rendering.path);
      if (exitCode === 0) return String(stdout);
      const complaint = shortened(scratch.withoutOwnPath(stderr).replace(/^Use --debug.*/m, ""));
      throw new PortalError("refused", { message: `${failure}: ${complaint}` });
    }
    const outputs = [await run()];
    if (usesNow.test(templates)) await delay(1_001 - (Date.now() % 1_000));
    if (hasArchives || usesChance.test(templates) || usesChance.test(input)) outputs.push(await run());
    workspace.built.set(digest, JSON.stringify(outputs));
    return outputs;
  } finally {
    await scratch.remove();
  }
}

/** Renders a chart of the repository. */
export function template(workspace: Workspace, { tree, release, path, digest, settings, source }: Inputs): Promise<string[]> {
  // A number from standard input is a float, which a template prints as 1e+06.
  const integers = release!.parameters.filter(({ value }) => typeof value === "number");
  return print(workspace, {
    digest,
    path,
    async files() {
      const files = new Map<string, Buffer | string>([[`templates/${digest.replace(/\W/g, "")}.yaml`, valuesTemplate]]);
      for (const [name, entry] of release!.chart!) files.set(name, await tree.read(entry));
      return files;
    },
    args: [...argumentsFor(settings, source.sync!), ...integers.map(({ name, value }) => `--set=${name}=${value}`)],
    values: givenValues(release!),
    failure: `The chart ${path} does not render for ${source.sync!.syncer.name}`,
  });
}

/** Renders a packaged chart. `name` is that of its release. */
export async function templateArchive(
  workspace: Workspace,
  archive: Buffer,
  { chart, name, args, values }: Pick<Rendering, "args" | "values"> & { chart: string; name: string },
): Promise<string[]> {
  const digest = createHash("sha256")
    .update(archive)
    .update(JSON.stringify([args, values]))
    .digest("base64");
  const failure = `The chart ${chart} does not render for ${name}`;
  return print(workspace, { digest, path: chart, files: async () => new Map([["", archive]]), args, values, failure });
}
