// The renders of two trees, resource by resource.
import { deepEqual } from "fast-equals";
import pLimit from "p-limit";
import { isPortalError, orPortalError, PortalError } from "@/lib/model/errors";
import { keyOf, refOf } from "@/lib/model/resource";
import type { ChangedUnits } from "./changed-units";
import type { RenderedResource } from "./index/render-index";
import { renderedFrom } from "./index/render-pending";
import { withoutHashes } from "./kustomize/generated-names";
import { render } from "./render";
import type { Inputs } from "./renderer";
import type { Source } from "./source";
import type { Workspace } from "./workspace";

export type ComparedResource = RenderedResource & { source: Source };

/** One identity in one cluster. More than one resource on a side means that it is declared twice. */
export interface Pair {
  before: ComparedResource[];
  after: ComparedResource[];
}

export interface Comparison {
  /** The resources of the units that differ, whether or not they do themselves. */
  pairs: Pair[];
  failures: { inputs: Inputs; error: PortalError }[];
  /** The names on either side that end in a hash. */
  generatedNames: string[];
}

/** A source that does not render on one side is left out of both. */
export async function compareUnits(workspace: Workspace, { environment, before, after }: ChangedUnits): Promise<Comparison> {
  const failures: Comparison["failures"] = [];
  // Each unit is built by itself, as a syncer builds it.
  const resourcesOf = async (inputs: Inputs): Promise<ComparedResource[]> => {
    const outputs = await orPortalError(render(workspace, inputs));
    if (isPortalError(outputs)) failures.push({ inputs, error: outputs });
    const rendered = isPortalError(outputs) ? [] : await renderedFrom(workspace, environment.name, inputs, outputs);
    return rendered.map((each) => ({ ...each, source: inputs.source }));
  };
  const limit = pLimit(4);
  const [old, now] = await Promise.all([before, after].map(async (side) => (await limit.map(side, resourcesOf)).flat()));
  const broken = new Set(failures.map(({ inputs }) => inputs.source.key));
  const pairs = new Map<string, Pair>();
  for (const [side, resources] of [
    ["before", old!],
    ["after", now!],
  ] as const) {
    for (const each of resources.filter(({ sourceKey }) => !broken.has(sourceKey))) {
      const key = `${each.cluster} ${keyOf(withoutHashes(refOf(each.resource), each.generatedNames))}`;
      if (!pairs.has(key)) pairs.set(key, { before: [], after: [] });
      pairs.get(key)![side].push(each);
    }
  }
  const generatedNames = new Set([...new Set([...old!, ...now!].map((each) => each.generatedNames))].flatMap((names) => names ?? []));
  return { pairs: [...pairs.values()], failures, generatedNames: [...generatedNames] };
}

/** Whether the two sides differ in more than the hashes of generated names. */
export function differs({ before, after }: Pair, generatedNames: string[]): boolean {
  const [old, now] = [before, after].map((side) => side.map(({ resource }) => resource));
  return !deepEqual(old, now) && !deepEqual(withoutHashes(old, generatedNames), withoutHashes(now, generatedNames));
}
