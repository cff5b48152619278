import { tryGit } from "@/lib/git/git";
import { readManifests } from "@/lib/manifests/read";
import { fieldChanges } from "@/lib/model/merge-patch";
import { isInside, pathFrom } from "@/lib/model/paths";
import { formatPath, valueAt, type Json, type Path, type Resource } from "@/lib/model/resource";
import type { EnvironmentIndex } from "@/lib/render/index/render-index";
import { describeSync } from "@/lib/render/source";
import { mentionsPostBuild, optsOutOfSubstitution, variablesIn } from "@/lib/syncers/flux/variables";
import { sourceIn, type PlanTarget } from "./context";
import type { PlanSource } from "./contract";
import { invalid } from "./limits";

/** A variable that the field has already is the repository's own, so a new tag can follow `${REGISTRY}`. */
function fieldWithNewVariable(before: Resource | undefined, after: Resource): Path | undefined {
  return fieldChanges(before, after).find(({ path, before: old, after: now }) => {
    const known = variablesIn(old === undefined ? undefined : [path, old]);
    return now !== undefined && variablesIn([path, now]).some((variable) => !known.includes(variable));
  })?.path;
}

/** Whatever mentions `postBuild` counts, patches included, unless it is plainly for another environment. */
function mayExpand(document: Json, { index, environment, root }: PlanTarget): boolean {
  if (!mentionsPostBuild(document)) return false;
  const written = valueAt(document, ["spec", "path"]);
  const path = typeof written === "string" ? pathFrom(".", written.replace(/^\/+/, "")) : undefined;
  const isOfAnother = ({ environment: other, roots }: EnvironmentIndex): boolean =>
    other.name !== environment.name && [...roots.values()].some(({ source }) => source.path === path);
  return !path || isInside(path, root) || !index.environments.some(isOfAnother);
}

async function fileThatExpands(item: PlanTarget, gitDir: string, commit: string): Promise<string | undefined> {
  const { exitCode, stdout } = await tryGit(gitDir, ["grep", "-lzIF", "--no-color", "--full-name", "postBuild", commit]);
  if (exitCode > 1) return "a repository that could not be searched";
  for (const match of String(stdout).split("\0")) {
    const file = match.slice(commit.length + 1);
    if (!/\.(ya?ml|json)$/.test(file)) continue;
    const { documents, errors } = readManifests(String(await item.index.tree.read((await item.index.tree.find(file)).entry!)));
    if (errors.length > 0 || documents.some(({ value }) => mayExpand(value, item))) return file;
  }
  return undefined;
}

/** Flux fills `${…}` from Secrets that the requester may not be allowed to read. */
export async function checkSubstitution(
  { repository, commit }: PlanSource,
  item: PlanTarget,
  before: Resource | undefined,
  after: Resource,
): Promise<void> {
  const path = fieldWithNewVariable(before, after);
  const { substitution } = item.environment;
  if (!path || substitution === false || optsOutOfSubstitution(after)) return;
  const { sync } = await sourceIn(item, item.index.tree);
  // Where the syncer is not known, any file that could make Flux substitute counts.
  const evidence = substitution
    ? "slipway.yaml"
    : sync
      ? sync.variables && describeSync(sync)
      : await fileThatExpands(item, repository.gitDir, commit);
  if (!evidence) return;
  throw invalid(
    path,
    `${formatPath(path)} holds \${…}, which Flux would replace in ${item.environment.name}, going by ${evidence}.`,
    "Write the value itself.",
  );
}
