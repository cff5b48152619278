// Clusters are registered in Secrets, not in Git. So Argo CD's own cluster is assumed, and any other that the set itself names.
import { distinctBy } from "@/lib/model/grouped-by";
import { isJsonObject, valueAt, type Json } from "@/lib/model/resource";
import { listAt, textAt } from "../spec";
import { normalizeName } from "./go-template/text-functions";
import { holdsOnlyText, isIncomplete, type GoMap } from "./go-template/values";
import {
  childOf,
  flattened,
  interpolated,
  parameterSet,
  withValues,
  type GeneratorContext,
  type ParameterSet,
  type Written,
} from "./parameter-set";
import type { Parameters } from "./templates";

type Cluster = GeneratorContext["namedClusters"][number];

const localCluster: Cluster = { name: "in-cluster", server: "https://kubernetes.default.svc" };
const identifyingKeys = ["name", "nameNormalized", "server"];

/** The cluster that these parameters name by one of those keys. */
export function clusterNamedBy(parameters: Parameters, keys: string[]): Cluster[] {
  const [name, normalized, server] = identifyingKeys.map((key) => (keys.includes(key) ? textAt(parameters, key) : undefined));
  const known = name ?? normalized ?? server?.replace(/^https?:\/\//, "");
  if (known === undefined) return [];
  return [
    known === localCluster.name || server === localCluster.server ? localCluster : { name: known, server: server ?? `https://${known}` },
  ];
}

/** The clusters that a generator's `selector` asks for by name. */
export function clustersSelectedBy(selector: Json | undefined): Cluster[] {
  const expressions = listAt(selector, "matchExpressions").filter((each) => textAt(each, "operator") === "In");
  return identifyingKeys.flatMap((key) => {
    const listed = expressions.filter((each) => textAt(each, "key") === key).flatMap((each) => listAt(each, "values"));
    return [valueAt(selector, ["matchLabels", key]), ...listed].flatMap((value) => clusterNamedBy({ [key]: value }, [key]));
  });
}

export function selectsClustersByLabel(generator: Json | undefined): boolean {
  const selector = valueAt(generator, ["clusters", "selector"]);
  return Object.keys(valueAt(selector, ["matchLabels"]) ?? {}).length > 0 || listAt(selector, "matchExpressions").length > 0;
}

/** Any cluster that the generator selects has the labels of its `matchLabels`. What else it has is not known. */
function metadataParameters(matchLabels: Json | undefined, isGo: boolean): Parameters {
  const labels = isJsonObject(matchLabels) ? matchLabels : {};
  if (!isGo) return { ...flattened({ metadata: { labels } }), [isIncomplete]: true };
  const unknown: GoMap = { [holdsOnlyText]: true, [isIncomplete]: true };
  return { metadata: { labels: { ...labels, ...unknown }, annotations: unknown } };
}

export function clusterParameters(generator: Written, context: GeneratorContext): ParameterSet[] {
  const [matchLabels, values] = [childOf(childOf(generator, "selector"), "matchLabels"), childOf(generator, "values")];
  const parametersFor = ({ name, server }: Cluster, edit?: Written): Parameters => {
    const metadata = metadataParameters(interpolated(matchLabels, context, edit), context.templates.isGo);
    return withValues({ name, nameNormalized: normalizeName(name), server, project: "", ...metadata }, values, context, edit);
  };
  const clusters = distinctBy([localCluster, ...context.namedClusters], (cluster) => normalizeName(cluster.name));
  const facts = { shared: [values], isAssumed: true };
  if (valueAt(generator.value, ["flatList"]) === true)
    return [parameterSet((edit) => ({ clusters: clusters.map((cluster) => parametersFor(cluster, edit)) }), facts)];
  return clusters.map((cluster) => parameterSet((edit) => parametersFor(cluster, edit), facts));
}
