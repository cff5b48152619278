// The images in a Helm release's values. Charts give each as text, or split it into a map of parts.
import { dockerHub, formatImageReference, parseImageReference } from "./image-reference";
import { leavesOf } from "./json-walk";
import { isJsonObject, valueAt, type Json, type JsonObject, type Path } from "./resource";

const imagePartKeys = ["registry", "repository", "name", "tag", "digest"];

const holdsParts = (key: Path[number] | undefined): boolean => /^image$|Image$/.test(String(key));
const textOf = (parts: Json | undefined, key: string): string => String(valueAt(parts, [key]) ?? "");

/** The values that say which images run. */
export function imagePathsIn(values: Json | undefined, root: Path = []): Path[] {
  return leavesOf(values, root).flatMap(([path, value]) => {
    const isPart = holdsParts(path.at(-2)) && imagePartKeys.includes(String(path.at(-1)));
    return isPart || (typeof value === "string" && /^image(Tag)?$/.test(String(path.at(-1)))) ? [path] : [];
  });
}

/** The keys of the parts that a chart uses. It is undefined unless they make a whole reference: a name and a tag, at least. */
export function imagePartsOf(key: Path[number] | undefined, parts: Json | undefined): string[] | undefined {
  if (!holdsParts(key) || !isJsonObject(parts)) return undefined;
  const has = (part: string): boolean => Object.hasOwn(parts, part);
  const [name, another] = ["repository", "name"].filter((part) => textOf(parts, part));
  // With both a repository and a name, only the templates know how they are joined.
  if (!name || another || !has("tag")) return undefined;
  const keys = [...(textOf(parts, "registry") ? ["registry"] : []), name, ...["tag", "digest"].filter(has)];
  return keys.some((part) => typeof parts[part] === "object" && parts[part] !== null) ? undefined : keys;
}

export function joinImage(parts: Json | undefined, keys = imagePartKeys): string {
  const part = (key: string): string => (keys.includes(key) ? textOf(parts, key) : "");
  const name = ["registry", "repository", "name"].map(part).filter(Boolean).join("/");
  return formatImageReference({ name, tag: part("tag"), digest: part("digest") });
}

/** The parts with that reference in them. One that reads the same stays as it is, so that a new tag is a change of one line. */
export function withImage(parts: JsonObject, keys: string[], image: string): JsonObject {
  const [, whole = "", tag = "", digest = ""] = /^([^@]*?)(?::([^:/@]*))?(?:@(.*))?$/s.exec(image)!;
  const registry = keys.includes("registry") ? registryOf(whole, textOf(parts, "registry")) : "";
  const name = whole.startsWith(`${registry}/`) ? whole.slice(registry.length + 1) : whole;
  // A chart that has no key for the digest takes it after the tag, and some releases keep it there although the chart has one.
  const isInTag = digest !== "" && (!keys.includes("digest") || textOf(parts, "tag").includes("@"));
  // With no tag either, the colon that the chart puts before one has to be the digest's own.
  const [algorithm, hash = ""] = digest.split(":");
  const [repository, version] = !isInTag ? [name, tag] : tag ? [name, `${tag}@${digest}`] : [`${name}@${algorithm}`, hash];
  const wanted = { registry, repository, name: repository, tag: version, digest: isInTag ? "" : digest };
  const changed = Object.entries(wanted).filter(([key, text]) => keys.includes(key) && text !== textOf(parts, key));
  return { ...parts, ...Object.fromEntries(changed) };
}

/** A registry may be given with a path, which stays its own for as long as the name starts with it. */
function registryOf(name: string, present: string): string {
  if (present && name.startsWith(`${present}/`)) return present;
  return /^([^/]*[.:][^/]*|localhost)\//.exec(name)?.[1] ?? (name ? dockerHub : "");
}

/** The image nearest the top of the values. One that names a version is preferred, and one with no name is called `image`. */
export function mainImageIn(values: Json | undefined): { name: string; reference?: string } | undefined {
  const images = imagePathsIn(values)
    .filter((path) => path.at(-1) !== "imageTag")
    .sort((one, other) => one.length - other.length)
    .map((path) => {
      const parts = path.at(-1) === "image" ? { name: valueAt(values, path) } : valueAt(values, path.slice(0, -1));
      const [name, image] = [joinImage(parts, ["registry", "repository", "name"]), joinImage(parts)];
      const hasVersion = path.at(-1) === "image" ? image !== "" : image !== name;
      return {
        name: parseImageReference(name).reference?.name ?? name,
        reference: hasVersion ? (name ? image : `image${image}`) : undefined,
      };
    });
  return images.find(({ reference }) => reference) ?? images[0];
}

/**
 * The image values that a promotion writes. An image that only the destination sets stays, and a component that only the source sets up
 * is not begun in the destination.
 */
export function promotedImagePaths(source: Json, destination: Json, root: Path): Path[] {
  const imageOf = (path: Path): Path => (holdsParts(path.at(-2)) ? path.slice(0, -1) : path);
  function isShared(path: Path): boolean {
    const component = imageOf(path).slice(0, -1);
    // A list's items are matched by name when they are copied.
    if (component.length <= root.length || component.some((step) => typeof step === "number")) return true;
    const own = valueAt(source, component);
    return valueAt(destination, component) !== undefined || imagePathsIn(own).length === leavesOf(own).length;
  }
  return [
    ...imagePathsIn(valueAt(source, root), root).filter(isShared),
    ...imagePathsIn(valueAt(destination, root), root).filter((path) => valueAt(source, imageOf(path)) !== undefined),
  ];
}
