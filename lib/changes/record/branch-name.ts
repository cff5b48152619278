// A change's branch is also the lock on its resources. docs/changes.md has the format, which every release reads.
import { branchPrefix } from "@/lib/git/mirror";
import type { ResourceAddress } from "@/lib/model/links";
import { addressKey, sha256 } from "./record";

const batchPrefix = `${branchPrefix}batch/`;

function slug(...words: string[]): string {
  return words
    .join("-")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 80)
    .replace(/-$/, "");
}

/** What the branches of every change to exactly those resources begin with. */
export function branchPrefixOf(addresses: ResourceAddress[]): string {
  // Different resources can have the same slug, so the hash tells them apart.
  const hash = sha256(addresses.map(addressKey).sort().join("\n")).slice(0, 10);
  if (addresses.length > 1) return `${batchPrefix}${hash}/`;
  const { environment, kind, namespace, name } = addresses[0]!;
  return `${branchPrefix}${slug(environment)}/${slug(kind, namespace, name)}-${hash}/`;
}

export function branchFor(addresses: ResourceAddress[], attempt: number): string {
  return `${branchPrefixOf(addresses)}${attempt}`;
}

/** Undefined for a name that the portal would not give to a branch. */
export function parseBranch(branch: string): { prefix: string; attempt: number; isBatch: boolean } | undefined {
  const [, prefix, attempt] = /^(.+\/)([1-9]\d{0,8})$/.exec(branch) ?? [];
  if (!prefix) return undefined;
  // An environment may be called "batch" too, but its branches have a slug before the hash.
  const isBatch = prefix.startsWith(batchPrefix) && /^[0-9a-f]{10}\/$/.test(prefix.slice(batchPrefix.length));
  return { prefix, attempt: Number(attempt), isBatch };
}
