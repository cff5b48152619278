import type { NamespaceSettings, Size } from "@/lib/config/operator-settings";
import type { ServiceSpec } from "@/lib/model/microservice";

/** A count, an autoscaler's range, or null where the count is left to someone else. */
export type Replicas = Size["replicas"] | null;

/** A service without a size has the replicas and resources at the top of the settings. */
export function sizeOf(
  { size }: Pick<ServiceSpec, "size">,
  settings: NamespaceSettings,
): { replicas: Replicas; resources: Size["resources"] } {
  return (size && settings.sizes[size]) || settings;
}

export function hasSeveralReplicas(replicas: Replicas): boolean {
  return replicas !== null && replicas !== 1;
}

/** Such as "2 replicas, each with 250m CPU and 512Mi memory (at most 1Gi)". */
export function describeSize({ replicas, resources: { requests, limits } }: ReturnType<typeof sizeOf>): string {
  const amounts = (["CPU", "memory"] as const).flatMap((name) => {
    const [request, limit] = [requests?.[name.toLowerCase()], limits?.[name.toLowerCase()]];
    return (request ?? limit) ? [`${request ?? limit} ${name}${request && limit && limit !== request ? ` (at most ${limit})` : ""}`] : [];
  });
  const count = replicas === null ? "Autoscaled" : typeof replicas === "object" ? `${replicas.min} to ${replicas.max}` : String(replicas);
  const share = amounts.length > 0 ? `${replicas === 1 ? "" : ", each"} with ${amounts.join(" and ")}` : "";
  return `${count} ${replicas === 1 ? "replica" : "replicas"}${share}`;
}
