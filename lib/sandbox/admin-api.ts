import type { IncomingMessage } from "node:http";
import { Agent, request as httpsRequest } from "node:https";
import { text } from "node:stream/consumers";
import type { V1APIResource, V1APIResourceList, V1CustomResourceDefinition } from "@kubernetes/client-node";
import { isCrd } from "@/lib/model/crd";
import type { Resource } from "@/lib/model/resource";
import { waitFor } from "./processes";

type Identity = Pick<Resource, "apiVersion" | "kind" | "metadata">;

/** A client for the sandbox's API server, with an administrator's rights. */
export interface AdminApi {
  /** PATCH is a merge patch unless a content type is given. An error response rejects with its `status` and `body`. */
  request<Answer = Resource>(method: string, path: string, body?: unknown, contentType?: string): Promise<Answer>;
  /** Applies the documents in order with server-side apply, and waits until any CRD among them is served. */
  apply(...documents: object[]): Promise<void>;
  pathOf(resource: Identity): Promise<string>;
  close(): void;
}

export function connectAsAdmin(url: string, ca: string, token: string): AdminApi {
  const agent = new Agent({ ca, keepAlive: true, maxSockets: 64 });
  const kinds = new Map<string, V1APIResource>();

  async function request<Answer = Resource>(method: string, path: string, body?: unknown, contentType?: string): Promise<Answer> {
    const type = contentType ?? (method === "PATCH" ? "application/merge-patch+json" : "application/json");
    const payload = body === undefined ? "" : JSON.stringify(body);
    const headers = { authorization: `Bearer ${token}`, "content-type": type, "content-length": Buffer.byteLength(payload) };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      httpsRequest(url + path, { method, agent, headers, signal: AbortSignal.timeout(90_000) }, resolve)
        .on("error", reject)
        .end(payload);
    });
    const content = await text(response);
    const answer = response.headers["content-type"]?.includes("json") ? JSON.parse(content) : content;
    if (response.statusCode! < 300) return answer;
    throw Object.assign(new Error(answer.message ?? `${method} ${path}: ${content}`), { status: response.statusCode, body: answer });
  }

  async function pathOf({ apiVersion, kind, metadata }: Identity): Promise<string> {
    const base = apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
    if (!kinds.has(`${base} ${kind}`)) {
      const { resources } = await request<V1APIResourceList>("GET", base);
      for (const resource of resources) if (!resource.name.includes("/")) kinds.set(`${base} ${resource.kind}`, resource);
    }
    const found = kinds.get(`${base} ${kind}`);
    if (!found) throw new Error(`The cluster does not serve ${kind} in ${apiVersion}.`);
    const scope = found.namespaced ? `/namespaces/${encodeURIComponent(metadata.namespace ?? "default")}` : "";
    return `${base}${scope}/${found.name}/${encodeURIComponent(metadata.name)}`;
  }

  async function apply(...documents: object[]): Promise<void> {
    for (const document of documents) {
      const path = await pathOf(document as Resource);
      await request("PATCH", `${path}?fieldManager=sandbox&force=true`, document, "application/apply-patch+yaml");
      if (!isCrd(document)) continue;
      const { group, names, versions } = document.spec;
      await waitFor(`${document.metadata.name} to be served`, async () => {
        for (const { name } of versions.filter(({ served }) => served)) {
          await pathOf({ apiVersion: `${group}/${name}`, kind: names.kind, metadata: document.metadata });
        }
        const { status } = await request<V1CustomResourceDefinition>("GET", path);
        return status?.conditions?.some(({ type, status }) => type === "Established" && status === "True");
      });
    }
  }

  return { request, apply, pathOf, close: () => agent.destroy() };
}
