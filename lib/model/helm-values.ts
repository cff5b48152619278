import { formatImageReference } from "./image-reference";
import { leavesOf } from "./json-walk";
import { refOf, valueAt, type Json, type Path, type Resource, type ResourceRef } from "./resource";

/** The values of a Helm release that Argo CD renders, as a resource. No cluster has this kind. */
export const helmValuesKind = { group: "slipway.internal", kind: "HelmValues" } as const;
export const helmValuesApiVersion = `${helmValuesKind.group}/v1`;

export function isHelmValues({ group, kind }: Pick<ResourceRef, "group" | "kind">): boolean {
  return kind === helmValuesKind.kind && group === helmValuesKind.group;
}

/** Where a resource has a Helm release's values, if it is one. */
export function helmValuesPathOf(resource: Resource): Path | undefined {
  const ref = refOf(resource);
  if (isHelmValues(ref)) return ["spec"];
  return ref.kind === "HelmRelease" && ref.group === "helm.toolkit.fluxcd.io" ? ["spec", "values"] : undefined;
}

/** The values that say which images run: `image` as text, or the parts that charts split it into. */
export function imagePathsIn(values: Json | undefined, root: Path = []): Path[] {
  return leavesOf(values, root).flatMap(([path, value]) => {
    const [parent, key] = path.slice(-2).map(String);
    const isPart = /^image$|Image$/.test(parent ?? "") && ["registry", "repository", "name", "tag", "digest"].includes(key!);
    return isPart || (typeof value === "string" && /^image(Tag)?$/.test(String(path.at(-1)))) ? [path] : [];
  });
}

/** The image nearest the top of the values, as one reference. */
export function mainImageIn(values: Json | undefined): string | undefined {
  const hasVersion = (path: Path): boolean => ["image", "tag", "digest"].includes(String(path.at(-1))) && Boolean(valueAt(values, path));
  const [path] = imagePathsIn(values)
    .filter(hasVersion)
    .sort((one, other) => one.length - other.length);
  if (!path || path.at(-1) === "image") return path && String(valueAt(values, path));
  const part = (key: string): string | undefined => String(valueAt(values, path.with(-1, key)) ?? "") || undefined;
  const name = [part("registry"), part("repository") ?? part("name")].filter(Boolean).join("/");
  return formatImageReference({ name: name || "image", tag: part("tag"), digest: part("digest") });
}
