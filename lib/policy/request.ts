import { groupOf, versionOf, type Resource } from "@/lib/model/resource";
import type { AdmissionRequest } from "./engine";

/** The facts about a request that policies match on. */
export interface RequestAttributes extends Pick<AdmissionRequest, "plural" | "lacksDefaults"> {
  operation: "CREATE" | "UPDATE" | "DELETE";
  group: string;
  version: string;
  /** All the versions in which the same resource is served. */
  equivalentVersions: string[];
  kind: string;
  name: string;
  /** Empty for a cluster-scoped resource. */
  namespace: string;
  resource?: Resource;
  previous?: Resource;
}

/** Undefined for a request that holds no object. */
export function attributesOf({
  plural,
  namespaced,
  versions = [],
  lacksDefaults,
  ...objects
}: AdmissionRequest): RequestAttributes | undefined {
  const [resource, previous] = [objects.resource, objects.previous].map(
    (object) => object && { ...object, metadata: object.metadata ?? {} },
  );
  const target = resource ?? previous;
  if (!target) return undefined;
  const { apiVersion, kind, metadata } = target;
  return {
    operation: !resource ? "DELETE" : previous ? "UPDATE" : "CREATE",
    group: groupOf(apiVersion),
    version: versionOf(apiVersion),
    equivalentVersions: versions,
    kind,
    plural,
    name: metadata.name,
    namespace: namespaced === false ? "" : metadata.namespace || (namespaced ? "default" : ""),
    resource,
    previous,
    lacksDefaults,
  };
}
