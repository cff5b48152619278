import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { mayRender } from "../kustomize/may-render";
import type { Workspace } from "../workspace";
import { batchesOf, renderPending, unitsOf, type EnvironmentIndex, type RenderIndex, type Root } from "./render-index";
import { wildcardOf } from "./roots";

/** The resources of that name, and also all those in that `*` directory or from that file. */
export interface ResourceQuery {
  name: string;
  wildcard?: string;
  file?: string;
}

/** Builds those of a lazy index's unbuilt roots that may hold the resources asked for. */
export async function lazyBuild(
  workspace: Workspace,
  index: RenderIndex,
  { environment, roots }: EnvironmentIndex,
  query: ResourceQuery,
): Promise<void> {
  const { name, wildcard, file } = query;
  async function isNeeded([path, { units }]: [string, Root]): Promise<boolean> {
    const own = wildcardOf(environment, path);
    // A directory that is named like the resource is always built, since its failure would explain why the resource is missing.
    if (own === undefined || own === wildcard || name.includes(own)) return true;
    for (const { unbuilt, resources, files } of units) {
      if (file !== undefined && files.includes(file)) return true;
      if (resources.some(({ resource }) => resource.metadata.name === name)) return true;
      if (unbuilt && (await mayRender(workspace, unbuilt, name))) return true;
    }
    return false;
  }

  const waiting = [...roots].filter(([, { units }]) => units.some(({ unbuilt }) => unbuilt));
  const verdicts = await pLimit(256).map(waiting, isNeeded);
  const needed = waiting.filter((_, position) => verdicts[position]);
  const pending = needed.flatMap(([root, { units }]) =>
    units.flatMap((unit) => (unit.unbuilt ? [{ root, inputs: unit.unbuilt, unit }] : [])),
  );
  await pLimit(availableParallelism() + 1).map(batchesOf(pending), (batch) => renderPending(workspace, environment, batch, index.groups));
  for (const { unit } of pending) delete unit.unbuilt;
  index.hasTransientFailure ||= [...unitsOf(needed.map(([, root]) => root))].some(({ failure }) => failure?.isTransient);
}
