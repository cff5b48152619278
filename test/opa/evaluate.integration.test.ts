import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { evaluateRego } from "@/lib/opa/evaluate";
import { runOpa } from "@/lib/opa/run";

const query = (rego: string, { libs = [], version = "v0", kind = "Pod", parameters = {} } = {}) => ({
  program: { rego, libs, version },
  review: { object: { kind } },
  parameters,
});
const when = (condition: string, options?: object) => query(`package rule\nviolation[{"msg": "No"}] {\n${condition}\n}`, options);
const [denied, passed] = [{ messages: ["No"] }, { messages: [] }];
const undecided = (why: string) => ({ why: expect.stringContaining(why) });

test("templates that share their packages' names stay apart, in either version of Rego", async () => {
  const saying = (word: string) =>
    query(
      `# package comment\r\npackage rule\r\nimport data.lib.words\r\nviolation[{"msg": concat(" ", [words.word, "data.lib"])}] { true }`,
      {
        libs: [`package lib.words\nword = "${word}"`],
      },
    );
  const current = `package rule\nviolation contains {"msg": word} if { some word in input.parameters.words }`;
  expect(await evaluateRego([saying("one"), saying("two"), query(current, { version: "v1", parameters: { words: ["three"] } })])).toEqual([
    { messages: ["one data.lib"] },
    { messages: ["two data.lib"] },
    { messages: ["three"] },
  ]);
});

test("a look-up leaves undecided only the queries that reach it", async () => {
  const lookUp = `input.review.object.kind == "Service"\nnot data["inventory"].namespace.todo`;
  const requester = `input.review.object.kind == "Service"\ninput.review.userInfo.username != "admin"`;
  const queries = [lookUp, requester].flatMap((condition) => [when(condition), when(condition, { kind: "Service" })]);
  const others = [when(`review := input.review\nreview.userInfo.username != "admin"`), when(`external_data({"provider": "signer"})`)];
  expect(await evaluateRego([...queries, ...others])).toEqual([
    passed,
    undecided("other objects"),
    passed,
    undecided("who applies"),
    undecided("who applies"),
    undecided("another service"),
  ]);
});

test("a broken template is undecided, and the others are still answered", async () => {
  const conflicting = query(`package rule\nx = 1 { input.review }\nx = 2 { input.review }\nviolation[{"msg": "No"}] { x == 1 }`);
  expect(await evaluateRego([when("1 +"), when("missing(1)"), conflicting, when("true")])).toEqual([
    undecided("opa cannot evaluate its Rego"),
    undecided("at line 3: undefined function missing"),
    undecided("multiple outputs"),
    denied,
  ]);
});

test("a template that calls a service is undecided, and opa has no function that could", async () => {
  let requests = 0;
  const server = createServer((_request, response) => response.end(String(++requests)));
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close());
  const call = `http.send({"method": "GET", "url": "http://127.0.0.1:${(server.address() as AddressInfo).port}"})`;
  expect(await evaluateRego([when(call)])).toEqual([undecided("another service")]);
  const modules = new Map([["v1/rule.rego", `package rule\nanswer := ${call}`]]);
  expect(await runOpa({ modules, query: "data.rule.answer", input: {}, timeoutMs: 60_000 })).toMatchObject({
    errors: [{ message: "undefined function http.send" }],
  });
  expect(requests).toBe(0);
});

test("opa is stopped at the time limit", async () => {
  const endless = when("n := numbers.range(1, 2000)\nn[_] + n[_] + n[_] < 0");
  expect(await evaluateRego([endless], { baseMs: 1000, perQueryMs: 0 })).toEqual([undecided("longer than 1 s")]);
});

test("without opa, nothing is decided", async () => {
  vi.stubEnv("PATH", import.meta.dirname);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await evaluateRego([when("true")])).toEqual([undecided("not installed")]);
});
