import { toNetworkError } from "./failure";
import { namesProxy, proxyFor } from "./proxy";

/** `fetch` for every host outside this machine. It honours the proxy variables, and a failure to connect is a `NetworkError`. */
export async function fetchOutside(address: string | URL, init: RequestInit = {}): Promise<Response> {
  const url = new URL(address);
  const proxy = proxyFor(url, process.env);
  const send = namesProxy(process.env) ? (await import("./proxied-fetch")).proxiedFetch : fetch;
  return send(url, init).catch((error: unknown) => {
    throw init.signal?.aborted ? error : toNetworkError(error, proxy);
  });
}
