import { explain } from "@/lib/model/errors";

const untrusted = /^(UNABLE_TO_(VERIFY_LEAF_SIGNATURE|GET_ISSUER_CERT(_LOCALLY)?)|SELF_SIGNED_CERT_IN_CHAIN|DEPTH_ZERO_SELF_SIGNED_CERT)$/;

/** A request that got no response. Its message completes "The host cannot be reached: …". */
export class NetworkError extends Error {}

function rootCauseOf(error: unknown): unknown {
  // A name with several addresses fails once for each of them.
  const inner: unknown = error instanceof AggregateError ? error.errors[0] : error instanceof Error ? error.cause : undefined;
  return inner instanceof Error ? rootCauseOf(inner) : error;
}

/** `fetch` says only "fetch failed", and keeps the reason a few causes deep. */
export function toNetworkError(error: unknown, proxy: URL | undefined): NetworkError {
  const root = rootCauseOf(error);
  if (untrusted.test(String((root as NodeJS.ErrnoException).code)))
    return new NetworkError("its certificate is not trusted; point NODE_EXTRA_CA_CERTS at the authority that signed it");
  const reason = explain(root).replace(/\.$/, "");
  if (!proxy) return new NetworkError(reason);
  const status = /^Proxy response \((\d+)\)/.exec(reason)?.[1];
  if (status === "407") return new NetworkError(`the proxy ${proxy.host} wants a valid user and password in its URL (HTTP 407)`);
  if (status) return new NetworkError(`the proxy ${proxy.host} refused with HTTP ${status}; allow the host there, or add it to NO_PROXY`);
  return new NetworkError(`${reason}, through the proxy ${proxy.host}`);
}
