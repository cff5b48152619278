import picomatch from "picomatch";
import { z } from "zod";
import { microserviceCrdName } from "@/lib/model/crd";
import { PortalError } from "@/lib/model/errors";
import type { JsonObject } from "@/lib/model/resource";
import { qualifiedKind } from "./kind-entries";
import { parseSettingsFile } from "./settings-file";

const word = z.string().trim().min(1);

const repositoryPath = word
  .refine((path) => !path.startsWith("/") && !path.split("/").includes(".."), "must stay inside the repository: no leading / and no ..")
  .transform(
    (path) =>
      path
        .split("/")
        .filter((part) => part !== "" && part !== ".")
        .join("/") || ".",
  );

const directoryPattern = repositoryPath.refine(
  (path) => path.split("*").length <= 2,
  "may hold one * at most, standing for a directory per resource",
);

/** Of the two forms of `path`, the one that was meant has more to say than that it has the wrong type. */
function pathProblem(issue: z.core.$ZodRawIssue): string {
  const particular = issue.code === "invalid_union" ? issue.errors.flat().find(({ code }) => code !== "invalid_type") : undefined;
  return particular?.message ?? "give a directory, or a list of them";
}

const environmentFields = z.strictObject({
  name: word
    .regex(/^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/, "use up to 63 letters, digits, dots, dashes and underscores")
    .describe("The environment's name. It appears in URLs and branch names, so renaming it hides its earlier changes."),
  path: z
    .union([directoryPattern, z.array(directoryPattern).min(1)], { error: pathProblem })
    .optional()
    .describe("The directory that Argo CD or Flux reads, or a list of them. One * may stand for a directory for each resource."),
  entryPoints: z
    .array(repositoryPath)
    .min(1)
    .optional()
    .describe("The folders or files that declare the environment's first Argo CD or Flux objects. It holds all that follows from them."),
  syncers: z
    .array(word)
    .optional()
    .describe("The names of the environment's Applications or Flux Kustomizations, as globs. With none, `path` is read as it is."),
  recurse: z.boolean().default(false).describe("Whether the subfolders of a plain directory are read too, where no syncer says so."),
  cluster: word.optional().describe("A context of the portal's kubeconfig. The default is the current context."),
  namespaces: z.array(word).optional().describe("The environment's namespaces, as names or globs. The default is all of them."),
  substitution: z.boolean().optional().describe("Whether Flux replaces ${…} here. By default, the repository is searched for postBuild."),
  reviewers: z.array(word).default([]).describe("The accounts, or teams as org/team, that are asked to review each pull request."),
  labels: z.array(word).default([]).describe("The labels that each pull request gets."),
});

const environmentSchema = environmentFields.refine(({ path, entryPoints, syncers }) => path ?? entryPoints ?? syncers?.length, {
  path: ["path"],
  message: "is missing; give the environment a path, entryPoints or syncers",
});

const presetSchema = z.strictObject({
  name: word.describe("The text on the preset's button."),
  description: word.optional().describe("The button's tooltip."),
  values: z.record(z.string(), z.unknown()).describe("Part of a resource. A top-level key may be a dotted path.") as z.ZodType<JsonObject>,
});

const kindSchema = z.strictObject({
  kind: qualifiedKind
    .optional()
    .describe("The kind and its API group, such as Deployment.apps. A core kind, such as ConfigMap, has no dot."),
  crd: word.optional().describe("In place of kind: the CRD's name, such as microservices.platform.example.io."),
  version: word.optional().describe("The version that new resources are written in. The default is the storage version."),
  title: word.optional().describe("What the catalog and the form call the kind."),
  description: word.optional().describe("What the catalog and the form say about the kind."),
  titles: z.record(z.string(), word).default({}).describe("Labels for fields, keyed by dotted paths such as spec.image."),
  order: z.array(word).default([]).describe("Dotted paths, in the order that their fields should have within each group."),
  first: z.array(word).default([]).describe("The dotted paths of the fields to show at the top of the form."),
  images: z.array(word).optional().describe("The dotted paths of the fields that hold a container image."),
  presets: z.array(presetSchema).default([]).describe("Buttons that fill values into the form."),
  promote: z.array(word).optional().describe("The dotted paths of the fields that a promotion copies."),
  health: word.optional().describe("A CEL expression over `object` that returns ready, progressing, failed or unknown."),
});

