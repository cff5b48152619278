import { deepEqual } from "fast-equals";
import { withValue } from "@/lib/manifests/edit";
import { orPortalError } from "@/lib/model/errors";
import { helmValuesApiVersion, helmValuesKind, isHelmValues, isWorkload } from "@/lib/model/helm-values";
import { leavesOf } from "@/lib/model/json-walk";
import { keyOf, refOf, valueAt, type Json, type JsonObject, type Resource } from "@/lib/model/resource";
import { asApplied } from "../applied";
import { resourcesPrinted } from "../program";
import { isInGroups, type Built, type Groups, type Inputs, type Renderer } from "../renderer";
import type { Sync } from "../source";
import type { Workspace } from "../workspace";
import { givenValues, readRelease } from "./release";
import { template } from "./template";
import { withDefaults } from "./values";

const hookKeys = ["helm.sh/hook", "argocd.argoproj.io/hook"];
const madeUp = "(made up anew in each render)";

export function releaseNameOf({ syncer, releaseSuffix = "" }: Sync): string {
  return syncer.name + releaseSuffix;
}

/** A hook comes and goes. What a chart makes up becomes null, which asks nothing of the cluster. */
function lastingWorkloadsIn(outputs: Built[], sync: Sync): Resource[] {
  return outputs
    .filter(({ built }) => isWorkload(built) && !hookKeys.some((key) => built.metadata.annotations?.[key]))
    .map((output) => asApplied(output, sync))
    .map(
      ({ resource, unknownFields = [] }) =>
        unknownFields.reduce((known, path) => withValue(known, path, null)!, resource as Json) as Resource,
    );
}

function helmValuesOf({ source: { sync }, files }: Inputs, spec: JsonObject | undefined, outputs?: Built[]): Built {
  return {
    release: { settings: sync!.settings, readsFiles: files.size > 0, workloads: outputs && lastingWorkloadsIn(outputs, sync!) },
    built: { apiVersion: helmValuesApiVersion, kind: helmValuesKind.kind, metadata: { name: releaseNameOf(sync!) }, spec: spec ?? {} },
  };
}

/** Masks what differs between two renders of the same input, and drops a resource whose very name does. */
function withoutChance(first: Built[], second: Built[]): Built[] {
  const twins = new Map(second.map(({ built }) => [keyOf(refOf(built)), built]));
  return first.flatMap(({ built }): Built[] => {
    const twin = twins.get(keyOf(refOf(built)));
    if (!twin || deepEqual(twin, built)) return twin ? [{ built }] : [];
    const unknownFields = leavesOf(built).flatMap(([path, value]) => (valueAt(twin, path) === value ? [] : [path]));
    return [{ built: unknownFields.reduce((masked, path) => withValue(masked, path, madeUp)!, built as Json) as Resource, unknownFields }];
  });
}

/** The resources in one or two renders of a chart. */
export async function outputsOf(printed: string[], groups: Groups, path: string): Promise<Built[]> {
  const [first, second] = await Promise.all(printed.map((output) => resourcesPrinted(output, groups, path)));
  return second ? withoutChance(first!, second) : first!;
}

async function renderRelease(workspace: Workspace, unit: Inputs, groups: Groups): Promise<Built[]> {
  const release = unit.release!;
  const isWanted = ({ built }: Built): boolean => isInGroups(groups, built);
  if (!release.chart) return [helmValuesOf(unit, withDefaults(release.defaults?.values ?? {}, givenValues(release)))].filter(isWanted);
  const parsed = groups?.includes(helmValuesKind.group) ? [...groups, "apps"] : groups;
  const outputs = await outputsOf(await template(workspace, unit), parsed, unit.path);
  return outputs
    .filter(isWanted)
    .map((output) =>
      isHelmValues(refOf(output.built)) ? helmValuesOf(unit, output.built.spec, outputs) : { ...output, isFromChart: true },
    );
}

/** A release of an Application: its values as one resource and, where the chart is at hand, what the templates make of them. */
export const helmRenderer: Renderer = {
  async readInputs(recorder, { path }) {
    const { settings, source } = recorder.inputs;
    recorder.note([settings, source.sync!.syncer.name, source.sync!.namespace]);
    recorder.inputs.release = await readRelease(recorder, path);
  },

  render: (workspace, units, groups) => Promise.all(units.map((unit) => orPortalError(renderRelease(workspace, unit, groups)))),
};
