import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { readWebhook } from "@/lib/forge/webhook";

const repository = { full_name: "Platform/GitOps" };
const sign = (body: string, secret = "secret") => `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;

function deliver(event: string, body: string, headers: Record<string, string> = {}) {
  const all = new Headers({ "x-github-event": event, "x-hub-signature-256": sign(body), ...headers });
  return readWebhook("secret", "platform/gitops", all, Buffer.from(body));
}

test.each([
  ["push", { ref: "refs/heads/main" }, { refsMoved: true }],
  ["pull_request", { pull_request: { number: 7 } }, { pull: { number: 7, hasChanged: true, hasReviews: false } }],
  ["pull_request_review", { pull_request: { number: 7 } }, { pull: { number: 7, hasChanged: false, hasReviews: true } }],
  ["status", { sha: "abc" }, { commit: "abc" }],
  ["check_run", { check_run: { head_sha: "abc" } }, { commit: "abc" }],
  ["ping", { zen: "Größe" }, {}],
  ["pull_request", { pull_request: { number: "../7" } }, {}],
])("%s is a hint, as JSON or as a form", (event, facts, hint) => {
  const payload = JSON.stringify({ repository, ...facts });
  expect(deliver(event, payload)).toEqual(hint);
  expect(deliver(event, String(new URLSearchParams({ payload })), { "content-type": "application/x-www-form-urlencoded" })).toEqual(hint);
});

test("one about another repository is no hint", () => {
  expect(deliver("push", JSON.stringify({ repository: { full_name: "platform/other" } }))).toBeUndefined();
});

test("one that is not signed with the secret is refused before it is read", () => {
  for (const signature of ["", "sha256=00", sign("{", "another"), sign("{}")])
    expect(() => deliver("push", "{", { "x-hub-signature-256": signature })).toThrow(/signature is (wrong|missing)/);
  expect(() => deliver("push", "{")).toThrow("not a JSON object");
});
