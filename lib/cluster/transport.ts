import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import type { KubeConfig, V1Status } from "@kubernetes/client-node";
import { HttpsProxyAgent } from "hpagent";
import { explain, PortalError } from "@/lib/model/errors";
import { ApiError, isApiError } from "./api-error";
import type { ApiRequest } from "./contract";
import type { Credential } from "./credential-plugin";
import type { CredentialSource } from "./credentials";

const defaultTimeoutMs = 15_000;

/**
 * Resolves to the streamed response body once the server has accepted the request. `timeoutMs` is an idle timeout rather than a limit on
 * the whole request, so it also detects a watch whose connection has frozen.
 */
export type Send = (request: ApiRequest, signal?: AbortSignal) => Promise<AsyncIterable<string>>;

/**
 * client-node supplies the fixed credentials and TLS options, but Node sends the request. The library's own clients open a connection for each
 * call, rename keys in CRDs, and cannot abort a watch that gets no response.
 */
export function createTransport(config: KubeConfig, credentials?: CredentialSource): Send {
  const { server, proxyUrl } = config.getCurrentCluster()!;
  const secure = server.startsWith("https:");
  const route = proxyUrl && URL.canParse(proxyUrl) ? ` through the proxy ${new URL(proxyUrl).host}` : "";
  const keepAlive = { keepAlive: true, maxFreeSockets: 32, timeout: 30_000 };
  const isTunnelled = /^https?:/.test(proxyUrl ?? "");
  const pool = isTunnelled ? new HttpsProxyAgent({ ...keepAlive, proxy: proxyUrl! }) : new https.Agent(keepAlive);

  async function sendOnce(
    { method = "GET", path, query = {}, body, contentType }: ApiRequest,
    { token, cert, key }: Partial<Credential>,
    signal: AbortSignal,
  ): Promise<http.IncomingMessage> {
    const url = new URL(server.replace(/\/+$/, "") + path);
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, value);
    const headers = { accept: "application/json, */*", "user-agent": "slipway", "content-type": contentType ?? "application/json" };
    const options: https.RequestOptions = { method, headers, signal, ...(cert && { cert, key }) };
    await config.applyToHTTPSOptions(options);
    // Plain http and SOCKS proxies keep the agent that client-node chose.
    if (secure && (isTunnelled || !proxyUrl)) options.agent = pool;
    const payload = body === undefined || typeof body === "string" ? body : JSON.stringify(body);
    return new Promise((resolve, reject) => {
      const outgoing = (secure ? https : http).request(url, options, resolve).on("error", reject);
      if (token) outgoing.setHeader("authorization", `Bearer ${token}`);
      // Node sends the body of a DELETE only when its length is given.
      if (payload !== undefined) outgoing.setHeader("content-length", Buffer.byteLength(payload));
      outgoing.end(payload);
    });
  }

  /** A request that got a 401 had no effect, so it is safe to send again with a new credential. */
  async function sendAuthenticated(request: ApiRequest, signal: AbortSignal): Promise<http.IncomingMessage> {
    if (!credentials) return sendOnce(request, {}, signal);
    const credential = await credentials.current();
    const response = await sendOnce(request, credential, signal);
    if (response.statusCode !== 401) return response;
    response.on("error", () => {}).resume();
    credentials.discard(credential);
    return sendOnce(request, await credentials.current(), signal);
  }

  function connect(request: ApiRequest, signal: AbortSignal): Promise<http.IncomingMessage> {
    return new Promise((resolve, reject) => {
      // The timeout must also cover a credential plugin that hangs.
      signal.addEventListener("abort", () => reject(signal.reason));
      sendAuthenticated(request, signal).then(resolve, reject);
    });
  }

  return async (request, signal) => {
    signal?.throwIfAborted();
    const timeoutMs = request.timeoutMs ?? defaultTimeoutMs;
    const call = new AbortController();
    const abort = (): void => call.abort(signal?.reason);
    signal?.addEventListener("abort", abort);
    const idleTimer = setTimeout(() => {
      call.abort(new Error(`no answer for ${timeoutMs / 1000} s`));
      // Whatever froze this connection has probably frozen the idle ones too, and each would cost another timeout.
      for (const socket of Object.values(pool.freeSockets).flat()) socket?.destroy();
    }, timeoutMs);

    function release(): void {
      clearTimeout(idleTimer);
      signal?.removeEventListener("abort", abort);
    }

    function unreachable(error: unknown): PortalError {
      return new PortalError("unavailable", {
        message: `The cluster "${config.getCurrentContext()}" cannot be reached${route}: ${explain(call.signal.reason ?? error)}.`,
        remedy: "Try again shortly. If it lasts, check the cluster and the kubeconfig.",
        cause: error,
      });
    }

    async function* chunksOf(response: http.IncomingMessage): AsyncIterable<string> {
      try {
        for await (const chunk of response) {
          idleTimer.refresh();
          yield chunk as string;
        }
      } catch (error) {
        throw unreachable(error);
      } finally {
        release();
      }
    }

    try {
      const response = (await connect(request, call.signal)).setEncoding("utf8");
      if (response.statusCode! < 300) return chunksOf(response);
      throw new ApiError(response.statusCode!, parseStatus(await text(response)), Number(response.headers["retry-after"]) || undefined);
    } catch (error) {
      release();
      throw isApiError(error) ? error : unreachable(error);
    }
  };
}

/** Some errors come as plain text: those from proxies, and the API server's own for an unknown group. */
function parseStatus(body: string): V1Status {
  try {
    return { ...(JSON.parse(body) as V1Status) };
  } catch {
    return { message: body.trim().slice(0, 200) || undefined };
  }
}
