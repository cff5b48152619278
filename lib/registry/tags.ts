import { z } from "zod";
import { isImageTag } from "@/lib/model/image-reference";
import { jsonOf, RegistryError, describeStatus, type RegistryRequest, type RegistryClient } from "./client";

export interface TagList {
  tags: string[];
  moreTags: boolean;
}

/** ECR refuses larger pages. */
const pageSize = 1000;
const maxPages = 30;
const maxTags = 500;

const pageSchema = z.object({ tags: z.array(z.string()).nullable() });
/** Cosign and the referrers fallback keep signatures under tags of this shape. Nobody deploys those. */
const attachment = /^sha256-[\da-f]{64}(\.\w+)?$/;
const commitHash = /^(sha-|git-)?(?=.*[a-f])[\da-f]{7,64}$/;
const naturalOrder = new Intl.Collator("en", { numeric: true });

function rankOf(tag: string): number {
  if (/^v?\d+(\.\d+)+$/.test(tag)) return 0;
  if (commitHash.test(tag)) return 4;
  if (/^v?\d+$/.test(tag)) return 1;
  return /^v?\d/.test(tag) ? 3 : 2;
}

/**
 * Registries list tags in lexical order, without dates. This puts releases first, then build numbers, names, variants and release
 * candidates, and commit hashes last.
 */
export function orderTags(tags: Iterable<string>): string[] {
  return [...new Set(tags)]
    .filter((tag) => isImageTag(tag) && !attachment.test(tag))
    .map((tag) => ({ tag, rank: rankOf(tag), bare: tag.replace(/^v(?=\d)/, "") }))
    .sort((a, b) => a.rank - b.rank || naturalOrder.compare(a.bare, b.bare) * (a.rank === 2 ? 1 : -1))
    .map(({ tag }) => tag);
}

export async function listTags(client: RegistryClient, lookup: Pick<RegistryRequest, "repository" | "signal">): Promise<TagList> {
  const pages: string[][] = [];
  let path: string | undefined = `tags/list?n=${pageSize}`;
  try {
    while (path && pages.length < maxPages) {
      const answer = await client({ ...lookup, path });
      if (answer.status === 404) return { tags: [], moreTags: false };
      if (answer.status !== 200) throw new RegistryError(describeStatus(answer.status));
      pages.push(jsonOf(answer, pageSchema).tags ?? []);
      path = /<([^>]+)>\s*;\s*rel="?next"?/.exec(answer.headers.get("link") ?? "")?.[1];
    }
  } catch (error) {
    // If a later page fails, the tags read so far are still useful.
    if (pages.length === 0) throw error;
  }
  const tags = orderTags(pages.flat());
  return { tags: tags.slice(0, maxTags), moreTags: path !== undefined || tags.length > maxTags };
}
