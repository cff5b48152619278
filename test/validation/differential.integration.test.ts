// Sends generated cases to a real API server and to the validator, which must agree.
// SLIPWAY_SEED picks other cases, and may be `random`. SLIPWAY_RECORD=1 saves the server's answers for recorded.test.ts.
import { afterAll, beforeAll, expect, test } from "vitest";
import type { Crd, CrdVersion, Schema } from "@/lib/model/crd";
import type { JsonObject, Resource } from "@/lib/model/resource";
import type { Admission } from "@/lib/model/verdict";
import { startControlPlane, type TestControlPlane } from "@/test/support/control-plane";
import { edgeCases, versionedUpdates, versionsThatDiffer } from "./differential/edge-cases";
import { differenceOf, disagreementsIn, validatorFor, withoutMetadata, type Answer, type Suite } from "./differential/compare";
import { expressionsFor } from "./differential/expressions";
import { namespaces, params, policyFor, sentinel, thingFor, thingSchema } from "./differential/policies";
import { seeded, type Random } from "./differential/random";
import { writeRecording } from "./differential/recording";
import { edited, metadataFor, object, valueFor } from "./differential/schemas";
import { seed } from "./differential/seed";
import { celInputFor, celInputSchema } from "./differential/cel-input";
import { formats, texts } from "./differential/texts";
import { connectForDryRuns } from "./server-verdict";

const suites: Suite[] = [];
let kubernetes: string;
const timeout = 400_000;
let plane: TestControlPlane;
let server: ReturnType<typeof connectForDryRuns>;

beforeAll(async () => {
  plane = await startControlPlane();
  server = connectForDryRuns(plane);
  await plane.apply(...namespaces, ...params);
  kubernetes = String((await plane.request("GET", "/version")).gitVersion);
});

afterAll(async () => {
  server?.close();
  await plane?.stop();
  if (process.env.SLIPWAY_RECORD && suites.length > 0) writeRecording({ kubernetes, seed, suites });
});

/** A second version that accepts anything stores the old objects that the first would refuse. */
function crdFor(group: string, properties: Record<string, Schema>, subresources?: CrdVersion["subresources"]): Crd {
  const anything = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const versions = [
    { name: "v1", served: true, storage: true, subresources, schema: { openAPIV3Schema: { type: "object", properties } } },
    { name: "loose", served: true, storage: false, schema: { openAPIV3Schema: anything } },
  ];
  const spec = { group, scope: "Namespaced", names: { kind: "Thing", plural: "things" }, versions };
  return { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata: { name: `things.${group}` }, spec };
}

function thing({ spec }: Crd, name: string, body: JsonObject, namespace = "dev"): Resource {
  return { apiVersion: `${spec.group}/v1`, kind: "Thing", ...body, metadata: { name, namespace, ...(body.metadata as object) } };
}

const collectionOf = ({ apiVersion, metadata }: Resource) => `/apis/${apiVersion}/namespaces/${metadata.namespace}/things`;

async function store(previous: Resource) {
  const loose = { ...previous, apiVersion: previous.apiVersion.replace("v1", "loose") };
  return (await plane.request("POST", collectionOf(loose), loose)).metadata.resourceVersion!;
}

function send(resource: Resource, resourceVersion?: string) {
  if (!resourceVersion) return server.dryRun("POST", collectionOf(resource), resource);
  return server.dryRun("PUT", `${collectionOf(resource)}/${resource.metadata.name}`, {
    ...resource,
    metadata: { ...resource.metadata, resourceVersion },
  });
}

async function ask(before: Resource | undefined, after: Resource | undefined, resourceVersion?: string): Promise<Answer> {
  const { errors, warnings, object } = await (after
    ? send(after, resourceVersion)
    : server.dryRun("DELETE", `${collectionOf(before!)}/${before!.metadata.name}`));
  return { errors, warnings, stored: after && errors.length === 0 ? withoutMetadata(object) : undefined };
}

/** The server holds each creation for two seconds while its CRD is new, so CRDs are tried in parallel, each with its own generator. */
function inParallel<Result>(count: number, work: (random: Random, index: number) => Promise<Result>) {
  return Promise.all(Array.from({ length: count }, (_, index) => work(seeded(seed * 1000 + index), index)));
}

