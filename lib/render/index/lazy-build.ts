import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { mayRender } from "../kustomize/may-render";
import { wildcardOf } from "./roots";
import { batchesOf, renderPending, unitsOf, type Root, type RenderIndex, type EnvironmentIndex } from "./render-index";
import type { Workspace } from "../workspace";

/** What is looked for: resources of that name, and all of that `*` directory or from that file. */
export interface Sought {
  name: string;
  home?: string;
  file?: string;
}

/** Builds the roots that a deferred survey has left unbuilt and that may hold what is sought. Any other survey has none. */
export async function lazyBuild(
  workspace: Workspace,
  survey: RenderIndex,
  { environment, roots }: EnvironmentIndex,
  sought: Sought,
): Promise<void> {
  const { name, home, file } = sought;
  async function isNeeded([path, { units }]: [string, Root]): Promise<boolean> {
    const own = wildcardOf(environment, path);
    // A directory that is named like the resource takes the blame for its absence, if it does not build.
    if (own === undefined || own === home || name.includes(own)) return true;
    for (const { unbuilt, placed, files } of units) {
      if (file !== undefined && files.includes(file)) return true;
      if (placed.some(({ resource }) => resource.metadata.name === name)) return true;
      if (unbuilt && (await mayRender(workspace, unbuilt, name))) return true;
    }
    return false;
  }

  const waiting = [...roots].filter(([, { units }]) => units.some(({ unbuilt }) => unbuilt));
  const verdicts = await pLimit(256).map(waiting, isNeeded);
  const needed = waiting.filter((_, index) => verdicts[index]);
  const pending = needed.flatMap(([root, { units }]) =>
    units.flatMap((unit) => (unit.unbuilt ? [{ root, inputs: unit.unbuilt, unit }] : [])),
  );
  await pLimit(availableParallelism() + 1).map(batchesOf(pending), (batch) => renderPending(workspace, environment, batch, survey.groups));
  for (const { unit } of pending) delete unit.unbuilt;
  survey.hasPassingFailure ||= [...unitsOf(needed.map(([, root]) => root))].some(({ failure }) => failure?.isPassing);
}
