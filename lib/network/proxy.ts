import { BlockList, isIP } from "node:net";
import { misconfigured, type Variables } from "@/lib/config/check";
import { isLoopback } from "@/lib/config/sign-in-settings";

/** The lower-case spelling wins, as it does for git. */
function variable(variables: Variables, name: string): string {
  return variables[name.toLowerCase()]?.trim() || variables[name]?.trim() || "";
}

export function namesProxy(variables: Variables): boolean {
  return ["HTTPS_PROXY", "HTTP_PROXY"].some((name) => variable(variables, name));
}

function isInRange(host: string, range: string): boolean {
  const [network = "", bits] = range.split("/");
  const family = isIP(network) === 6 ? "ipv6" : "ipv4";
  const [width, most] = [Number(bits), family === "ipv6" ? 128 : 32];
  if (!isIP(host) || isIP(host) !== isIP(network) || (bits !== undefined && !(/^\d+$/.test(bits) && width <= most))) return false;
  const list = new BlockList();
  list.addSubnet(network, bits === undefined ? most : width, family);
  return list.check(host, family);
}

/** An entry of NO_PROXY is `*`, a domain with its subdomains, an address or a CIDR range. A domain or an address may have a port. */
function isExempt(url: URL, entry: string): boolean {
  if (entry === "*") return true;
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  const [host, name] = [url.hostname.replace(/^\[|[\].]$/g, ""), bracketed ?? plain ?? entry];
  if (isIP(host)) return isInRange(host, name);
  const domain = name.replace(/^\*?\.|\.$/g, "");
  return host === domain || host.endsWith(`.${domain}`);
}

/** The proxy that a request goes through, if any. Loopback is never proxied, because there it would mean the proxy's own machine. */
export function proxyFor(url: URL, variables: Variables): URL | undefined {
  const name = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const given = variable(variables, name);
  const exemptions = variable(variables, "NO_PROXY")
    .toLowerCase()
    .split(/[\s,]+/);
  if (!given || isLoopback(url.hostname) || exemptions.some((entry) => entry && isExempt(url, entry))) return undefined;
  const address = given.includes("://") ? given : `http://${given}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  // The message does not quote the value, which may hold a password.
  throw misconfigured(
    `${name} is not an http or https URL.`,
    `Write it like http://proxy.example.com:3128, with any password percent-encoded, or add ${url.hostname} to NO_PROXY.`,
  );
}

/** git would otherwise send even its requests for loopback to the proxy. */
export function gitProxyEnvironment(variables: Variables): Record<string, string> {
  const given = variable(variables, "NO_PROXY");
  // For curl, `*` counts only when it stands alone, and a domain takes no wildcard.
  const entries = [...given.split(/[\s,]+/).map((entry) => entry.replace(/^\*\./, ".")), "localhost", "127.0.0.1", "::1"];
  const list = entries.includes("*") ? "*" : entries.filter(Boolean).join(",");
  return { no_proxy: list, NO_PROXY: list };
}
