import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { organization } from "./gitea-api";
import type { Gitea } from "./gitea";

export const samplePorts = { "todo-api": 8080, web: 80, invoices: 3000, mailer: 8025, wiki: 8080 };
const tags = ["0.1.0", "0.2.0", "0.3.0", "0.4.0-broken", "0.4.0-crash", "broken", "crash"];
const mediaType = "application/vnd.oci.image";

const digestOf = (content: Buffer): string => `sha256:${createHash("sha256").update(content).digest("hex")}`;

export function registryOf({ url }: Pick<Gitea, "url">): string {
  return `${new URL(url).host}/${organization}`;
}

/** Pushes real OCI images with one empty layer. That is enough, because the sandbox only lists their tags and reads their ports. */
export async function pushSampleImages({ url, admin }: Gitea): Promise<void> {
  async function send(method: string, path: string, type: string, body: Buffer): Promise<void> {
    const headers = { authorization: `Basic ${btoa(`${admin.name}:${admin.token}`)}`, "content-type": type };
    const response = await fetch(`${url}/v2/${organization}/${path}`, {
      method,
      headers,
      body: new Uint8Array(body),
      signal: AbortSignal.timeout(90_000),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`Gitea's registry answered ${response.status} to ${path}: ${text}`);
  }

  async function upload(name: string, type: string, content: Buffer): Promise<object> {
    await send("POST", `${name}/blobs/uploads/?digest=${digestOf(content)}`, "application/octet-stream", content);
    return { mediaType: `${mediaType}.${type}`, digest: digestOf(content), size: content.length };
  }

  const emptyTar = Buffer.alloc(1024);
  for (const [name, port] of Object.entries(samplePorts)) {
    const layers = [await upload(name, "layer.v1.tar+gzip", gzipSync(emptyTar))];
    const settings = {
      architecture: "amd64",
      os: "linux",
      config: { ExposedPorts: { [`${port}/tcp`]: {} } },
      rootfs: { type: "layers", diff_ids: [digestOf(emptyTar)] },
    };
    const config = await upload(name, "config.v1+json", Buffer.from(JSON.stringify(settings)));
    for (const tag of tags) {
      const manifest = {
        schemaVersion: 2,
        mediaType: `${mediaType}.manifest.v1+json`,
        config,
        layers,
        annotations: { "org.opencontainers.image.version": tag },
      };
      await send("PUT", `${name}/manifests/${tag}`, manifest.mediaType, Buffer.from(JSON.stringify(manifest)));
    }
  }
}
