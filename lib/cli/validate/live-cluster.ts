// Reads the cluster for --cluster. No other part of `validate` uses the network.
import type { Cluster } from "@/lib/cluster/contract";
import { discoverPlural } from "@/lib/cluster/discovery";
import type { Json, Resource } from "@/lib/model/resource";
import { listAddOns } from "@/lib/policy/add-ons/gather";
import { policyQueries, readableParamKind, webhookQueries, type ObjectQuery } from "@/lib/policy/gather";
import { clusterSource, listIfAllowed, openCluster } from "../schema/cluster-source";
import type { SchemaSource } from "../schema/source";
import type { Finding } from "./findings";

export interface ClusterKnowledge {
  source?: SchemaSource;
  /** The cluster's policies, and the objects that they read. */
  definitions: Json[];
  /** What could not be read or checked. */
  findings: Finding[];
}

async function listKind(cluster: Cluster, { apiVersion, kind, plural }: ObjectQuery): Promise<Resource[] | undefined> {
  plural ??= await discoverPlural(cluster, apiVersion, kind);
  const items = plural ? await listIfAllowed<Resource>(cluster, { apiVersion, plural }) : undefined;
  return items?.map((item) => ({ ...item, apiVersion, kind }));
}

/** What has been listed decides what to list next, so this goes round until nothing new is asked for. */
async function readAddOns(cluster: Cluster): Promise<ReturnType<typeof listAddOns>> {
  const known = new Map<string, Resource[] | undefined>();
  for (;;) {
    const wanted = new Map<string, ObjectQuery>();
    const listed = listAddOns((query) => {
      const key = JSON.stringify(query);
      if (!known.has(key)) wanted.set(key, query);
      return { objects: known.get(key) ?? [], complete: known.get(key) !== undefined };
    });
    if (wanted.size === 0) return listed;
    await Promise.all([...wanted].map(async ([key, query]) => known.set(key, await listKind(cluster, query))));
  }
}

/**
 * The cluster's objects are passed on as plain documents, so a parameter that is not among them leaves its binding unchecked.
 * It cannot count as missing, because it may be in a file that this run was not given.
 */
export async function readLiveCluster(context: string | undefined): Promise<ClusterKnowledge> {
  const cluster = openCluster(context);
  const findings: Finding[] = [];
  const unchecked = (plain: string): void => void findings.push({ severity: "unchecked", reason: "Cluster", plain });
  async function list(queries: ObjectQuery[]): Promise<Resource[]> {
    const lists: Resource[][] = [];
    for (const query of new Map(queries.map((each) => [`${each.apiVersion} ${each.kind}`, each])).values()) {
      const items = await listKind(cluster, query);
      if (items) lists.push(items);
      else unchecked(`${cluster.name} does not let you list ${query.kind} objects, so they played no part.`);
    }
    return lists.flat();
  }

  const source = await clusterSource(cluster);
  if (!source.crds) unchecked(`${cluster.name} does not let you list CRDs, so its custom kinds are checked for structure only.`);
  const policies = await list([policyQueries.policies]);
  const paramKinds = policies.flatMap((policy) => readableParamKind(policy) ?? []);
  const definitions = [...policies, ...(await list([policyQueries.bindings, policyQueries.namespaces, ...paramKinds]))];
  const [configurations, addOns] = [await list(webhookQueries), await readAddOns(cluster)];
  for (const kind of addOns.unlisted) unchecked(`${cluster.name} does not let you list ${kind} constraints, so they played no part.`);
  definitions.push(...addOns.objects, ...configurations);
  const webhooks = configurations.map(({ metadata }) => metadata.name);
  if (webhooks.length > 0) unchecked(`${cluster.name} has admission webhooks, which are not called: ${webhooks.join(", ")}.`);
  return { source, definitions: definitions as Json[], findings };
}
