import fc from "fast-check";
import { expect, test } from "vitest";
import { driftBetween, leftoversIn } from "@/lib/health/drift";

const thing = (spec: unknown, metadata = {}) =>
  ({ apiVersion: "example.com/v1", kind: "Thing", metadata: { name: "a", ...metadata }, spec }) as never;

test.each([
  ["a default", { port: 80 }, { port: 80, size: "small" }],
  ["a default inside a list's item", { users: [{ name: "a" }] }, { users: [{ name: "a", access: "read-write" }] }],
  ["a null that became the default", { size: null }, { size: "small" }],
  ["an empty list or map that was dropped", { users: [], tuning: { limits: {} } }, {}],
  ["a variable that Flux fills in", { host: "web.${domain}" }, { host: "web.example.com" }],
])("%s is not drift", (_, declared, live) => {
  expect(driftBetween(thing(declared), thing(live))).toEqual([]);
});

test.each([
  ["another value", { port: 80 }, { port: 81 }, { path: ["spec", "port"], before: 80, after: 81 }],
  ["a removed field", { backups: { days: 7 } }, {}, { path: ["spec", "backups", "days"], before: 7 }],
  ["a removed false", { public: false }, {}, { path: ["spec", "public"], before: false }],
  [
    "a changed item",
    { users: [{ name: "a" }] },
    { users: [{ name: "b" }] },
    { path: ["spec", "users", 0, "name"], before: "a", after: "b" },
  ],
  ["an added item", { hosts: [] }, { hosts: ["a"] }, { path: ["spec", "hosts"], before: [], after: ["a"] }],
  ["another type", { limit: { cpu: 1 } }, { limit: "1" }, { path: ["spec", "limit"], before: { cpu: 1 }, after: "1" }],
])("%s is drift, and is named", (_, declared, live, change) => {
  expect(driftBetween(thing(declared), thing(live))).toEqual([change]);
});

test("declared labels count, while a syncer's labels, the server's metadata and the status do not", () => {
  const declared = {
    ...(thing({}, { labels: { team: "todo" }, creationTimestamp: null }) as object),
    status: { phase: "Pasted" },
  } as never;
  const live = thing({}, { uid: "1", labels: { team: "shop", "app.kubernetes.io/instance": "dev" } });
  expect(driftBetween(declared, live)).toEqual([{ path: ["metadata", "labels", "team"], before: "todo", after: "shop" }]);
});

test("nothing drifts from a copy of itself", () => {
  fc.assert(
    fc.property(fc.jsonValue(), (spec) => driftBetween(thing(spec), thing(JSON.parse(JSON.stringify(spec)))).length === 0),
    { seed: 1 },
  );
});

const withDefaults = ({ spec }) => thing({ size: "small", ...spec });

test.each([
  ["a removed field", { backups: { days: 7 } }, {}, { backups: { days: 7 } }, ["spec.backups.days"]],
  ["a removed field that is gone", { backups: { days: 7 } }, {}, {}, []],
  ["a removed empty map", { automated: {} }, {}, { automated: {} }, ["spec.automated"]],
  ["a removed list", { hosts: ["a"] }, {}, { hosts: ["a"] }, ["spec.hosts"]],
  ["a key removed from an item", { users: [{ a: 1, b: 2 }] }, { users: [{ a: 1 }] }, { users: [{ a: 1, b: 2 }] }, ["spec.users.0.b"]],
  ["a removed value that is not the default", { size: "large" }, {}, { size: "large" }, ["spec.size"]],
  ["a removed value that is the default", { size: "small" }, {}, {}, []],
  ["a webhook's addition", { port: 80 }, { port: 81 }, { port: 81, sidecar: true }, []],
  ["a webhook's value in place of a removed one", { zone: "a" }, {}, { zone: "b" }, []],
  ["a changed value, which is ordinary drift", { port: 80 }, { port: 81 }, { port: 80 }, []],
])("with %s, the cluster has these left over", (_, earlier, declared, live, paths) => {
  const leftovers = leftoversIn(withDefaults({ spec: live }), thing(declared), [thing(earlier)], withDefaults as never);
  expect(leftovers.map(({ path }) => path.join("."))).toEqual(paths);
});

test("a default that an earlier version got, and that Git never wrote, is not left over", () => {
  const withPolicy = (resource) => ({
    ...resource,
    spec: { policy: resource.spec.tag === "latest" ? "Always" : "IfNotPresent", ...resource.spec },
  });
  expect(leftoversIn(thing({ tag: "1", policy: "Always" }), thing({ tag: "1" }), [thing({ tag: "latest" })], withPolicy)).toEqual([]);
});
