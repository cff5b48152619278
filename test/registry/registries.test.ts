// Behaviour that Gitea's registry never shows, on loopback servers that follow the OCI distribution spec.
import { createHash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { pino } from "pino";
import { expect, test } from "vitest";
import { readRegistrySettings } from "@/lib/config/registry-settings";
import { createRegistries } from "@/lib/registry/registries";
import { orderTags } from "@/lib/registry/tags";
import { recordOnLoopback } from "../support/loopback";

const digestOf = (text: string) => `sha256:${createHash("sha256").update(text).digest("hex")}`;
const config = JSON.stringify({ config: { ExposedPorts: { "8080/tcp": {}, "53/udp": {}, 443: {}, nonsense: {} } } });
const image = JSON.stringify({ schemaVersion: 2, config: { digest: digestOf(config) } });
const index = JSON.stringify({
  schemaVersion: 2,
  manifests: [
    { digest: digestOf("attestation"), platform: { os: "unknown", architecture: "unknown" } },
    { digest: digestOf(image), platform: { os: "linux", architecture: "arm64" } },
  ],
});
const content: Record<string, string> = {
  1: index,
  [digestOf(index)]: index,
  [digestOf(image)]: image,
  [digestOf(config)]: config,
  list: '{"tags":["1"]}',
};
const basic = `Basic ${btoa("robot:secret")}`;

/** Sends no Docker-Content-Digest, as older registries do not. */
function serve(request: IncomingMessage, response: ServerResponse) {
  const body = content[request.url!.split("?")[0].split("/").at(-1)!];
  response.writeHead(body ? 200 : 404).end(body);
}

const behindRealm =
  (realm: string, then = serve) =>
  (request: IncomingMessage, response: ServerResponse) => {
    if (request.headers.authorization === "Bearer granted") return then(request, response);
    response.writeHead(401, { "www-authenticate": `Bearer realm="${realm}/token",service="a,b",scope="repository:other:pull,push"` }).end();
  };

const blobsAt = (url: string) => (request: IncomingMessage, response: ServerResponse) =>
  request.url!.includes("/blobs/") ? void response.writeHead(307, { location: url + request.url }).end() : serve(request, response);

const grant = (_request: IncomingMessage, response: ServerResponse) => response.end('{"access_token":"granted"}');

function registries(listed: string, timeoutMs = 60_000) {
  const settings = readRegistrySettings({ SLIPWAY_REGISTRIES: listed });
  for (const registry of settings.registries) registry.credentials = () => ({ username: "robot", password: "secret" });
  return createRegistries(settings, pino({ level: "silent" }), { timeoutMs });
}

test("an index is pinned by its own digest, and its ports come from an image rather than an attestation", async () => {
  const registry = await recordOnLoopback(serve);
  const ports = [
    { port: 53, protocol: "UDP" },
    { port: 443, protocol: "TCP" },
    { port: 8080, protocol: "TCP" },
  ];
  expect(await registries(registry.url).inspect(`${registry.host}/app:1`)).toMatchObject({
    state: "found",
    digest: digestOf(index),
    ports,
  });
});

test("an unlisted registry is not contacted, even on a listed host's other port", async () => {
  const [listed, other] = [await recordOnLoopback(serve), await recordOnLoopback(serve)];
  expect(await registries(listed.url).inspect(`${other.host}/app:1`)).toMatchObject({ state: "unlisted" });
  expect([listed.requests, other.requests]).toEqual([[], []]);
});

test.each([
  ["a token realm", (foreign: string) => behindRealm(foreign)],
  [
    "a redirect",
    (foreign: string) => (_request: IncomingMessage, response: ServerResponse) => response.writeHead(302, { location: foreign }).end(),
  ],
])("%s on an unlisted host is not contacted, and the report names it", async (_what, pointTo) => {
  const foreign = await recordOnLoopback(grant);
  const registry = await recordOnLoopback(pointTo(foreign.url));
  expect(await registries(registry.url).inspect(`${registry.host}/app:1`)).toMatchObject({
    state: "unchecked",
    why: expect.stringContaining(foreign.url),
  });
  expect(foreign.requests).toEqual([]);
});

test("blobs and further pages on an unlisted host cost only the ports and those tags", async () => {
  const foreign = await recordOnLoopback(serve);
  const registry = await recordOnLoopback((request, response) =>
    blobsAt(foreign.url)(request, response.setHeader("link", `<${foreign.url}/list>; rel="next"`)),
  );
  expect(await registries(registry.url).inspect(`${registry.host}/app:1`)).toMatchObject({
    state: "found",
    ports: [],
    tags: ["1"],
    moreTags: true,
  });
  expect(foreign.requests).toEqual([]);
});

test("a listed realm gets the password for reading one repository, and a listed blob store gets nothing", async () => {
  const [realm, store] = [await recordOnLoopback(grant), await recordOnLoopback(serve)];
  const registry = await recordOnLoopback(behindRealm(realm.url, blobsAt(store.url)));
  const report = await registries(`${registry.url}+${realm.url}+${store.url}`).inspect(`${registry.host}/team/app:1`);
  expect(report.ports).toHaveLength(3);
  expect([realm.requests[0].headers.authorization, decodeURIComponent(realm.requests[0].url!)]).toEqual([
    basic,
    "/token?service=a,b&scope=repository:team/app:pull",
  ]);
  expect(store.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test("a host that was redirected to cannot ask for the password", async () => {
  const store = await recordOnLoopback((_request, response) =>
    response.writeHead(401, { "www-authenticate": `Bearer realm="${store.url}/token"` }).end(),
  );
  const registry = await recordOnLoopback(blobsAt(store.url));
  expect(await registries(`${registry.url}+${store.url}`).inspect(`${registry.host}/app:1`)).toMatchObject({ state: "found", ports: [] });
  expect(store.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
});

test("a registry that asks for Basic gets it", async () => {
  const registry = await recordOnLoopback((request, response) =>
    request.headers.authorization === basic
      ? serve(request, response)
      : response.writeHead(401, { "www-authenticate": 'Basic realm="x"' }).end(),
  );
  expect(await registries(registry.url).inspect(`${registry.host}/app:1`)).toMatchObject({ state: "found" });
});

test.each<[string, (response: ServerResponse) => unknown, RegExp]>([
  ["never answers", () => {}, /in time/],
  ["stalls halfway", (response) => response.write("{"), /in time/],
  ["hangs up", (response) => response.destroy(), /could not be reached/],
  ["limits requests", (response) => response.writeHead(429).end(), /limiting/],
  ["redirects for ever", (response) => response.writeHead(302, { location: "/again" }).end(), /too many/],
  ["is a web page", (response) => response.end("<html>"), /as an image registry/],
  ["sends too much", (response) => response.end("x".repeat(5 * 1024 * 1024)), /4 MiB/],
])("a registry that %s leaves the image unchecked", async (_behaviour, answer, why) => {
  const registry = await recordOnLoopback((_request, response) => answer(response));
  const report = await registries(registry.url, why.test("in time") ? 200 : 60_000).inspect(`${registry.host}/app:1`);
  expect(report).toMatchObject({ state: "unchecked", why: expect.stringMatching(why) });
});

test("look-ups at the same moment share their requests, and a failure is not remembered", async () => {
  let down = true;
  const registry = await recordOnLoopback((request, response) => (down ? response.writeHead(503).end() : serve(request, response)));
  const { inspect } = registries(registry.url);
  await Promise.all(Array.from({ length: 10 }, () => inspect(`${registry.host}/app:1`)));
  expect(registry.requests).toHaveLength(2);
  down = false;
  expect(await inspect(`${registry.host}/app:1`)).toMatchObject({ state: "found" });
});

test("pages of tags are followed", async () => {
  const registry = await recordOnLoopback((request, response) => {
    if (request.url!.includes("last=")) return response.end('{"tags":["2"]}');
    serve(request, response.setHeader("link", '</v2/app/tags/list?last=1>; rel="next"'));
  });
  expect(await registries(registry.url).inspect(`${registry.host}/app:1`)).toMatchObject({ tags: ["2", "1"], moreTags: false });
});

test("text that is no reference is refused", async () => {
  await expect(registries("").inspect("team/../admin")).rejects.toMatchObject({ code: "invalid" });
});

test("tags come as releases, builds, names, variants and commits, without signatures", () => {
  const wanted = ["v1.10.0", "1.9.2", "1.9", "212", "99", "latest", "main", "1.10.0-rc.1", "1.9.2-alpine", "9fceb02"];
  expect(orderTags([...wanted, `sha256-${"a".repeat(64)}.sig`, "not a tag"].sort())).toEqual(wanted);
});
