import { setMaxListeners } from "node:events";
import { pino } from "pino";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { PortalError } from "@/lib/model/errors";
import type { User } from "@/lib/model/user";
import { createAudit } from "@/lib/server/audit";
import type { Portal } from "@/lib/server/contract";
import { installPortal, portal } from "@/lib/server/current";
import { snapshotStream } from "@/lib/server/http/event-stream";
import { withUser } from "@/lib/server/http/handler";
import { maxBodyBytes, maxNesting, parseBody } from "@/lib/server/http/parse";
import { createStreamSlots, maxStreamsPerUser } from "@/lib/server/stream-slots";

let caller: User | undefined;
let closing: AbortController;
const call = (route: ReturnType<typeof withUser>, init: object = {}) =>
  route(new Request("http://127.0.0.1/", init), { params: Promise.resolve({}) });

beforeEach(() => {
  caller = { name: "owner", groups: [] };
  closing = new AbortController();
  const parts = {
    auth: { authenticate: async () => caller, subscribeToSignOuts: () => () => {} },
    streams: createStreamSlots(),
    closing: closing.signal,
  };
  setMaxListeners(0, parts.closing);
  const log = pino({ level: "silent" });
  installPortal({ ...parts, log, audit: createAudit(log) } as unknown as Portal);
});

test("a fault in the portal is a problem that gives nothing away", async () => {
  const response = await call(withUser(() => Promise.reject(new Error("token abc"))));
  expect(response.headers.get("content-type")).toBe("application/problem+json");
  expect(await response.clone().json()).toMatchObject({ status: 500, title: "Internal Server Error", code: "internal" });
  expect(await response.text()).not.toContain("abc");
});

describe("a body", () => {
  const echo = withUser(async (request) => Response.json(await parseBody(request, z.unknown())));
  const post = (body: unknown) => call(echo, { method: "POST", body, duplex: "half" });
  const nested = (levels: number) => "[".repeat(levels) + "]".repeat(levels);

  test("may be saved on Windows, and reach the limits", async () => {
    expect(await (await post('\uFEFF{\r\n"name": "é"\r\n}\r\n')).json()).toEqual({ name: "é" });
    expect((await post(nested(maxNesting))).status).toBe(200);
    expect((await post(JSON.stringify("x".repeat(maxBodyBytes - 2)))).status).toBe(200);
  });

  test.each([
    ["is missing", () => undefined, 400, "not JSON"],
    ["is YAML", () => "action: create", 400, "not JSON"],
    ["is Latin-1", () => Buffer.from('"é"', "latin1"), 400, "UTF-8"],
    ["is one level too deep", () => nested(maxNesting + 1), 413, "nested"],
    ["is deeper than the stack", () => nested(200_000), 413, "nested"],
    ["never ends", () => new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(65_536)) }), 413, "2 MiB"],
  ])("that %s is refused", async (_case, body, status, cause) => {
    expect(await (await post(body())).json()).toMatchObject({ status, detail: expect.stringContaining(cause) });
  });
});

describe("a stream", () => {
  let wake = () => {};
  let version = 0;
  const counter = withUser((request, user) =>
    snapshotStream(request, user, { subscribe: (listener) => ((wake = listener), () => {}), read: async () => ++version, spacingMs: 0 }),
  );

  const streamOf = (read: () => Promise<unknown>) =>
    call(withUser((request, user) => snapshotStream(request, user, { subscribe: (listener) => ((wake = listener), () => {}), read })));

  function readerOf({ body }: Response) {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const reader = body!.getReader();
    return async () => new TextDecoder().decode((await reader.read()).value);
  }

  test("queues nothing for a slow viewer, who then gets the latest value alone", async () => {
    let value = 0;
    const read = vi.fn(async () => value);
    const next = readerOf(await streamOf(read));
    expect(await next()).toContain("data: 0\n");
    while (value < 100) {
      value++;
      wake();
      await vi.advanceTimersByTimeAsync(1000);
    }
    expect(read).toHaveBeenCalledTimes(1);
    const [latest] = await Promise.all([next(), vi.advanceTimersByTimeAsync(1000)]);
    expect(latest).toBe("data: 100\n\n");
  });

  test("sends a heartbeat every 8 s while nothing changes, however often it is woken", async () => {
    const next = readerOf(await streamOf(async () => "same"));
    await next();
    const heard: string[] = [];
    for (let beats = 0; beats < 2; beats++) {
      void next().then((frame) => heard.push(frame));
      for (let second = 0; second < 7; second++) await vi.advanceTimersByTimeAsync(1000).then(wake);
      expect(heard).toHaveLength(beats);
      await vi.advanceTimersByTimeAsync(1000);
    }
    expect(heard).toEqual(Array(2).fill("event: ping\ndata: {}\n\n"));
  });

  test("ends at shutdown without waiting for a heartbeat, and a viewer who reads nothing holds no slot", async () => {
    await streamOf(async () => "unread");
    const next = readerOf(await streamOf(async () => "read"));
    await next();
    const last = next();
    await vi.advanceTimersByTimeAsync(1000);
    closing.abort();
    expect([await last, portal().streams.taken()]).toEqual(["", 0]);
  });

  test.each([
    ["an outage", new PortalError("unavailable", { message: "The cluster does not answer." }), "The cluster does not answer."],
    ["a fault in the portal", new Error("token abc"), "Something went wrong in the portal."],
  ])("says why it ends on %s", async (_case, error, detail) => {
    const response = await streamOf(vi.fn().mockResolvedValueOnce(1).mockRejectedValue(error));
    wake();
    expect(JSON.parse((await response.text()).split("event: problem\ndata: ")[1]!)).toMatchObject({ detail });
  });

  test("ends with its session, before anything more is sent", async () => {
    const response = await call(counter);
    caller = undefined;
    wake();
    expect((await response.text()).match(/^(event: .*|data: \d+)$/gm)).toEqual([`data: ${version}`, "event: problem"]);
    expect(portal().streams.taken()).toBe(0);
  });

  test("is refused past a user's limit, until one closes, and others are not held up", async () => {
    const open = await Promise.all(Array.from({ length: maxStreamsPerUser }, () => call(counter)));
    const refused = await call(counter);
    expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "10"]);
    await open[0]!.body!.cancel();
    expect((await call(counter)).status).toBe(200);
    caller = { name: "reviewer", groups: [] };
    expect((await call(counter)).status).toBe(200);
  });

  test("holds no slot when it fails to start, or its viewer has already left", async () => {
    await call(
      withUser((request, user) => snapshotStream(request, user, { subscribe: () => () => {}, read: () => Promise.reject(new Error()) })),
    );
    await call(counter, { signal: AbortSignal.abort() });
    expect(portal().streams.taken()).toBe(0);
  });
});
