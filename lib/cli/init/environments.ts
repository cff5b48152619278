// Groups the deployed directories into environments, each with one name, one path and its namespaces.
import { posix } from "node:path";
import type { SyncedDirectory } from "@/lib/syncers/declared";

export interface DeployedDirectory extends SyncedDirectory {
  /** The names of the resources of offered kinds in the directory. */
  names: string[];
  namespaces: string[];
}

export interface DraftEnvironment {
  name: string;
  path: string;
  members: DeployedDirectory[];
}

/** In the order in which changes usually travel. */
const stages = [
  /^(local|sandbox|dev|develop|development)$/,
  /^(test|testing|qa|int|integration)$/,
  /^(stage|staging|stg|uat|preprod|canary)$/,
  /^(prod|production|prd|live)$/,
];

/** The position in `stages` of the stage that a name suggests, or -1 if it suggests none. */
export function stageOf(text: string): number {
  const words = text
    .toLowerCase()
    .replace(/(pre|non)-prod/, "preprod")
    .split(/[^a-z]+/);
  return stages.findIndex((stage) => words.some((word) => stage.test(word)));
}

/** The path with a `*` for the directory that is named after a resource, where there is one. */
function patternOf({ path, names }: DeployedDirectory): string | undefined {
  const segments = path.split("/");
  const index = segments.findIndex((segment) =>
    names.some((name) => name === segment || (stageOf(segment) < 0 && `-${name}-`.includes(`-${segment}-`))),
  );
  return index < 0 || new Set(names).size > 1 ? undefined : segments.with(index, "*").join("/");
}

function nameOf(path: string, members: DeployedDirectory[]): string {
  const segments = path.split("/").filter((segment) => segment !== "*" && segment !== ".");
  const staged = segments.findLast((segment) => stageOf(segment) >= 0);
  const ofNamespace = members
    .flatMap(({ namespaces }) => namespaces)
    .flatMap((namespace) => namespace.split("-"))
    .find((word) => stageOf(word) >= 0);
  return staged ?? ofNamespace ?? (path.endsWith("*") ? undefined : segments.at(-1)) ?? "default";
}

export function draftEnvironments(deployed: DeployedDirectory[]): DraftEnvironment[] {
  const patterns = [...new Set(deployed.flatMap((each) => patternOf(each) ?? []))];
  const fits = (pattern: string, path: string): boolean => {
    const [wanted, segments] = [pattern.split("/"), path.split("/")];
    return (
      wanted.length === segments.length &&
      wanted.every((part, index) => part === segments[index] || (part === "*" && stageOf(segments[index]!) < 0))
    );
  };
  const byPath = new Map<string, DeployedDirectory[]>();
  for (const each of deployed) {
    const path = patterns.find((pattern) => fits(pattern, each.path)) ?? each.path;
    if (!byPath.has(path)) byPath.set(path, []);
    byPath.get(path)!.push(each);
  }
  const drafts = [...byPath].map(([path, members]) => ({ name: nameOf(path, members), path, members }));
  const taken = new Set<string>();
  const named = drafts.map((draft) => {
    const namesakes = drafts.filter((other) => other !== draft && other.name === draft.name);
    const own = draft.path
      .split("/")
      .findLast((segment) => segment !== "*" && namesakes.every(({ path }) => !path.split("/").includes(segment)));
    const wanted = namesakes.length > 0 ? `${draft.name}-${own ?? posix.basename(draft.path)}` : draft.name;
    const base =
      wanted
        .replace(/[^\w.-]+/g, "-")
        .slice(0, 58)
        .replace(/^[\W_]+|[\W_]+$/g, "") || "default";
    let name = base;
    for (let count = 2; taken.has(name); count++) name = `${base}-${count}`;
    taken.add(name);
    return { ...draft, name };
  });
  // An environment with no known stage goes just before production, because changes never start in production.
  const rank = ({ name }: DraftEnvironment): number => (stageOf(name) < 0 ? stages.length - 1.5 : stageOf(name));
  return named.sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name));
}
