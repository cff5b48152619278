// Credential plugins and token files, as client-go treats them. The plugin is a real program, and the API server a loopback one.
import { chmodSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import type { TLSSocket } from "node:tls";
import { pino } from "pino";
import { afterEach, expect, test, vi } from "vitest";
import { loadClusters } from "@/lib/cluster/clusters";
import { listenForTest, privateAuthority, startProxy } from "../support/company-network";
import { scratch } from "../support/scratch";

afterEach(() => void vi.useRealTimers());

const apiVersion = "client.authentication.k8s.io/v1";
const exec = { apiVersion, command: "./plugin", interactiveMode: "IfAvailable" };
const plugin = `#!/bin/sh
cd "$(dirname "$0")"
echo "$KUBERNETES_EXEC_INFO" >> runs
echo "$PROFILE $*" > given
if [ -f complaint ]; then cat complaint >&2; exit 3; fi
sed "s/RUN/$(grep -c . runs)/" answer
`;

function passSeconds(seconds: number) {
  if (!vi.isFakeTimers()) vi.useFakeTimers({ toFake: ["Date"] });
  vi.setSystemTime(Date.now() + seconds * 1000);
}

async function clusterWith(user: object, extras: object = {}, variables = {}) {
  const authority = privateAuthority();
  const revoked = new Set<string>();
  const server = createServer(
    { ...authority.server, ca: authority.pem, requestCert: true, rejectUnauthorized: false },
    (request, response) => {
      const who = request.headers.authorization?.replace("Bearer ", "") ?? (request.socket as TLSSocket).getPeerCertificate().subject?.CN;
      response.writeHead(!who || revoked.has(String(who)) ? 401 : 200).end(JSON.stringify(who));
    },
  );
  const url = `https://127.0.0.1:${await listenForTest(server)}`;
  const folder = scratch({
    plugin,
    config: JSON.stringify({
      "current-context": "cloud",
      contexts: [{ name: "cloud", context: { cluster: "cloud", user: "portal" } }],
      clusters: [{ name: "cloud", cluster: { server: url, "certificate-authority": authority.file, ...extras } }],
      users: [{ name: "portal", user }],
    }),
  });
  const at = (name: string) => join(folder, name);
  chmodSync(at("plugin"), 0o755);
  const answer = (status: object, rest = {}) =>
    writeFileSync(at("answer"), JSON.stringify({ kind: "ExecCredential", apiVersion, status, ...rest }));
  answer({ token: "token-RUN" });
  const cluster = loadClusters({ KUBECONFIG: at("config"), ...variables }, pino({ level: "silent" })).get()!;
  const lines = () => (existsSync(at("runs")) ? readFileSync(at("runs"), "utf8").trim().split("\n") : []);
  const whoAmI = () => cluster.request<string>({ path: "/whoami" });
  const tenAtOnce = async () => [...new Set(await Promise.all(Array.from({ length: 10 }, whoAmI)))];
  return { url, authority, at, answer, revoked, whoAmI, tenAtOnce, runs: () => lines().map((line) => JSON.parse(line)) };
}

test("a plugin runs once for many requests, and a token without an expiry is kept", async () => {
  const { at, tenAtOnce, whoAmI, runs } = await clusterWith({
    exec: { ...exec, args: ["get-token"], env: [{ name: "PROFILE", value: "prod" }] },
  });
  expect(await tenAtOnce()).toEqual(["token-1"]);
  passSeconds(86_400);
  expect(await whoAmI()).toBe("token-1");
  expect(runs()).toEqual([{ kind: "ExecCredential", apiVersion, spec: { interactive: false } }]);
  expect(readFileSync(at("given"), "utf8")).toBe("prod get-token\n");
});

test("it runs again when its token expires", async () => {
  const { answer, whoAmI } = await clusterWith({ exec });
  answer({ token: "token-RUN", expirationTimestamp: new Date(Date.now() + 14 * 60_000).toISOString().replace(/\.\d+/, "") });
  expect([await whoAmI(), await whoAmI()]).toEqual(["token-1", "token-1"]);
  passSeconds(14 * 60);
  expect(await whoAmI()).toBe("token-2");
});

test("it runs once more after a 401, and the requests that were refused succeed", async () => {
  const { revoked, whoAmI, tenAtOnce, runs } = await clusterWith({ exec });
  revoked.add(await whoAmI());
  expect(await tenAtOnce()).toEqual(["token-2"]);
  revoked.add("token-2").add("token-3");
  await expect(whoAmI()).rejects.toMatchObject({ status: 401 });
  expect(runs()).toHaveLength(3);
});

test("it is told about the cluster if the kubeconfig says so, as GKE's does", async () => {
  const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { audience: "cloud" } }];
  const { url, authority, whoAmI, runs } = await clusterWith({ exec: { ...exec, provideClusterInfo: true } }, { extensions });
  await whoAmI();
  expect(runs()[0].spec.cluster).toEqual({ server: url, "certificate-authority-data": btoa(authority.pem), config: { audience: "cloud" } });
});

