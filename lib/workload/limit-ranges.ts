// What a namespace's LimitRanges do to a pod with one container: they fill in its resources, and then bound them.
import type { V1LimitRangeItem } from "@kubernetes/client-node";
import type { Resource } from "@/lib/model/resource";
import { amountOf } from "@/lib/validation/native/quantity";

type Quantities = Record<string, string>;
/** The library's model renames `default`. */
type LimitRangeItem = Omit<V1LimitRangeItem, "_default"> & { default?: Quantities };
export type LimitRange = Resource<{ limits?: LimitRangeItem[] }>;

export interface Resources {
  requests: Quantities;
  limits: Quantities;
}

/** The API server gives a container that has only a limit the same request, before any LimitRange is asked. */
export function withDefaults({ requests, limits }: Partial<Resources>, ranges: LimitRange[]): Resources {
  const items = ranges.flatMap(({ spec }) => spec?.limits ?? []).filter(({ type }) => type === "Container");
  const defaults = (key: "default" | "defaultRequest"): Quantities => Object.assign({}, ...items.toReversed().map((item) => item[key]));
  return { requests: { ...defaults("defaultRequest"), ...limits, ...requests }, limits: { ...defaults("default"), ...limits } };
}

const isMore = (one: string, other: string): boolean => amountOf(one) > amountOf(other);

function breachesOf({ requests, limits }: Resources, item: LimitRangeItem): string[] {
  const had = (what: string, value: string | undefined): string => (value ? `the ${what} is ${value}` : `there is no ${what}`);
  const breaches: string[] = [];
  for (const [name, least] of Object.entries(item.min ?? {}))
    if (!requests[name] || isMore(least, requests[name]))
      breaches.push(`needs a ${name} request of at least ${least}, and ${had("request", requests[name])}`);
  for (const [name, most] of Object.entries(item.max ?? {}))
    if (!limits[name] || isMore(limits[name], most))
      breaches.push(`needs a ${name} limit of at most ${most}, and ${had("limit", limits[name])}`);
  for (const [name, ratio] of Object.entries(item.maxLimitRequestRatio ?? {})) {
    const [request, limit] = [amountOf(requests[name] ?? "0"), amountOf(limits[name] ?? "0")];
    if (request === 0n || limit === 0n || limit * amountOf("1") > request * amountOf(ratio))
      breaches.push(
        `allows a ${name} limit of at most ${ratio} times the request, and ${had("request", requests[name])} and ${had("limit", limits[name])}`,
      );
  }
  return breaches;
}

/** One sentence for each reason why the pod would be refused. */
export function limitRangeProblems(given: Partial<Resources>, ranges: LimitRange[]): string[] {
  const resources = withDefaults(given, ranges);
  const ofDefaults = Object.entries(resources.limits)
    .filter(([name, limit]) => !given.limits?.[name] && isMore(resources.requests[name] ?? "0", limit))
    .map(
      ([name, limit]) =>
        `A LimitRange gives the pods a ${name} limit of ${limit}, which is less than their request of ${resources.requests[name]}.`,
    );
  const ofBounds = ranges.flatMap(({ metadata, spec }) =>
    (spec?.limits ?? [])
      .filter(({ type }) => type === "Container" || type === "Pod")
      .flatMap((item) => breachesOf(resources, item).map((breach) => `The LimitRange ${metadata.name} ${breach}.`)),
  );
  return [...new Set([...ofDefaults, ...ofBounds])];
}