/** Editors get this as public/slipway.schema.json. `npm run test:unit -- --update` writes that file again. */
export const platformConfigSchema = z.strictObject({
  version: z.literal(1, "this Slipway reads version 1; upgrade Slipway").default(1).describe("The version of this file's format."),
  repositoryUrls: z
    .array(word)
    .default([])
    .describe("Other addresses by which Argo CD or Flux objects name this repository, such as that of a mirror."),
  crds: z.array(repositoryPath).default([]).describe("The folders that hold CRDs."),
  policies: z.array(repositoryPath).default([]).describe("The folders that hold admission policies, their bindings and their parameters."),
  kinds: z
    .array(kindSchema.refine(({ kind, crd }) => !kind !== !crd, "needs either kind, such as Deployment.apps, or crd, but not both"))
    .min(1)
    .prefault([{ crd: microserviceCrdName }])
    .describe("The kinds that the portal offers."),
  reviews: z
    .strictObject({
      publish: z
        .boolean()
        .default(false)
        .describe("Whether each one gets the review as a comment and a commit status, and then its outcome."),
      forks: z.boolean().default(false).describe("Whether one from a fork is rendered before it is merged."),
    })
    .optional()
    .describe("How the portal treats the pull requests that it did not open."),
  environments: z
    .array(environmentSchema, "list at least one environment, each with a name and a path")
    .min(1, "list at least one environment")
    .refine((list) => new Set(list.map(({ name }) => name)).size === list.length, "two environments have the same name")
    .describe("The environments that changes go to, in promotion order."),
});

export type PlatformConfig = z.infer<typeof platformConfigSchema>;
export type Environment = PlatformConfig["environments"][number];
export type KindHints = PlatformConfig["kinds"][number];

export function parsePlatformConfig(text: string, fileName = "slipway.yaml"): PlatformConfig {
  const remedy = "See docs/settings.md, or draft the file with `slipway init`.";
  return parseSettingsFile({ name: fileName, text, remedy }, platformConfigSchema);
}

/** The configuration that the portal uses while it has no `slipway.yaml`. */
export function defaultPlatformConfig(): PlatformConfig {
  return platformConfigSchema.parse({ environments: [{ name: "default", path: "." }] });
}

export function environmentNamed(config: PlatformConfig, name: string): Environment {
  const found = config.environments.find((environment) => environment.name === name);
  if (found) return found;
  const names = config.environments.map((environment) => environment.name).join(", ");
  throw new PortalError("invalid", {
    field: "environment",
    message: `There is no environment "${name}".`,
    remedy: `Choose one of: ${names}.`,
  });
}

export function pathsOf({ path = [] }: Environment): string[] {
  return [path].flat();
}

const namespaceMatchers = new WeakMap<Environment, (namespace: string) => boolean>();

export function coversNamespace(environment: Environment, namespace: string): boolean {
  if (!environment.namespaces) return true;
  if (!namespaceMatchers.has(environment)) namespaceMatchers.set(environment, picomatch(environment.namespaces));
  return namespaceMatchers.get(environment)!(namespace);
}

/** All that decides what is rendered. */
export type Layout = Pick<PlatformConfig, "environments" | "repositoryUrls">;

/** Where an environment's resources are, in words. */
export function describeLocation(environment: Environment): string {
  const paths = pathsOf(environment);
  return (paths.length > 0 ? paths : (environment.entryPoints ?? environment.syncers ?? [])).join(", ");
}
