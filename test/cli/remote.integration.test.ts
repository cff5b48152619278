// What a real portal cannot be made to do on cue. test/e2e/pipeline.test.ts runs the same commands against one.
import type { ServerResponse } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { changeFromOptions } from "@/lib/cli/remote/change-from-options";
import { followChange } from "@/lib/cli/remote/follow";
import { connectPortal } from "@/lib/cli/remote/portal-client";
import { recordOnLoopback } from "../support/loopback";
import { scratch } from "../support/scratch";
import { run, service } from "./fixtures";

const json = (response: ServerResponse, body: object, status = 200) =>
  response.writeHead(status, { "content-type": status < 400 ? "application/json" : "application/problem+json" }).end(JSON.stringify(body));

describe("the change that the options ask for", () => {
  const named = { environment: "dev", kind: "Microservice", name: ["api"] };

  test("sets, types and removes fields", async () => {
    const options = {
      image: " docker pull app:2 ",
      set: ["spec.port=81", "spec.args=[a, b=c]"],
      setString: ["metadata.labels[example.com/on]=no"],
      unset: ["spec.old"],
    };
    expect(await changeFromOptions([], { ...named, ...options, kind: "Queue.example.io" })).toEqual({
      action: "update",
      environment: "dev",
      target: { group: "example.io", kind: "Queue", name: "api" },
      patch: { spec: { image: "app:2", port: 81, args: ["a", "b=c"], old: null }, metadata: { labels: { "example.com/on": "no" } } },
    });
  });

  test("comes from a manifest or a change, however it was saved", async () => {
    const change = { action: "delete", environment: "prod", target: { kind: "Microservice", name: "api" } };
    const cwd = scratch({ "a.yaml": `\uFEFF---\n${service("api")}---\n`.replaceAll("\n", "\r\n"), "b.json": JSON.stringify(change) });
    const created = await changeFromOptions([join(cwd, "a.yaml")], { kind: "Microservice", environment: "dev", namespace: "todo-dev" });
    expect(created).toMatchObject({
      action: "create",
      resource: { metadata: { name: "api", namespace: "todo-dev" }, spec: { port: 8080 } },
    });
    expect(await changeFromOptions([join(cwd, "b.json")], { kind: "Microservice" })).toEqual(change);
  });

  test("is a batch for several names, files or documents", async () => {
    const promote = (name: string) => ({ action: "promote", environment: "prod", from: "dev", target: { kind: "Microservice", name } });
    const options = { ...named, environment: "prod", promoteFrom: "dev", name: ["api", "web", "api"] };
    expect(await changeFromOptions([], options)).toEqual({ action: "batch", items: [promote("api"), promote("web")] });

    const batch = { action: "batch", reason: "Release", items: [promote("api"), promote("web")] };
    const cwd = scratch({
      "new.yaml": `${service("a")}---\n${service("b")}`,
      "batch.json": JSON.stringify(batch),
      "odd.yaml": `${service("a")}---\nport: 1\n`,
    });
    const from = (...files: string[]) =>
      changeFromOptions(
        files.map((file) => join(cwd, file)),
        { kind: "Microservice", environment: "prod" },
      );
    expect((await from("new.yaml", "batch.json")).items).toMatchObject([
      { action: "create", environment: "prod", resource: { metadata: { name: "a" } } },
      { action: "create", environment: "prod", resource: { metadata: { name: "b" } } },
      { ...promote("api"), reason: "Release" },
      promote("web"),
    ]);
    await expect(from("odd.yaml")).rejects.toThrow(/^Document 2 of .*odd\.yaml is neither/);
  });

  test.each([
    [{ revert: 12 }, /whole change/],
    [{ delete: true, name: Array.from({ length: 101 }, (_, index) => `service-${index}`) }, /at most 100 items/],
    [{}, /Say what to change/],
    [{ image: "app:1", delete: true }, /in one way/],
    [{ image: "app:1", name: undefined }, /which resource/],
    [{ image: "app:1", environment: undefined }, /which environment/],
    [{ image: "app:" }, /tag after the colon/],
    [{ image: "" }, /Give an image/],
    [{ set: ["spec.port="] }, /no value/],
    [{ set: ["spec.port=0443"] }, /291/],
    [{ set: ["spec.env[0].name=a"] }, /as a whole/],
  ])("%j is refused", async (options, cause) => {
    await expect(changeFromOptions([], { ...named, ...options })).rejects.toThrow(cause);
  });
});

