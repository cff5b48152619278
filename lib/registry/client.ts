import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { ListedRegistry } from "@/lib/config/registry-settings";
import { isPortalError } from "@/lib/model/errors";
import { NetworkError } from "@/lib/network/failure";
import { fetchOutside } from "@/lib/network/fetch";

/** The reason that a registry gave no usable response. The message is shown in the form, after the registry's name. */
export class RegistryError extends Error {}

export interface RegistryRequest {
  /** The repository that the token is requested for. With "", the client only signs in, as `docker login` does. */
  repository: string;
  /** A path relative to `/v2/REPOSITORY/`, or a link that the registry returned. */
  path: string;
  method?: "GET" | "HEAD";
  accept?: string;
  signal: AbortSignal;
}

export interface RegistryResponse {
  status: number;
  headers: Headers;
  body: Buffer;
}

export type RegistryClient = (call: RegistryRequest) => Promise<RegistryResponse>;

const maxRedirects = 5;
/** This is the manifest size that the distribution spec asks registries to accept. */
const maxBodyBytes = 4 * 1024 * 1024;

const tokenSchema = z.object({ token: z.string().optional(), access_token: z.string().optional(), expires_in: z.number().catch(60) });

export function jsonOf<Output>({ body }: RegistryResponse, schema: z.ZodType<Output>): Output {
  try {
    return schema.parse(JSON.parse(body.toString()));
  } catch (cause) {
    throw new RegistryError("did not answer as an image registry does", { cause });
  }
}

async function readBody(response: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > maxBodyBytes) throw new RegistryError("sent an answer larger than 4 MiB");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function matchesOrigin(listed: string, origin: string): boolean {
  const [scheme, suffix] = listed.split("*");
  return suffix === undefined ? listed === origin : origin.startsWith(scheme!) && origin.endsWith(suffix);
}

/**
 * All requests to a registry go through this client. It checks every URL against the settings first, including redirects and token realms.
 */
export function createClient({ origin, extraOrigins, credentials }: ListedRegistry): RegistryClient {
  const authorizations = new LRUCache<string, string>({ max: 500, ttl: 60_000 });

  function listedUrl(address: string, base: URL): URL {
    const url = URL.canParse(address, base) ? new URL(address, base) : undefined;
    if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
      throw new RegistryError("pointed to an address that cannot be used");
    if ([origin, ...extraOrigins].some((listed) => matchesOrigin(listed, url.origin))) return url;
    throw new RegistryError(`pointed to ${url.origin}, which is not listed beside it in the portal's settings`);
  }

  /** Follows redirects, but sends `authorization` only to the first URL's origin. */
  async function send(
    first: URL,
    { method, accept = "application/json", signal }: RegistryRequest,
    authorization?: string,
  ): Promise<RegistryResponse & { url: URL }> {
    let url = first;
    for (let hops = 0; hops <= maxRedirects; hops++) {
      const headers = { accept, ...(authorization && url.origin === first.origin ? { authorization } : {}) };
      const response = await fetchOutside(url, { method, headers, signal, redirect: "manual" });
      const body = await readBody(response);
      const location = response.headers.get("location");
      if (!location || response.status < 300 || response.status >= 400)
        return { status: response.status, headers: response.headers, body, url };
      url = listedUrl(location, url);
    }
    throw new RegistryError("redirected too many times");
  }

  async function authorize(challenge: string, call: RegistryRequest): Promise<string | undefined> {
    const parameters = new Map(
      Array.from(challenge.matchAll(/(\w+)=(?:"([^"]*)"|([^\s,]*))/g), ([, name, quoted, bare]) => [name!.toLowerCase(), quoted ?? bare!]),
    );
    const account = credentials();
    const basic = account && `Basic ${Buffer.from(`${account.username}:${account.password}`).toString("base64")}`;
    if (!/^bearer\b/i.test(challenge)) {
      if (basic) authorizations.set(call.repository, basic);
      return basic;
    }
    const realm = listedUrl(parameters.get("realm") ?? "", new URL(origin));
    const service = parameters.get("service");
    if (service) realm.searchParams.set("service", service);
    // Use our own scope instead of the challenge's, so that the token can only read this repository.
    if (call.repository) realm.searchParams.set("scope", `repository:${call.repository}:pull`);
    // Without an account or a repository there is nothing to ask for, and a token service may refuse to be asked.
    else if (!basic) return undefined;
    // A wildcard matches hosts that nobody has named. That is fine for blobs, but the password goes only to a host that is named in full.
    const named = [origin, ...extraOrigins].includes(realm.origin);
    const answer = await send(realm, { ...call, method: "GET", accept: undefined }, named ? basic : undefined);
    if (!call.repository && [401, 403].includes(answer.status)) return undefined;
    if (answer.status !== 200) throw new RegistryError(describeStatus(answer.status));
    const { token, access_token: accessToken, expires_in: seconds } = jsonOf(answer, tokenSchema);
    const bearer = `Bearer ${token || accessToken}`;
    if (!(token || accessToken) || !/^[ -~]+$/.test(bearer)) throw new RegistryError("gave no usable token");
    authorizations.set(call.repository, bearer, { ttl: Math.max(Math.floor(seconds * 900), 1) });
    return bearer;
  }

  return async (call) => {
    const url = listedUrl(call.path, new URL(`/v2/${call.repository}/`, origin));
    if (url.origin !== origin) return send(url, call);
    const answer = await send(url, call, authorizations.get(call.repository));
    // Only the registry itself may ask for credentials, not a host that it redirected to.
    if (answer.status !== 401 || answer.url.origin !== origin) return answer;
    const authorization = await authorize(answer.headers.get("www-authenticate") ?? "", call);
    return authorization ? send(url, call, authorization) : answer;
  };
}

export function describeStatus(status: number): string {
  if (status === 401 || status === 403) return "did not let the portal read it: the name may be wrong, or the image private";
  return status === 429 ? "is limiting the portal's requests" : `answered with HTTP ${status}`;
}

export function describeError(error: unknown): string {
  if (error instanceof RegistryError) return error.message;
  if (error instanceof NetworkError || isPortalError(error)) return `could not be reached (${error.message.replace(/\.$/, "")})`;
  return error instanceof Error && error.name === "TimeoutError" ? "did not answer in time" : "could not be reached";
}
