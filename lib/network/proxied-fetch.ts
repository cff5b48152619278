import { Agent, fetch, Pool, ProxyAgent, type RequestInit as ProxiedInit } from "undici";
import { proxyFor } from "./proxy";

// The route is chosen for each origin, so a redirect to another host takes that host's route. undici's own EnvHttpProxyAgent would
// disagree with git: it takes `example.com` in NO_PROXY for that one host, and knows no ranges.
const dispatcher = new Agent({
  factory(origin, options) {
    const proxy = proxyFor(new URL(origin), process.env);
    return proxy ? new ProxyAgent({ uri: proxy.href, proxyTunnel: false }) : new Pool(origin, options);
  },
});

export async function proxiedFetch(url: URL, init: RequestInit): Promise<Response> {
  const { body, status, headers } = await fetch(url, { ...(init as ProxiedInit), dispatcher });
  return new Response(body as ReadableStream | null, { status, headers: [...headers] });
}
