import { LRUCache } from "lru-cache";
import type { RegistrySettings } from "@/lib/config/registry-settings";
import { PortalError } from "@/lib/model/errors";
import type { ExposedPort, ImageReport } from "@/lib/model/image";
import { parseImageReference, tidyImageReference, type ImageReference } from "@/lib/model/image-reference";
import type { Log } from "@/lib/model/runtime";
import { describeError, createClient, type RegistryClient } from "./client";
import type { Registries } from "./contract";
import { findDigest, readPorts } from "./manifests";
import { listTags, type TagList } from "./tags";

/** This limit keeps connections from piling up when a registry hangs. */
const maxConcurrentLookups = 32;
const noTags: TagList = { tags: [], moreTags: false };

/** Creates a cache in which concurrent callers share one call. Results are cached, and failures are not. */
function createCache<Value>(ttl: number): (key: string, work: () => Promise<Value>) => Promise<Value> {
  const cache = new LRUCache<string, Promise<Value>>({ max: 1000, ttl });
  return (key, work) => {
    let result = cache.get(key);
    if (!result) {
      cache.set(key, (result = work()));
      result.catch(() => cache.delete(key));
    }
    return result;
  };
}

export function createRegistries({ registries }: RegistrySettings, log: Log, { timeoutMs = 5000 } = {}): Registries {
  const clients = new Map(registries.map((registry) => [registry.host, { client: createClient(registry), busy: 0 }]));
  // The form asks on every keystroke, so results are cached. The times are short because someone who has just pushed expects to see it.
  const tagLists = createCache<TagList>(10_000);
  const digests = createCache<string | undefined>(3000);
  const portLists = createCache<ExposedPort[]>(24 * 60 * 60 * 1000);

  async function lookUp(
    client: RegistryClient,
    { host, repository, tag = "latest", digest }: ImageReference,
  ): Promise<Omit<ImageReport, "reference">> {
    const lookup = { repository, signal: AbortSignal.timeout(timeoutMs) };
    const key = `${host}/${repository}`;
    const failed = (what: string, error: unknown): void =>
      log.warn({ image: key, cause: describeError(error), err: (error as Error).cause }, `${what} could not be read`);
    const listing = tagLists(key, () => listTags(client, lookup)).catch(() => noTags);
    try {
      const found = await digests(`${key}:${digest ?? tag}`, () => findDigest(client, lookup, digest ?? tag));
      if (!found) {
        const list = await listing;
        const problem =
          list.tags.length > 0
            ? `${repository} has no ${digest ? "image with that digest" : `tag ${tag}`} on ${host}`
            : `${host} has no such image`;
        return { state: "missing", why: `${problem}. Check the spelling, or push it first.`, ...list, ports: [] };
      }
      const ports = await portLists(`${key}@${found}`, () => readPorts(client, lookup, found)).catch((error: unknown) => {
        failed("an image's ports", error);
        return [];
      });
      return { state: "found", ...(await listing), digest: digest ?? found, ports };
    } catch (error) {
      failed("an image", error);
      return { state: "unchecked", why: `The image was not checked: ${host} ${describeError(error)}.`, ...(await listing), ports: [] };
    }
  }

  return {
    hosts: [...clients.keys()],
    async inspect(pasted) {
      const text = tidyImageReference(pasted);
      const { reference, problem } = parseImageReference(text);
      if (!reference) throw new PortalError("invalid", { field: "reference", message: problem });
      const skipped = (state: ImageReport["state"], cause: string): ImageReport => {
        return { reference: text, state, why: `The image was not checked: ${reference.host} ${cause}.`, ...noTags, ports: [] };
      };
      const registry = clients.get(reference.host);
      if (!registry) return skipped("unlisted", "is not among the registries that the portal may contact");
      if (registry.busy >= maxConcurrentLookups) return skipped("unchecked", "is still busy with other look-ups");
      registry.busy++;
      try {
        return { reference: text, ...(await lookUp(registry.client, reference)) };
      } finally {
        registry.busy--;
      }
    },
  };
}
