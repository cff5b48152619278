// Every outside system behind a proxy and a private certificate authority. Node.js reads its authorities at start, so this runs `doctor`.
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startIssuer } from "../auth/issuer";
import { run } from "../cli/fixtures";
import { privateAuthority, startProxy, tlsInFrontOf } from "../support/company-network";
import { microserviceCrd } from "../support/control-plane";
import { startGitHub } from "../support/github/double";
import { recordOnLoopback } from "../support/loopback";
import { scratch } from "../support/scratch";

async function startCompany() {
  const authority = privateAuthority();
  const [github, issuer] = [await startGitHub(), await startIssuer({ url: "https://login.corp.test" })];
  onTestFinished(github.stop);
  onTestFinished(issuer.stop);
  const registry = await recordOnLoopback((_request, response) => response.end("{}"));
  const cluster = await recordOnLoopback(({ url }, response) =>
    response.end(JSON.stringify(url!.includes("customresource") ? microserviceCrd : { gitVersion: "v1.34.3", status: { allowed: true } })),
  );
  const hosts = { github: github.api, login: issuer.url, registry: registry.url, cluster: cluster.url };
  const ports: Record<string, number> = {};
  for (const [name, url] of Object.entries(hosts)) ports[`${name}.corp.test:443`] = await tlsInFrontOf(() => url, authority.server);
  const proxy = await startProxy(ports);
  const cwd = scratch({
    kubeconfig: JSON.stringify({
      "current-context": "corp",
      contexts: [{ name: "corp", context: { cluster: "corp" } }],
      clusters: [{ name: "corp", cluster: { server: "https://cluster.corp.test", "certificate-authority": authority.file } }],
    }),
  });
  const variables = {
    HTTPS_PROXY: proxy.url,
    NODE_EXTRA_CA_CERTS: authority.file,
    KUBECONFIG: join(cwd, "kubeconfig"),
    SLIPWAY_REPOSITORY: "https://github.corp.test/platform/gitops",
    SLIPWAY_FORGE_TOKEN: "portal-token",
    SLIPWAY_OIDC_ISSUER: "https://login.corp.test",
    SLIPWAY_OIDC_CLIENT_ID: "portal",
    SLIPWAY_OIDC_CLIENT_SECRET: "client-secret",
    SLIPWAY_SESSION_SECRET: "s".repeat(32),
    SLIPWAY_REGISTRIES: "registry.corp.test",
  };

  /** What is not ok, by area. */
  async function doctor(changed: Record<string, string> = {}) {
    const { stdout, stderr } = await run(cwd, ["doctor", "-o", "json"], { env: { ...variables, ...changed } });
    expect(stdout + stderr).not.toMatch(/ssword@|wrong@/);
    const checks: Record<string, string>[] = JSON.parse(stdout).checks;
    const remarks = checks.filter(({ state, area }) => state !== "ok" && area !== "checkout" && area !== "programs");
    return Object.fromEntries(remarks.map(({ area, message }) => [area, message]));
  }
  return { doctor, proxy, ports, cluster };
}

const inEach = (areas: string[], text: string) => Object.fromEntries(areas.map((area) => [area, expect.stringContaining(text)]));
const overFetch = ["repository", "sign-in", "registries"];

test("HTTPS_PROXY and NODE_EXTRA_CA_CERTS alone serve the forge's API, git, sign-in, registries and clusters", async () => {
  const { doctor, proxy, ports, cluster } = await startCompany();
  expect(await doctor()).toEqual({});
  expect(new Set(proxy.asked)).toEqual(new Set(Object.keys(ports)));
  // Tunnels to a cluster are kept open between requests.
  expect(proxy.asked.filter((host) => host.startsWith("cluster")).length).toBeLessThan(cluster.requests.length / 4);
});

test("an unknown authority, a wrong password for the proxy and a host that it bars are each named", async () => {
  const { doctor, proxy, ports } = await startCompany();
  expect(await doctor({ NODE_EXTRA_CA_CERTS: "" })).toEqual(inEach(overFetch, "point NODE_EXTRA_CA_CERTS at"));
  expect(await doctor({ HTTPS_PROXY: `portal:wrong@${proxy.host}` })).toEqual({
    ...inEach(overFetch, `the proxy ${proxy.host} wants a valid user and password`),
    clusters: expect.stringMatching(/through the proxy .*407/),
  });
  delete ports["registry.corp.test:443"];
  expect(await doctor()).toEqual(inEach(["registries"], "refused with HTTP 403; allow the host there"));
});
