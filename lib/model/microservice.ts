// What a service's owner writes, and the rules on it that need more than its schema. The form, the portal and the operator share them.
import type { Resource } from "./resource";

export const microserviceApiVersion = "platform.example.io/v1alpha1";
export const sizeNames = ["small", "medium", "large"] as const;
export type SizeName = (typeof sizeNames)[number];

export interface ServiceSpec {
  image: string;
  port: number;
  env?: Record<string, string>;
  secretEnv?: Record<string, { name: string; key: string }>;
  size?: SizeName;
  healthPath?: string;
  host?: string;
}

export function isMicroservice({ apiVersion, kind }: Pick<Resource, "apiVersion" | "kind">): boolean {
  return kind === "Microservice" && apiVersion === microserviceApiVersion;
}

export function isHostName(name: string): boolean {
  return name.length <= 253 && name.split(".").every((label) => /^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/.test(label));
}

/** Why a service cannot have this host, where the platform allows those domains. */
export function hostProblem(host: string, domains: string[]): string | undefined {
  if (domains.length === 0)
    return "The platform allows no public names in this namespace. Remove the host, or ask the platform team for a domain.";
  if (!domains.some((domain) => host.endsWith(`.${domain}`)))
    return `Use a name that ends in ${domains.map((domain) => `.${domain}`).join(" or ")}.`;
  return isHostName(host) ? undefined : "Each part between the dots needs 1 to 63 letters, digits or dashes, with no dash at either end.";
}
