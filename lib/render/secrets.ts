import { deepEqual } from "fast-equals";
import { withValue } from "@/lib/manifests/edit";
import { isJsonObject, valueAt, type Json, type Path, type Resource } from "@/lib/model/resource";

const hidden = "(hidden)";

/** The resource without a Secret's values. Those that differ from the `earlier` version's are marked, so that a change still shows. */
export function withoutSecretValues(resource: Resource, earlier?: Resource): Resource {
  if (resource.kind !== "Secret" || resource.apiVersion !== "v1") return resource;
  const maskOf = (path: Path): string =>
    earlier && !deepEqual(valueAt(earlier, path), valueAt(resource, path)) ? "(hidden, changed)" : hidden;
  const paths = ["data", "stringData"].flatMap((field): Path[] => {
    const values = resource[field];
    return isJsonObject(values) ? Object.keys(values).map((key) => [field, key]) : [[field]];
  });
  // kubectl keeps a copy of the whole Secret in this annotation.
  const copy = ["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"];
  const present = [...paths, copy].filter((path) => valueAt(resource, path) !== undefined);
  return present.reduce((masked, path) => withValue(masked, path, maskOf(path))!, resource as Json) as Resource;
}
