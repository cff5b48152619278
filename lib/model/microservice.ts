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

/** The host of a resource that is a service. */
export function hostOf(resource: Resource): string | undefined {
  return isMicroservice(resource) && typeof resource.spec?.host === "string" ? resource.spec.host : undefined;
}

/** A resource as it may be copied to another environment. A host can point to only one service. */
export function withoutHost(resource: Resource): Resource {
  if (!hostOf(resource)) return resource;
  const { host: _host, ...spec } = resource.spec!;
  return { ...resource, spec };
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

/** A Secret that Git declares. */
export interface DeclaredSecret {
  name: string;
  /** What declares it, such as `ExternalSecret`. */
  source: string;
  keys: string[];
  /** Git does not tell all of its keys. */
  mayHaveMore: boolean;
}

/** What a service can choose from in one namespace. `sizes` and `domains` are absent while the operator's settings are not known. */
export interface ServiceOptions {
  /** What each size means, in words. The empty name stands for no size. */
  sizes?: Record<string, string>;
  domains?: string[];
  secrets: DeclaredSecret[];
}

/** One of the objects that the operator would make of the service with that name. */
export interface ChildManifest {
  environment: string;
  namespace: string;
  name: string;
  kind: string;
  yaml: string;
}
