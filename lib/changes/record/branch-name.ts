// A change's branch is also the lock on its resource. docs/changes.md has the format, which every release reads.
import { branchPrefix } from "@/lib/git/mirror";
import type { ResourceAddress } from "@/lib/model/links";
import { addressKey, sha256 } from "./record";

/** What the branches of every change to that resource begin with. */
export function branchPrefixOf(address: ResourceAddress): string {
  const slug = (...words: string[]): string =>
    words
      .join("-")
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .slice(0, 80)
      .replace(/-$/, "");
  // Different resources can have the same slug, so the hash tells them apart.
  return `${branchPrefix}${slug(address.environment)}/${slug(address.kind, address.namespace, address.name)}-${sha256(addressKey(address)).slice(0, 10)}/`;
}

export function branchFor(address: ResourceAddress, attempt: number): string {
  return `${branchPrefixOf(address)}${attempt}`;
}

/** Undefined when the branch is not one of that resource's. */
export function attemptOf(branch: string, address: ResourceAddress): number | undefined {
  const prefix = branchPrefixOf(address);
  return branch.startsWith(prefix) && /^[1-9]\d{0,8}$/.test(branch.slice(prefix.length)) ? Number(branch.slice(prefix.length)) : undefined;
}
