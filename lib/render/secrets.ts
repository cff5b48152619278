import { deepEqual } from "fast-equals";
import { withValue } from "@/lib/manifests/edit";
import { holdsSecret } from "@/lib/manifests/holds-secret";
import { isJsonObject, valueAt, type Json, type Path, type Resource } from "@/lib/model/resource";
import type { UnitFailure } from "./index/render-index";
import type { Inputs } from "./renderer";

const hidden = "(hidden)";

export const isSecret = ({ apiVersion, kind }: Resource): boolean => kind === "Secret" && apiVersion === "v1";

/** A parser or a renderer quotes what it cannot read, which may be a Secret's value. Only the place is kept then. */
export async function withoutSecretText<Failure extends UnitFailure>(failure: Failure, { tree, files, path }: Inputs): Promise<Failure> {
  if (failure.isTransient || failure.isUnsupported) return failure;
  for (const entry of files.values()) {
    if (entry.target || !holdsSecret({ text: String(await tree.read(entry).catch(() => "")) })) continue;
    const place = /^\S+:\d+(?=: )/.exec(failure.message)?.[0] ?? (failure.files.join(", ") || path);
    return { ...failure, message: `${place}: The cause is left out, since it may quote a Secret. Run \`slipway validate .\` to see it.` };
  }
  return failure;
}

/** The resource without a Secret's values. Those that differ from the `earlier` version's are marked, so that a change still shows. */
export function withoutSecretValues(resource: Resource, earlier?: Resource): Resource {
  if (!isSecret(resource)) return resource;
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
