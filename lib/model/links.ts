import { withGroup, type ResourceRef } from "./resource";

export interface ResourceAddress extends ResourceRef {
  environment: string;
}

/** No namespace can be named so, which leaves it free to stand for "cluster-scoped" in a URL. */
const noNamespace = "_";

/** The resource's page. Its API route is the same path under `/api`. */
export function resourcePath({ environment, group, kind, namespace, name }: ResourceAddress): string {
  return `/resources/${[environment, withGroup(kind, group), namespace || noNamespace, name].map(encodeURIComponent).join("/")}`;
}

export type ResourceParams = Record<"environment" | "kind" | "namespace" | "name", string>;

/** The inverse of `resourcePath`, from the route's `[environment]/[kind]/[namespace]/[name]`. */
export function addressOf(params: ResourceParams): ResourceAddress {
  const [kind = "", ...group] = params.kind.split(".");
  const namespace = params.namespace === noNamespace ? "" : params.namespace;
  return { environment: params.environment, kind, group: group.join("."), namespace, name: params.name };
}

export function changePath(id: number): string {
  return `/changes/${id}`;
}
