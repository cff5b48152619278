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
