import { withValue } from "@/lib/manifests/edit";
import { PortalError } from "@/lib/model/errors";
import { refOf, valueAt, type Json, type Path, type Resource } from "@/lib/model/resource";
import { describeResource } from "@/lib/render/identity";

/** The destination, with the source's values at those paths. */
export function copyFields(paths: Path[], source: Resource, destination: Resource): Resource {
  if (source.sops)
    throw new PortalError("refused", {
      message: `${describeResource(refOf(source))} is encrypted with SOPS there, so its values cannot be copied.`,
      remedy: "Use `sops`.",
    });
  return paths.reduce((resource, path) => {
    const place = path.some((step) => typeof step === "number") ? pathInOther(path, source, destination) : path;
    return place ? withValue(resource, place, valueAt(source, path))! : resource;
  }, destination as Json) as Resource;
}

/** The `spec`, or for a kind such as ConfigMap or Role, which has none, the fields that it has instead. */
export function contentPathsOf(...versions: Resource[]): Path[] {
  const fields = new Set(versions.flatMap((resource) => Object.keys(resource)));
  const others = [...fields].filter((field) => !["apiVersion", "kind", "metadata", "status", "sops"].includes(field));
  return (fields.has("spec") || others.length === 0 ? ["spec"] : others).map((field) => [field]);
}

/** The same path in the destination, where a container of the same name may be at another place in its list. */
export function pathInOther(path: Path, source: Resource, destination: Resource): Path | undefined {
  const other: Path = [];
  for (const [depth, step] of path.entries()) {
    const [list, name] = [valueAt(destination, other), valueAt(source, [...path.slice(0, depth + 1), "name"])];
    const index = Array.isArray(list) && name !== undefined ? list.findIndex((item) => valueAt(item, ["name"]) === name) : step;
    if (typeof step === "number" && valueAt(list, [index]) === undefined) return undefined;
    other.push(index);
  }
  return other;
}
