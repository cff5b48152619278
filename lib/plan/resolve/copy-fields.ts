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
  return paths.reduce((resource, path) => withValue(resource, path, valueAt(source, path))!, destination as Json) as Resource;
}
