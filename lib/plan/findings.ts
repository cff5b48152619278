// What a proof showed, in words.
import { posix } from "node:path";
import { changesBetween } from "@/lib/manifests/value-changes";
import { formatPath, type Json } from "@/lib/model/resource";
import { firstFew } from "@/lib/model/words";
import type { Pair } from "@/lib/render/compare";
import type { Inputs } from "@/lib/render/renderer";
import { describeSync, type Source } from "@/lib/render/source";
import { outlivesApplication } from "@/lib/syncers/argo-cd/application";
import { describeSyncer } from "@/lib/syncers/kinds";
import { variablesLeftBehind } from "@/lib/workload/promotion";
import type { Plan, PlanItem, ResolvedItem } from "./contract";
import { changesOf, type Goal } from "./goals";
import type { Proof } from "./proof";

const mostChartLines = 12;

function chartLine({ before: [old], after: [now] }: Pair): string {
  const { resource, environment } = (now ?? old)!;
  const fields = old && now && resource.kind !== "Secret" ? changesBetween(old.resource as Json, now.resource as Json) : [];
  const shown = (value: Json | undefined): string => (value === undefined ? "unset" : JSON.stringify(value).slice(0, 100));
  const details = fields.slice(0, 3).map(({ path, before, after }) => `${formatPath(path)} from ${shown(before)} to ${shown(after)}`);
  const more = fields.length > 3 ? `, and ${fields.length - 3} more` : "";
  return `The chart ${!old ? "adds" : now ? "changes" : "removes"} ${resource.kind} ${resource.metadata.name} in ${environment}${details.length > 0 ? `: ${details.join(", ")}${more}` : ""}`;
}

export function checksOf(
  items: PlanItem[],
  sources: Source[],
  { affected, usedKustomize, fromCharts }: Proof,
): Pick<Plan, "checks" | "notes"> {
  const how = fromCharts.length > 0 ? "Rendered with helm" : usedKustomize ? "Built with kustomize" : "Read as the syncer reads it";
  const syncers = new Set(sources.flatMap(({ sync }) => (sync ? [describeSyncer(sync.syncer)] : [])));
  const unsynced = new Set(sources.flatMap(({ sync, path }) => (sync ? [] : [path])));
  const reach = unsynced.size > 0 ? [`No syncer was found for ${firstFew([...unsynced])}, so the proof covers the directory only`] : [];
  const effects = [...new Set(fromCharts.map(chartLine))].slice(0, mostChartLines);
  const checks = [
    `${how} before and after: ${affected.join(", ")}`,
    ...(syncers.size > 0 ? [`With the settings of ${firstFew([...syncers])}`] : []),
    ...reach,
    ...items.map(
      ({ target, environment, after }) =>
        `${target.kind} ${target.name} ${after ? "comes out as requested" : "is no longer rendered"} in ${environment}`,
    ),
    ...effects,
    "Nothing else changes, in any environment",
  ];
  return { checks, notes: [...reach, ...effects] };
}

function warningsAbout(
  { source: { sync, isUnread, path }, release }: Inputs,
  goal: Goal,
  edited: string[],
): (string | false | undefined)[] {
  const changesImage = changesOf(goal).some((change) => /image/i.test(change.path.join()));
  const override = edited.find((file) => posix.basename(file) === `.argocd-source-${sync?.syncer.name}.yaml`);
  return [
    isUnread && `No Argo CD or Flux object in Git reads ${path}, so this may never be applied.`,
    sync?.isAsWritten && `What applies ${describeSync(sync)} does not build, so any changes that it makes to it are unchecked.`,
    release?.missing && !sync?.chart && `The values are proven, but the templates are unchecked, because ${release.missing}.`,
    changesImage &&
      (sync?.hasImageUpdater || override) &&
      `Image automation may undo this: Argo CD Image Updater writes ${override ?? `the images of ${describeSyncer(sync!.syncer)}`}.`,
  ];
}

function promotionWarning({ copied, after, target, environment }: ResolvedItem): string | undefined {
  const lacking = copied && after ? variablesLeftBehind(copied.resource, after) : [];
  if (lacking.length === 0) return undefined;
  return `${target.name} in ${environment} lacks ${firstFew(lacking, 10)}, which it has where this version comes from. A promotion does not copy variables, so add any that the version needs.`;
}

/** `units` has each goal's unit, as it is on main. */
export function warningsOf(
  items: ResolvedItem[],
  units: Map<Goal, Inputs>,
  { differences, emptied, removed, fromCharts }: Proof,
  patch: string,
): string[] {
  const edited = differences.map(({ path }) => path);
  const policies = [...patch.matchAll(/^\+.*#.*"\$imagepolicy"\s*:\s*"([^"]*)"/gm)].map(([, policy]) => policy!);
  const isWithoutEffect = ({ release, source }: Inputs): boolean =>
    Boolean(release?.chart) && !fromCharts.some(({ before, after }) => (after[0] ?? before[0])!.sourceKey === source.key);
  const warnings = [
    ...[...units].map(
      ([{ target }, inputs]) =>
        isWithoutEffect(inputs) && `These values change nothing that the chart makes for ${target.name}. Check their spelling.`,
    ),
    ...items.map(promotionWarning),
    ...policies.map(
      (policy) =>
        `Flux image automation will rewrite this line, which has the $imagepolicy marker ${policy}. Change or suspend that policy too.`,
    ),
    ...[...units].flatMap(([goal, inputs]) => warningsAbout(inputs, goal, edited)),
    ...items.map(({ existing, before, target }) => {
      const sync = removed.find(({ key }) => key === existing?.sourceKey)?.sync;
      const outlives = sync && outlivesApplication(before!, sync);
      return outlives && `This removes ${describeSyncer(sync.syncer)}, but ${target.name} keeps running until someone deletes it.`;
    }),
    ...emptied.map(
      ({ sync }) => `This leaves nothing for ${describeSync(sync!)} to apply. Without allowEmpty, Argo CD does not sync that by itself.`,
    ),
  ];
  return [...new Set(warnings.filter((warning) => typeof warning === "string"))];
}
