import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { RegistrySettings } from "@/lib/config/registry-settings";
import type { ChartPuller } from "@/lib/model/helm-values";
import { parseImageReference, type ImageReference } from "@/lib/model/image-reference";
import { createClient, describeError, describeStatus, jsonOf, RegistryError, type RegistryClient } from "./client";

const chartType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
const manifestSchema = z.object({ layers: z.array(z.object({ mediaType: z.string(), digest: z.string().regex(/^sha256:[a-f\d]{64}$/) })) });
/** A form asks for a preview after each pause in typing. A failure is remembered too, but more briefly. */
const timeoutMs = 10_000;
const keepMs = { chart: 5 * 60_000, failure: 10_000 };

async function pull(client: RegistryClient, { repository, tag, digest }: ImageReference, signal: AbortSignal): Promise<Buffer> {
  async function read(path: string): ReturnType<RegistryClient> {
    const answer = await client({ repository, signal, path, accept: "application/vnd.oci.image.manifest.v1+json, */*" });
    if (answer.status !== 200) throw new RegistryError(answer.status === 404 ? "has no such chart" : describeStatus(answer.status));
    return answer;
  }
  const layer = jsonOf(await read(`manifests/${digest ?? tag}`), manifestSchema).layers.find(({ mediaType }) => mediaType === chartType);
  if (!layer) throw new RegistryError("has something other than a chart under that name");
  const { body } = await read(`blobs/${layer.digest}`);
  if (`sha256:${createHash("sha256").update(body).digest("hex")}` !== layer.digest) throw new RegistryError("sent a damaged chart");
  return body;
}

/** Pulls charts from the listed registries, and contacts no other. */
export function createChartPuller({ registries }: RegistrySettings): ChartPuller {
  const clients = new Map(registries.map((registry) => [registry.host, createClient(registry)]));
  const pulled = new LRUCache<string, ReturnType<ChartPuller>>({ max: 20, ttl: keepMs.chart });
  return async (chart) => {
    const { reference } = parseImageReference(chart);
    if (!reference) return { problem: `${chart} is not a chart's reference` };
    const client = clients.get(reference.host);
    if (!client) return { problem: `${reference.host} is not listed in SLIPWAY_REGISTRIES` };
    const known = pulled.get(chart);
    if (known) return known;
    const pulling = pull(client, reference, AbortSignal.timeout(timeoutMs)).then(
      (archive) => ({ archive }),
      (error: unknown) => {
        const failure = { problem: `${reference.host} ${describeError(error)}` };
        pulled.set(chart, Promise.resolve(failure), { ttl: keepMs.failure });
        return failure;
      },
    );
    pulled.set(chart, pulling);
    return pulling;
  };
}