test("it may give a client certificate, and a renewed one is used at once", async () => {
  const { authority, answer, revoked, whoAmI } = await clusterWith({ exec });
  for (const name of ["first", "second"]) {
    const { cert, key } = authority.client(name);
    answer({ clientCertificateData: cert, clientKeyData: key });
    expect(await whoAmI()).toBe(name);
    revoked.add(name);
  }
});

test("a plugin's failure is named, without its output, and is not remembered", async () => {
  const { at, answer, whoAmI } = await clusterWith({ exec });
  writeFileSync(at("complaint"), "The SSO session has expired.\n");
  await expect(whoAmI()).rejects.toThrow(/credential plugin \S+ failed \(3\): The SSO session has expired\.$/);
  rmSync(at("complaint"));
  writeFileSync(at("answer"), "s3cret");
  await expect(whoAmI()).rejects.toThrow(/did not print an ExecCredential\.$/);
  answer({ token: "s3cret" }, { apiVersion: "client.authentication.k8s.io/v1alpha1" });
  await expect(whoAmI()).rejects.toThrow(/answers in \S+v1alpha1, but the kubeconfig asks for \S+v1\.$/);
  answer({ clientKeyData: "s3cret" });
  await expect(whoAmI()).rejects.toThrow(/neither a token nor a certificate with its key\.$/);
  answer({ token: "mended" });
  expect(await whoAmI()).toBe("mended");
});

test.each([
  [
    { command: "./absent", installHint: "Install it with\nyour package manager." },
    "is not installed. Install it with your package manager.",
  ],
  [{ interactiveMode: "Always" }, "needs a terminal"],
])("a plugin that cannot run says why (%#)", async (mistake, cause) => {
  await expect((await clusterWith({ exec: { ...exec, ...mistake } })).whoAmI()).rejects.toThrow(cause);
});

test("a token in the kubeconfig wins over its plugin, which is not run", async () => {
  const { whoAmI, runs } = await clusterWith({ exec, token: "fixed" });
  expect([await whoAmI(), runs()]).toEqual(["fixed", []]);
});

test("a token file may end in a newline, and is read again after a minute or a 401", async () => {
  const { at, revoked, whoAmI } = await clusterWith({ tokenFile: "token" });
  await expect(whoAmI()).rejects.toThrow("no such file");
  writeFileSync(at("token"), "first\n");
  expect(await whoAmI()).toBe("first");
  writeFileSync(at("token"), "\uFEFFsecond\r\n");
  passSeconds(61);
  expect(await whoAmI()).toBe("second");
  writeFileSync(at("token"), "third");
  revoked.add("second");
  expect(await whoAmI()).toBe("third");
  rmSync(at("token"));
  passSeconds(61);
  expect(await whoAmI()).toBe("third");
});

test("a kubeconfig's proxy-url wins over the variables", async () => {
  const [named, general] = [await startProxy({}), await startProxy({})];
  const cluster = { server: "https://cluster.corp.test", "proxy-url": named.url };
  await expect((await clusterWith({ token: "fixed" }, cluster, { HTTPS_PROXY: general.url })).whoAmI()).rejects.toThrow(named.host);
  expect([named.asked, general.asked]).toEqual([["cluster.corp.test:443"], []]);
});
