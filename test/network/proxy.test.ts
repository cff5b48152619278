import { afterEach, expect, test, vi } from "vitest";
import { fetchOutside } from "@/lib/network/fetch";
import { gitProxyEnvironment, proxyFor } from "@/lib/network/proxy";
import { startProxy } from "../support/company-network";
import { recordOnLoopback } from "../support/loopback";

afterEach(() => void vi.unstubAllEnvs());

const HTTPS_PROXY = "proxy.corp.test:3128";

test.each([
  ["https://git.corp.test", "", true],
  ["https://git.corp.test", "corp.test", false],
  ["https://corp.test", ".corp.test", false],
  ["https://git.corp.test.", " other.test,\n*.CORP.test ", false],
  ["https://notcorp.test", "corp.test", true],
  ["https://git.corp.test", "other.test,*", false],
  ["https://git.corp.test", "git.corp.test:443", false],
  ["https://git.corp.test:8443", "git.corp.test:443", true],
  ["https://192.0.2.7", "192.0.2.0/24", false],
  ["https://192.0.2.7", "192.0.2.7", false],
  ["https://192.0.2.7", "198.51.100.0/24,2.7,192.0.2.0/99,192.0.2.0/,2001:db8::/32", true],
  ["https://[2001:db8::1]", "2001:db8::/32", false],
  ["https://[2001:db8::1]:8443", "[2001:db8::1]:8443", false],
  ["https://localhost:8443", "", false],
  ["http://git.corp.test", "", false],
])("%s with NO_PROXY=%j is proxied: %s", (url, NO_PROXY, isProxied) => {
  expect(proxyFor(new URL(url), { HTTPS_PROXY, NO_PROXY })?.href).toBe(isProxied ? `http://${HTTPS_PROXY}/` : undefined);
});

test("the lower-case variable wins unless it is blank, and a mistaken one is named without its password", () => {
  const url = new URL("https://git.corp.test");
  expect(proxyFor(url, { HTTPS_PROXY, https_proxy: "http://lower.test" })?.host).toBe("lower.test");
  expect(proxyFor(url, { HTTPS_PROXY, https_proxy: " " })?.host).toBe(HTTPS_PROXY);
  expect(() => proxyFor(url, { HTTPS_PROXY: "socks5://me:hunter2@proxy.test" })).toThrow(/^HTTPS_PROXY is not an http or https URL\.$/);
});

test("git is told the same exemptions, in the spelling that curl reads", () => {
  expect(gitProxyEnvironment({ NO_PROXY: "*.corp.test, 192.0.2.0/24" }).no_proxy).toBe(".corp.test,192.0.2.0/24,localhost,127.0.0.1,::1");
  expect(gitProxyEnvironment({ no_proxy: "a.test,*" }).no_proxy).toBe("*");
});

test("plain http goes through HTTP_PROXY, and a redirect to loopback does not", async () => {
  const local = await recordOnLoopback((_request, response) => response.end("arrived"));
  const remote = await recordOnLoopback((_request, response) => response.writeHead(302, { location: local.url }).end());
  const proxy = await startProxy({ "files.corp.test:80": Number(new URL(remote.url).port) });
  vi.stubEnv("http_proxy", proxy.url);
  expect(await (await fetchOutside("http://files.corp.test/start")).text()).toBe("arrived");
  expect(proxy.asked).toEqual(["files.corp.test:80"]);
});