/** Starts a suite, and returns the function that adds a case to it with the server's answer. */
async function startSuite(topic: string, crd: Crd, admission?: Admission) {
  const suite: Suite = { topic, crd, admission, cases: [] };
  suites.push(suite);
  const validate = await validatorFor(suite);
  return async (before: Resource | undefined, after: Resource | undefined, resourceVersion?: string) => {
    // Go walks a map in random order, so a rule that compares objects stops at whichever bad or unequal field comes first.
    // The server then has several answers to one request, and the validator's must be exactly one of them.
    const verdict = validate(before, after);
    let answer = await ask(before, after, resourceVersion);
    for (let again = 0; again < 200 && differenceOf(answer, verdict); again++) answer = await ask(before, after, resourceVersion);
    suite.cases.push({ before, after, answer });
  };
}

/** With `generated`, also checks that the generator gave a useful mix of refused and accepted cases. */
async function expectAgreement(topic: string, generated?: { cases: number; leastAccepted: number }) {
  const chosen = suites.filter((suite) => suite.topic === topic);
  expect(await disagreementsIn(chosen), `with SLIPWAY_SEED=${seed}`).toEqual([]);
  if (!generated) return;
  const cases = chosen.flatMap((suite) => suite.cases);
  const refused = cases.filter(({ answer }) => answer.errors.length > 0).length;
  expect(cases.length).toBe(generated.cases);
  expect(refused).toBeGreaterThanOrEqual(cases.length / 3);
  expect(cases.length - refused).toBeGreaterThanOrEqual(generated.leastAccepted);
}

test("agrees on random schemas, for new objects and for updates of objects that no longer fit", { timeout }, async () => {
  await inParallel(30, async (random, index) => {
    const [spec, status] = [object(random, 3, true), object(random, 1, true)];
    const metadata = { type: "object", properties: { name: { type: "string", pattern: "[^7]$" } } };
    const crd = crdFor(
      `schema${index}.example.com`,
      { spec, status, ...random.maybe(0.3, { metadata }) },
      random.maybe(0.5, { status: {} }),
    );
    await plane.apply(crd);
    const addCase = await startSuite("schemas", crd);
    for (let count = 0; count < 40; count++) {
      const mistakeRate = random.pick([0, 0, 0.05, 0.2]);
      const body = { spec: valueFor(random, spec, mistakeRate), ...random.maybe(0.2, { status: valueFor(random, status, mistakeRate) }) };
      const previous = count % 2 ? thing(crd, `thing-${count}`, body) : undefined;
      const name = previous || !random.chance(mistakeRate) ? `thing-${count}` : random.pick(texts.word);
      const resource = thing(crd, name, {
        ...body,
        ...(previous && { spec: edited(random, body.spec, spec) }),
        metadata: metadataFor(random, mistakeRate),
      });
      const resourceVersion = previous && (await store(previous));
      await addCase(previous, resource, resourceVersion);
    }
  });
  await expectAgreement("schemas", { cases: 1200, leastAccepted: 200 });
});

test("agrees on which strings each format accepts", { timeout }, async () => {
  const random = seeded(seed);
  const properties = Object.fromEntries(formats.map((format) => [format, { type: "string", format }]));
  const crd = crdFor("formats.example.com", { spec: { type: "object", properties } });
  await plane.apply(crd);
  const addCase = await startSuite("formats", crd);
  for (let count = 0; count < 200; count++) {
    const spec = Object.fromEntries(
      formats.map((format) => [format, random.times(1, 2, Number).reduce(random.typo, random.pick(texts[format]))]),
    );
    const resource = thing(crd, "thing", { spec });
    await addCase(undefined, resource);
  }
  await expectAgreement("formats", { cases: 200, leastAccepted: 0 });
});

