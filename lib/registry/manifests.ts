import { createHash } from "node:crypto";
import { z } from "zod";
import type { ExposedPort } from "@/lib/model/image";
import { isImageDigest } from "@/lib/model/image-reference";
import { jsonOf, RegistryError, describeStatus, type RegistryRequest, type RegistryClient } from "./client";

type Lookup = Pick<RegistryRequest, "repository" | "signal">;

const accept = ["oci.image.index.v1", "oci.image.manifest.v1", "docker.distribution.manifest.list.v2", "docker.distribution.manifest.v2"]
  .map((type) => `application/vnd.${type}+json`)
  .join(", ");

// Digests are validated because they become part of a URL.
const digest = z.string().refine(isImageDigest);
const manifestSchema = z.object({
  schemaVersion: z.number(),
  config: z.object({ digest }).optional(),
  manifests: z.array(z.object({ digest, platform: z.object({ os: z.string(), architecture: z.string() }).optional() })).optional(),
});
const configSchema = z.object({ config: z.object({ ExposedPorts: z.record(z.string(), z.unknown()).nullish() }).nullish() });

/** Returns the digest of the top-level manifest, or undefined if there is no such image. */
export async function findDigest(client: RegistryClient, lookup: Lookup, tagOrDigest: string): Promise<string | undefined> {
  const call = { ...lookup, path: `manifests/${tagOrDigest}`, accept };
  // Docker Hub counts a GET against its allowance of pulls, but not a HEAD.
  const head = await client({ ...call, method: "HEAD" });
  const named = head.headers.get("docker-content-digest") ?? "";
  if (head.status === 200 && isImageDigest(named)) return named;
  const answer = [200, 405].includes(head.status) ? await client(call) : head;
  if (answer.status === 404) return undefined;
  if (answer.status !== 200) throw new RegistryError(describeStatus(answer.status));
  // Check that it is a manifest, because a proxy's sign-in page also has status 200.
  jsonOf(answer, manifestSchema);
  return `sha256:${createHash("sha256").update(answer.body).digest("hex")}`;
}

export async function readPorts(client: RegistryClient, lookup: Lookup, imageDigest: string): Promise<ExposedPort[]> {
  async function read<Output>(path: string, schema: z.ZodType<Output>): Promise<Output> {
    const answer = await client({ ...lookup, path, accept: `${accept}, */*` });
    if (answer.status !== 200) throw new RegistryError(describeStatus(answer.status));
    return jsonOf(answer, schema);
  }

  const top = await read(`manifests/${imageDigest}`, manifestSchema);
  // An index lists attestations under the platform unknown/unknown.
  const images = top.manifests?.filter(({ platform }) => platform?.os !== "unknown") ?? [];
  const linux = images.filter(({ platform }) => platform?.os === "linux");
  const chosen = linux.find(({ platform }) => platform?.architecture === "amd64") ?? linux[0] ?? images[0];
  const { config } = chosen ? await read(`manifests/${chosen.digest}`, manifestSchema) : top;
  if (!config) return [];

  const exposed = (await read(`blobs/${config.digest}`, configSchema)).config?.ExposedPorts ?? {};
  return Object.keys(exposed)
    .flatMap((key) => {
      const [, port, protocol = "TCP"] = /^(\d{1,5})(?:\/(TCP|UDP|SCTP))?$/.exec(key.toUpperCase()) ?? [];
      return Number(port) >= 1 && Number(port) <= 65535 ? [{ port: Number(port), protocol } as ExposedPort] : [];
    })
    .sort((a, b) => a.port - b.port);
}
