// The Ingress or HTTPRoute that sends a host's requests to a service.
import type { V1IngressSpec } from "@kubernetes/client-node";
import type { NamespaceSettings } from "@/lib/config/operator-settings";
import { groupOf, valueAt, type Resource } from "@/lib/model/resource";
import { collections, type Microservice } from "./kinds";

type AnyResource = Resource<unknown, unknown>;

export function isRoute({ apiVersion, kind }: AnyResource): boolean {
  return (kind === "Ingress" || kind === "HTTPRoute") && groupOf(apiVersion) === groupOf(collections[kind].apiVersion);
}

/** The hosts that an Ingress or an HTTPRoute serves. Any other object has none. */
export function hostsOf(object: AnyResource): string[] {
  const listed = isRoute(object) && valueAt(object, ["spec", object.kind === "Ingress" ? "rules" : "hostnames"]);
  const hosts = Array.isArray(listed) ? listed.map((each) => (object.kind === "Ingress" ? valueAt(each, ["host"]) : each)) : [];
  return hosts.filter((host) => typeof host === "string");
}

export function routeFor({ metadata: { name }, spec }: Microservice, { hosts }: NamespaceSettings): ["Ingress" | "HTTPRoute", object] {
  const { host, port } = spec!;
  if (hosts.gateway) return ["HTTPRoute", { parentRefs: [hosts.gateway], hostnames: [host], rules: [{ backendRefs: [{ name, port }] }] }];
  const { className, tlsSecret } = hosts.ingress;
  const ingress: V1IngressSpec = {
    ingressClassName: className,
    tls: tlsSecret ? [{ hosts: [host!], secretName: tlsSecret.replaceAll("{name}", name) }] : undefined,
    rules: [{ host, http: { paths: [{ path: "/", pathType: "Prefix", backend: { service: { name, port: { name: "http" } } } }] } }],
  };
  return ["Ingress", ingress];
}