test("agrees on the value or the error of random CEL expressions", { timeout }, async () => {
  await inParallel(3, async (random, index) => {
    // Each rule fails, so that its message shows the expression's value.
    let rules = [...new Set(expressionsFor(random))].map((expression, number) => {
      return { rule: `size([${expression}]) == 0`, messageExpression: `'${number} %s'.format([[${expression}]])` };
    });
    const written = rules.length;
    const crdWithRules = () => crdFor(`cel${index}.example.com`, { spec: { ...celInputSchema, "x-kubernetes-validations": rules } });
    // The server refuses a rule whose cost it cannot bound.
    const { errors } = await server.dryRun("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crdWithRules());
    rules = rules.filter((_, number) => !errors.some(({ field }) => field?.includes(`validations[${number}]`)));
    expect(rules.length).toBeGreaterThan(written * 0.8);
    const crd = crdWithRules();
    await plane.apply(crd);
    const addCase = await startSuite("CEL expressions", crd);
    for (let count = 0; count < 50; count++) {
      const resource = thing(crd, "thing", { spec: celInputFor(random) });
      await addCase(undefined, resource);
    }
  });
  await expectAgreement("CEL expressions", { cases: 150, leastAccepted: 0 });
});

test.concurrent.for(edgeCases.map((edgeCase, index) => ({ ...edgeCase, index })))(
  "agrees on $name",
  { timeout },
  async (edgeCase, { expect }) => {
    const crd = crdFor(`edge${edgeCase.index}.example.com`, { spec: edgeCase.spec });
    await plane.apply(crd);
    const addCase = await startSuite("edge cases", crd);
    for (const [count, { old, ...body }] of edgeCase.cases.entries()) {
      const [resource, previous] = [thing(crd, `thing-${count}`, body), old && thing(crd, `thing-${count}`, old)];
      const resourceVersion = previous && (await store(previous));
      await addCase(previous, resource, resourceVersion);
    }
    expect(await disagreementsIn(suites.filter((suite) => suite.crd === crd))).toEqual([]);
  },
);

test("agrees on what survives the storage version, and on which version to use instead", { timeout }, async () => {
  const crd = crdFor("versions.example.com", {});
  crd.spec.versions = versionsThatDiffer;
  await plane.apply(crd);
  const addCase = await startSuite("versions", crd);
  for (const [count, [from, to, wanted]] of versionedUpdates.entries()) {
    const inVersion = (name: string, spec: JsonObject) => thing(crd, `thing-${count}`, { apiVersion: `${crd.spec.group}/${name}`, spec });
    const [previous, resource] = [inVersion(from, {}), inVersion(to, wanted)];
    await addCase(undefined, resource);
    const { metadata } = await plane.request("POST", collectionOf(previous), previous);
    await addCase(previous, resource, metadata.resourceVersion);
  }
  await expectAgreement("versions");
});

test("agrees that a resource being deleted gains no finalizer", { timeout }, async () => {
  const crd = crdFor("deleted.example.com", {});
  await plane.apply(crd);
  const held = thing(crd, "thing", { metadata: { finalizers: ["a/b"] } });
  await store(held);
  await plane.request("DELETE", `${collectionOf(held)}/thing`);
  const previous = await plane.request("GET", `${collectionOf(held)}/thing`);
  const addCase = await startSuite("finalizers", crd);
  for (const finalizers of [["a/b"], ["a/b", "a/d", "a/c"]]) {
    const resource = thing(crd, "thing", { metadata: { finalizers } });
    await addCase(previous, resource, previous.metadata.resourceVersion);
  }
  await expectAgreement("finalizers");
});

test("agrees on what random policies deny and warn of, in creations, updates and deletions", { timeout }, async () => {
  const setups = await inParallel(10, async (random, index) => {
    const crd = crdFor(`policy${index}.example.com`, { spec: thingSchema });
    await plane.apply(crd);
    const existing = [];
    for (let count = 0; count < 9; count++) {
      const previous = thing(crd, `thing-${count}`, thingFor(random), namespaces[count % 3]!.metadata.name);
      existing.push({ previous, resourceVersion: await store(previous) });
    }
    return { random, crd, existing, pairs: random.times(5, 6, (number) => policyFor(random, crd.spec.group, `policy-${index}-${number}`)) };
  });
  await Promise.all(setups.map(({ pairs }) => plane.apply(...pairs.flat())));
  await plane.apply(...sentinel);
  const probe = () => server.dryRun("POST", "/api/v1/namespaces/dev/configmaps", { metadata: { name: "sentinel" } });
  await expect.poll(async () => (await probe()).errors[0]?.message).toContain("in force");

  for (const { random, crd, existing, pairs } of setups) {
    const admission = {
      policies: pairs.map(([policy]) => policy),
      bindings: pairs.map(([, binding]) => binding),
      params,
      namespaces,
      webhooks: [],
    };
    const addCase = await startSuite("policies", crd, admission);
    for (const { previous, resourceVersion } of existing) {
      const { name, namespace } = previous.metadata;
      for (let count = 0; count < 3; count++) {
        const [created, updated] = [thing(crd, `new-${count}`, thingFor(random), namespace), thing(crd, name, thingFor(random), namespace)];
        await addCase(undefined, created);
        await addCase(previous, updated, resourceVersion);
      }
      await addCase(previous, undefined);
    }
  }
  await expectAgreement("policies", { cases: 630, leastAccepted: 100 });
});
