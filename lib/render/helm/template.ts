// Runs the real `helm template` on a copy of a chart, with no network and no cluster.
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { PortalError } from "@/lib/model/errors";
import { helmValuesApiVersion, helmValuesKind } from "@/lib/model/helm-values";
import { valueAt } from "@/lib/model/resource";
import { listAt, textAt } from "@/lib/syncers/spec";
import { runRenderer, shortened } from "../program";
import type { Inputs } from "../renderer";
import { Scratch } from "../scratch";
import type { Workspace } from "../workspace";
import { givenValues } from "./release";

const timeoutMs = 60_000;
/** With this added to the chart, Helm itself says what the values come to, with those of subcharts. */
const valuesTemplate = `apiVersion: ${helmValuesApiVersion}\nkind: ${helmValuesKind.kind}\nmetadata: {name: values}\nspec: {{ toJson .Values }}\n`;
const usesChance = /\b(rand[A-Z]\w*|gen[A-Z]\w*|uuidv4|shuffle|htpasswd|bcrypt|encryptAES|now|ago)\b/;

function argumentsFor({ settings, source, release }: Inputs): string[] {
  const { syncer, namespace } = source.sync!;
  const option = (flag: string, value: string | undefined): string[] => (value ? [`--${flag}=${value}`] : []);
  const isSet = (setting: string): boolean => valueAt(settings, ["helm", setting]) === true;
  // Values go by standard input, since they may be secret. A number from there is a float, which a template prints as 1e+06.
  const integers = release!.parameters.filter(({ value }) => typeof value === "number");
  return [
    `--name-template=${textAt(settings, "helm", "releaseName") ?? syncer.name}`,
    ...option("namespace", textAt(settings, "helm", "namespace") ?? namespace),
    ...option("kube-version", textAt(settings, "helm", "kubeVersion")),
    ...listAt(settings, "helm", "apiVersions").flatMap((version) => option("api-versions", String(version))),
    ...(isSet("skipCrds") ? [] : ["--include-crds"]),
    ...(isSet("skipTests") ? ["--skip-tests"] : []),
    ...(isSet("skipSchemaValidation") ? ["--skip-schema-validation"] : []),
    "--values=-",
    ...integers.map(({ name, value }) => `--set=${name}=${value}`),
  ];
}

/** What Helm prints. It is two renders where a template may make up random values or dates, so that those can be told. */
export async function template(workspace: Workspace, unit: Inputs): Promise<string[]> {
  const known = workspace.built.get(unit.digest);
  if (known !== undefined) return JSON.parse(known) as string[];
  const { tree, release, path } = unit;
  const scratch = new Scratch(workspace.scratchDir);
  try {
    const texts = new Map<string, string>();
    for (const [name, entry] of release!.chart!) {
      const content = await tree.read(entry);
      scratch.write(`repository/${name}`, content);
      texts.set(name, name.endsWith(".tgz") ? "" : String(content));
    }
    scratch.write(`repository/templates/${unit.digest.replace(/\W/g, "")}.yaml`, valuesTemplate);
    const hasArchives = [...texts.keys()].some((name) => name.endsWith(".tgz"));
    const has = (files: RegExp, pattern: RegExp): boolean => [...texts].some(([name, text]) => files.test(name) && pattern.test(text));
    // Helm fetches whatever a schema refers to.
    const mayFetch =
      hasArchives ||
      has(/values\.schema\.json$/, /"\$(ref|dynamicRef)"\s*:\s*"[^#]|"\$schema"\s*:\s*"(?!https?:\/\/json-schema\.org\/)|\\u00/);
    const args = [
      "template",
      join(scratch.directory, "repository"),
      ...argumentsFor(unit),
      ...(mayFetch ? ["--skip-schema-validation"] : []),
    ];
    const home = join(scratch.directory, "home");
    const env = { PATH: process.env.PATH, HOME: home, KUBECONFIG: home } as unknown as NodeJS.ProcessEnv;

    async function run(): Promise<string> {
      const { exitCode, stdout, stderr } = await runRenderer(
        "helm",
        args,
        { env, timeoutMs, input: JSON.stringify(givenValues(release!)) },
        path,
      );
      if (exitCode === 0) return String(stdout);
      const complaint = shortened(scratch.withoutOwnPath(stderr).replace(/^Use --debug.*/m, ""));
      throw new PortalError("refused", { message: `The chart ${path} does not render for ${unit.source.sync!.syncer.name}: ${complaint}` });
    }
    const outputs = [await run()];
    if (has(/templates\//, /\{\{[^}]*\bnow\b/)) await delay(1_001 - (Date.now() % 1_000));
    if (hasArchives || has(/templates\//, usesChance) || usesChance.test(JSON.stringify(givenValues(release!)))) outputs.push(await run());
    workspace.built.set(unit.digest, JSON.stringify(outputs));
    return outputs;
  } finally {
    await scratch.remove();
  }
}
