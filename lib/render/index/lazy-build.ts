import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import { helmValuesKind } from "@/lib/model/helm-values";
import { releaseNameOf } from "../helm/renderer";
import { mayRender } from "../kustomize/may-render";
import type { Inputs } from "../renderer";
import type { Workspace } from "../workspace";
import { batchesOf } from "./build-index";
import { unitsOf, type EnvironmentIndex, type RenderIndex, type Root } from "./render-index";
import { renderPending } from "./render-pending";

/** The resources of that name, and also all those in that `*` directory or from that file. Without a name, it asks for everything. */
export interface ResourceQuery {
  name?: string;
  kind?: string;
  wildcard?: string;
  file?: string;
}

/** Templates can make anything. A release's values go by its own name, which is much like that of its counterparts. */
function mayBeOfRelease({ source: { sync } }: Inputs, name: string, kind: string | undefined): boolean {
  return (
    kind !== helmValuesKind.kind ||
    releaseNameOf(sync!)
      .split("-")
      .some((word) => name.split("-").includes(word))
  );
}

/** Builds those of a lazy index's unbuilt roots that may hold the resources asked for. */
export async function lazyBuild(
  workspace: Workspace,
  index: RenderIndex,
  { environment, roots }: EnvironmentIndex,
  query: ResourceQuery,
): Promise<void> {
  const { name, kind, wildcard, file } = query;
  async function isNeeded({ source: { wildcard: own }, units }: Root): Promise<boolean> {
    // A directory that is named like the resource is always built, since its failure would explain why the resource is missing.
    if (name === undefined || roots.size === 1 || (own !== undefined && (own === wildcard || name.includes(own)))) return true;
    for (const { unbuilt, resources, files } of units) {
      if (file !== undefined && files.includes(file)) return true;
      if (resources.some(({ resource }) => resource.metadata.name === name)) return true;
      if (unbuilt && (unbuilt.release ? mayBeOfRelease(unbuilt, name, kind) : await mayRender(workspace, unbuilt, name, kind))) return true;
    }
    return false;
  }

  const waiting = [...roots.values()].filter(({ units }) => units.some(({ unbuilt }) => unbuilt));
  const verdicts = await pLimit(256).map(waiting, isNeeded);
  const needed = waiting.filter((_, position) => verdicts[position]);
  const pending = [...unitsOf(needed)].flatMap((unit) => (unit.unbuilt ? [{ inputs: unit.unbuilt, unit }] : []));
  await pLimit(availableParallelism() + 1).map(batchesOf(pending), (batch) => renderPending(workspace, environment, batch, index.groups));
  for (const { unit } of pending) delete unit.unbuilt;
  index.hasTransientFailure ||= [...unitsOf(needed)].some(({ failure }) => failure?.isTransient);
}