test("following rides out a portal that fails for a while", async () => {
  const answers = [
    (response: ServerResponse) => response.destroy(),
    (response: ServerResponse) => response.writeHead(502).end("Bad Gateway"),
    (response: ServerResponse) => json(response, { code: "rate-limited", detail: "Slow down." }, 429),
    (response: ServerResponse) => json(response, { id: 1, stage: "ready" }),
  ];
  const portal = await recordOnLoopback((_request, response) => answers.shift()!(response));
  expect(await followChange(connectPortal(portal.url, {}), 1, 100_000)).toEqual({ subject: { id: 1, stage: "ready" } });
});

test("following ends at its timeout, even while a request hangs", async () => {
  const portal = await recordOnLoopback(() => {});
  expect(await followChange(connectPortal(portal.url, {}), 1, 100)).toMatchObject({ cause: expect.stringMatching(/^Timed out/) });
});

test("the token goes to the portal only, and a redirect is reported rather than followed", async () => {
  const elsewhere = await recordOnLoopback((_request, response) => json(response, {}));
  const portal = await recordOnLoopback((_request, response) => response.writeHead(307, { location: elsewhere.url }).end());
  const { exitCode, stderr } = await run(scratch(), ["status", "#12"], {
    env: { SLIPWAY_URL: `${portal.url}/`, SLIPWAY_TOKEN: "hunter2\n" },
  });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(`redirects to ${elsewhere.url}`)]);
  expect([portal.requests.map(({ url, headers }) => [url, headers.authorization]), elsewhere.requests]).toEqual([
    [["/api/changes/12", "Bearer hunter2"]],
    [],
  ]);
});

test("a bad address is blamed on where it came from", () => {
  expect(() => connectPortal("portal.example", { SLIPWAY_URL: "https://portal.example" })).toThrow(/^--url: must be an http/);
  expect(() => connectPortal(undefined, { SLIPWAY_URL: "portal.example" })).toThrow(/^SLIPWAY_URL: must be an http/);
  expect(connectPortal(" https://portal.example/ ", { SLIPWAY_URL: "nonsense" }).url).toBe("https://portal.example");
});

test("a missing address or token says which variable to set", async () => {
  expect(() => connectPortal(undefined, {})).toThrow(/address is not set/);
  const portal = await recordOnLoopback((_request, response) => json(response, { code: "unauthenticated", detail: "Sign in." }, 401));
  await expect(connectPortal(portal.url, {}).call("/api/changes")).rejects.toMatchObject({
    facts: { remedy: expect.stringContaining("SLIPWAY_TOKEN") },
  });
});

test("several files are sent as one batch, and its status names each item", async () => {
  const item = (name: string, stage: string, cause?: string) => {
    return { action: "create", environment: "dev", target: { kind: "Microservice", name }, fields: [], timeline: [], stage, cause };
  };
  const items = [item("a", "ready"), item("b", "failed", "It crashes.")];
  const change = { ...items[0], id: 7, title: "Create a and b in dev", stage: "failed", items, hiddenItems: 1, pullRequest: { url: "" } };
  const bodies: string[] = [];
  const portal = await recordOnLoopback(async (request, response) => {
    bodies.push(await text(request));
    json(response, change);
  });
  const cwd = scratch({ "a.yaml": service("a"), "b.yaml": service("b") });
  const slipway = (...args: string[]) => run(cwd, args, { env: { SLIPWAY_URL: portal.url } });
  expect((await slipway("propose", "-e", "dev", "a.yaml", "b.yaml")).stdout).toContain("Change 7");
  expect(JSON.parse(bodies[0]).items.map(({ resource }) => resource.metadata.name)).toEqual(["a", "b"]);
  expect((await slipway("status", "7")).stdout).toMatch(/a in dev\n +Ready\n[^]*b in dev\n +Failed: It crashes\.[^]*1 more item that you/);
});

test("a rollback cannot be combined with an open change, and leaves that change alone", async () => {
  const problem = {
    code: "change-open",
    status: 409,
    detail: "It is open.",
    change: { id: 13, pullRequest: { url: "" } },
    canCombine: true,
  };
  const portal = await recordOnLoopback((_request, response) => json(response, problem, 409));
  const { stderr } = await run(scratch(), ["propose", "--revert", "12", "--combine"], { env: { SLIPWAY_URL: portal.url } });
  expect(stderr).toContain("or pass --replace");
  expect(portal.requests).toHaveLength(1);
});
