/** A container image's name, in its parts. */
export interface ImageReference {
  /** Everything before the tag, as it was written: `nginx`. */
  name: string;
  /** With its port, and with the defaults filled in: `docker.io`. */
  host: string;
  /** The path on that host: `library/nginx`. */
  repository: string;
  tag?: string;
  digest?: string;
}

/** Either the reference, or a sentence that names what is wrong with the text and the mend. */
export type ParsedImage = { reference: ImageReference; problem?: undefined } | { reference?: undefined; problem: string };

export const dockerHub = "docker.io";
const mostReferenceLength = 600;

const hostPattern = /^([a-z\d]([a-z\d-]*[a-z\d])?(\.[a-z\d]([a-z\d-]*[a-z\d])?)*|\[[a-f\d:]+\])(:\d{1,5})?$/i;
const pathPartPattern = /^[a-z\d]+(([._]|__|-+)[a-z\d]+)*$/;
const tagPattern = /^\w[\w.-]{0,127}$/;
const digestPattern = /^(sha256:[a-f\d]{64}|sha384:[a-f\d]{96}|sha512:[a-f\d]{128})$/;
const pullCommand =
  /^(?:[$#>] )?(?:sudo )?(?:docker|podman|nerdctl|crictl) (?:image )?(?:pull|push) (?:(?:--platform \S+|-\S+) )*(\S+)(?: -.*)?$/;

/** What people paste, down to the reference: `docker pull …`, a line of YAML, quotes, a scheme, stray spaces. Safe to repeat. */
export function tidyImageReference(pasted: string): string {
  const line = pasted
    .replace(/[\u200b-\u200d\u2060]/g, "")
    .replace(/\\\r?\n/g, " ")
    .replace(/\s+/g, " ")
    .trim();
  const unquoted = (text: string): string => text.replace(/^["'`“‘]+ ?| ?["'`”’]+[,;]?$/g, "");
  const bare = unquoted(line.replace(/^(- )?"?image"?: |^FROM (--\S+ )*| AS \S+$| #.*$/gi, ""));
  return unquoted(pullCommand.exec(bare)?.[1] ?? bare)
    .replace(/^(https?|docker|oci|docker-pullable):\/\//, "")
    .replace(/ ?([:@/]) ?/g, "$1");
}

export function isImageTag(text: string): boolean {
  return tagPattern.test(text);
}

export function isImageDigest(text: string): boolean {
  return digestPattern.test(text);
}

/** One spelling for each registry. */
export function canonicalHost(host: string): string {
  return /^((index|registry-1)\.)?docker\.io$/i.test(host) ? dockerHub : host.toLowerCase();
}

/** Takes the text as it is: tidy it first where it was pasted. */
export function parseImageReference(text: string): ParsedImage {
  if (text === "") return { problem: "Give an image, such as registry.example.com/team/app:1.2.3." };
  if (text.length > mostReferenceLength)
    return { problem: "This is too long for an image reference. Give only the name and its tag or digest." };
  if (/\s/.test(text)) return { problem: "An image reference has no spaces. Give only the name and its tag or digest." };
  const [, name = "", tag, digest] = /^([^@]*?)(?::([^:/@]*))?(?:@(.*))?$/.exec(text)!;
  if (digest !== undefined && !isImageDigest(digest))
    return { problem: "A digest is sha256: and 64 lower-case hex digits. Copy it again in full." };
  if (tag === "") return { problem: "The tag after the colon is missing. Add one, such as :1.2.3." };
  if (tag !== undefined && !isImageTag(tag))
    return { problem: "A tag has up to 128 letters, digits, dots, dashes and underscores, and starts with none of . and -." };
  if (name === "sha256") return { problem: "This is only a digest. Put the image's name and an @ before it." };

  const parts = name.split("/");
  const hasHost = parts.length > 1 && /[.:A-Z]|^localhost$/.test(parts[0]!);
  const host = hasHost ? canonicalHost(parts.shift()!) : dockerHub;
  if (!hostPattern.test(host))
    return { problem: `"${host}" is not a registry's host name. Write it like registry.example.com or localhost:5000.` };
  const path = parts.join("/");
  if (/[A-Z]/.test(path)) return { problem: `An image's name is in lower case. Write ${path.toLowerCase()}.` };
  if (path.length > 255 || !parts.every((part) => pathPartPattern.test(part))) {
    return { problem: "An image's name is made of lower-case letters and digits, joined by . _ - and /, up to 255 in all." };
  }
  return { reference: { name, host, repository: host === dockerHub && parts.length === 1 ? `library/${path}` : path, tag, digest } };
}

export function formatImageReference({ name, tag, digest }: Pick<ImageReference, "name" | "tag" | "digest">): string {
  return `${name}${tag ? `:${tag}` : ""}${digest ? `@${digest}` : ""}`;
}

/** The tag stays for people to read; the digest decides what runs. */
export function pinDigest(reference: ImageReference, digest: string): string {
  return formatImageReference({ ...reference, digest });
}

/** Drops any digest, which would otherwise go on deciding what runs. */
export function withTag({ name }: ImageReference, tag: string): string {
  return formatImageReference({ name, tag });
}
