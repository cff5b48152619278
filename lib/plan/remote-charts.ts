// The last step of a proof: what charts from outside the repository make of the changed values. The index never waits for a registry.
import { deepEqual } from "fast-equals";
import { isClusterScoped } from "@/lib/model/cluster-scoped";
import { isPortalError, orPortalError, PortalError } from "@/lib/model/errors";
import { groupedBy } from "@/lib/model/grouped-by";
import { keyOf, refOf } from "@/lib/model/resource";
import type { ComparedResource, Pair } from "@/lib/render/compare";
import { remoteReleaseOf, type RemoteRelease } from "@/lib/render/helm/remote-release";
import { outputsOf } from "@/lib/render/helm/renderer";
import { templateArchive } from "@/lib/render/helm/template";
import type { Workspace } from "@/lib/render/workspace";

export interface RemoteChartProof {
  /** The charts' outputs that differ. */
  pairs: Pair[];
  warnings: string[];
}

/** Text says why the chart could not be tried, and an error is Helm's own refusal. */
async function render(
  workspace: Workspace,
  of: ComparedResource,
  release: RemoteRelease,
): Promise<ComparedResource[] | PortalError | string> {
  const { chart, obstacle, namespace } = release;
  if (obstacle) return obstacle;
  const { archive, problem } = (await workspace.pullChart?.(chart!)) ?? { problem: "no registry may be contacted" };
  if (!archive) return problem!;
  const rendering = templateArchive(workspace, archive, { ...release, chart: chart!, name: of.resource.metadata.name });
  const outputs = await orPortalError(rendering.then((printed) => outputsOf(printed, undefined, chart!)));
  if (isPortalError(outputs)) return outputs.code === "refused" ? outputs : outputs.message.replace(/\.$/, "");
  return outputs.map(({ built, unknownFields }) => {
    const resource = isClusterScoped(refOf(built))
      ? built
      : { ...built, metadata: { ...built.metadata, namespace: built.metadata.namespace || namespace } };
    return { ...of, resource, unknownFields, isFromChart: true };
  });
}

function differing(before: ComparedResource[], after: ComparedResource[]): Pair[] {
  const [old, now] = [before, after].map((side) => groupedBy(side, ({ resource }) => keyOf(refOf(resource))));
  return [...new Set([...old!.keys(), ...now!.keys()])]
    .map((key) => ({ before: old!.get(key) ?? [], after: now!.get(key) ?? [] }))
    .filter((pair) => !deepEqual(pair.before[0]?.resource, pair.after[0]?.resource));
}

/** `compared` is all that the proof rendered. It throws `refused` for values that break a chart which rendered without them. */
export async function proveRemoteCharts(workspace: Workspace, compared: Pair[]): Promise<RemoteChartProof> {
  const placeOf = ({ environment, cluster }: ComparedResource): string => `${environment} ${cluster}`;
  const [beforeAt, afterAt] = (["before", "after"] as const).map((side) => {
    const byPlace = groupedBy(
      compared.flatMap((pair) => pair[side]),
      placeOf,
    );
    return new Map([...byPlace].map(([place, all]) => [place, all.map(({ resource }) => resource)]));
  });
  const proof: RemoteChartProof = { pairs: [], warnings: [] };
  for (const {
    before: [old],
    after: [now],
  } of compared) {
    const [earlier, release] = [
      old && remoteReleaseOf(old, beforeAt!.get(placeOf(old))!),
      now && remoteReleaseOf(now, afterAt!.get(placeOf(now))!),
    ];
    const versionOf = (each: ComparedResource | undefined): unknown => each?.resource.spec?.chart;
    if (!release || (deepEqual(earlier, release) && deepEqual(versionOf(old), versionOf(now)))) continue;
    const [before, after] = await Promise.all([earlier ? render(workspace, old!, earlier) : [], render(workspace, now!, release)]);
    // Where nothing shows that the chart renders here at all, it may only need a cluster.
    if (isPortalError(after) && Array.isArray(before) && earlier?.chart === release.chart) throw after;
    const fault = [after, before].find((side) => !Array.isArray(side)) as PortalError | string | undefined;
    if (fault === undefined) proof.pairs.push(...differing(before as ComparedResource[], after as ComparedResource[]));
    else {
      const why = typeof fault === "string" ? `, because ${fault}.` : `. ${fault.message}`;
      proof.warnings.push(`The values of ${now!.resource.metadata.name} are proven, but the templates are unchecked${why}`);
    }
  }
  return proof;
}
