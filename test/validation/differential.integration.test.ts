// Generated cases go to a real API server and to the validator, which must agree. SLIPWAY_SEED picks other cases.
import { deepEqual } from "fast-equals";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { Crd, CrdVersion, Schema } from "@/lib/model/crd";
import type { JsonObject, Resource } from "@/lib/model/resource";
import { compile, compileAdmission, compileWithAdmission, type Verdict } from "@/lib/validation";
import { startControlPlane, type TestControlPlane } from "@/test/support/control-plane";
import { corners, versionedUpdates, versionsThatDiffer } from "./differential/corners";
import { expressionsFor } from "./differential/expressions";
import { namespaces, params, policyFor, sentinel, thingFor, thingSchema } from "./differential/policies";
import { seeded, type Random } from "./differential/random";
import { edited, metadataFor, object, valueFor } from "./differential/schemas";
import { subjectFor, subjectSchema } from "./differential/subject";
import { formats, texts } from "./differential/texts";
import { connectForDryRuns, type Cause } from "./server-verdict";

const seed = Number(process.env.SLIPWAY_SEED ?? 1);
const timeout = 400_000;
let plane: TestControlPlane;
let server: ReturnType<typeof connectForDryRuns>;

beforeAll(async () => {
  plane = await startControlPlane();
  server = connectForDryRuns(plane);
  await plane.apply(...namespaces, ...params);
});

afterAll(async () => {
  server?.close();
  await plane?.stop();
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

type Answer = Awaited<ReturnType<typeof send>>;
const isDenial = ({ message }: Cause) => message.startsWith("ValidatingAdmissionPolicy");
const lineOf = (cause: Cause) => (isDenial(cause) ? cause.message : `${cause.field} | ${cause.reason} | ${cause.message}`);

/** The server holds each creation for two seconds while its CRD is new, so CRDs are tried side by side, each with its own generator. */
function sideBySide<Result>(count: number, work: (random: Random, index: number) => Promise<Result>) {
  return Promise.all(Array.from({ length: count }, (_, index) => work(seeded(seed * 1000 + index), index)));
}

type Ours = Omit<Verdict, "object"> & { object?: Resource };

/** The server stops at unknown fields, and at the first policy that denies. */
function differenceOf(answer: Answer, verdict: Ours) {
  const stopsEarly = answer.errors[0]?.reason === "UnknownField";
  const errors = verdict.errors.filter(({ reason }) => !stopsEarly || reason === "UnknownField");
  const warnings = verdict.warnings.map(({ field, message }) =>
    /^(Validation failed|\.metadata)| is deprecated/.test(message) ? message : `${field}: ${message}`,
  );
  const accepted = answer.errors.length === 0;
  const theirs = [...answer.errors.map(lineOf), ...(accepted ? answer.warnings : [])];
  const ours = [...errors.map(lineOf), ...(accepted ? warnings : []), ...verdict.unchecked.map(({ why }) => why)];
  const onlyTheirs = theirs.filter((line) => !ours.includes(line));
  const onlyOurs = answer.errors.some(isDenial) ? [] : ours.filter((line) => !theirs.includes(line));
  const stored = [answer.object, verdict.object].map((each) => JSON.parse(JSON.stringify({ ...each, metadata: null })));
  const storedDiffers = accepted && verdict.object && !deepEqual(stored[0], stored[1]);
  return onlyTheirs.length + onlyOurs.length > 0 || storedDiffers ? { onlyTheirs, onlyOurs, ...(storedDiffers && { stored }) } : undefined;
}

function createTally() {
  const tally = { cases: 0, rejected: 0, disagreements: [] as unknown[] };

  /**
   * Go walks a map in random order, so a rule that compares objects stops at whichever bad or unequal field comes first, and the
   * server answers one request in several ways. Ours must be exactly one of them.
   */
  async function compare(ask: () => Promise<Answer>, verdict: Ours, context: unknown) {
    let answer = await ask();
    for (let again = 0; again < 200 && differenceOf(answer, verdict); again++) answer = await ask();
    const difference = differenceOf(answer, verdict);
    tally.cases++;
    tally.rejected += Number(answer.errors.length > 0);
    if (difference) tally.disagreements.push({ ...difference, context });
  }

  function expectAgreement(cases: number, leastAccepted: number) {
    expect(tally.disagreements.slice(0, 3).map((each) => JSON.stringify(each))).toEqual([]);
    expect(tally.cases).toBe(cases);
    expect(tally.rejected).toBeGreaterThanOrEqual(cases / 3);
    expect(cases - tally.rejected).toBeGreaterThanOrEqual(leastAccepted);
  }

  return { compare, expectAgreement, disagreements: tally.disagreements };
}

test("agrees on random schemas, for new objects and for updates of objects that no longer fit", { timeout }, async () => {
  const tally = createTally();
  await sideBySide(30, async (random, index) => {
    const [spec, status] = [object(random, 3, true), object(random, 1, true)];
    const metadata = { type: "object", properties: { name: { type: "string", pattern: "[^7]$" } } };
    const crd = crdFor(
      `schema${index}.example.com`,
      { spec, status, ...random.maybe(0.3, { metadata }) },
      random.maybe(0.5, { status: {} }),
    );
    await plane.apply(crd);
    const validate = await compile(crd);
    for (let count = 0; count < 40; count++) {
      const oddness = random.pick([0, 0, 0.05, 0.2]);
      const body = { spec: valueFor(random, spec, oddness), ...random.maybe(0.2, { status: valueFor(random, status, oddness) }) };
      const previous = count % 2 ? thing(crd, `thing-${count}`, body) : undefined;
      const name = previous || !random.chance(oddness) ? `thing-${count}` : random.pick(texts.word);
      const resource = thing(crd, name, {
        ...body,
        ...(previous && { spec: edited(random, body.spec, spec) }),
        metadata: metadataFor(random, oddness),
      });
      const resourceVersion = previous && (await store(previous));
      await tally.compare(() => send(resource, resourceVersion), validate(resource, previous), { resource, previous, spec, status });
    }
  });
  tally.expectAgreement(1200, 200);
});

test("agrees on which strings each format accepts", { timeout }, async () => {
  const [random, tally] = [seeded(seed), createTally()];
  const properties = Object.fromEntries(formats.map((format) => [format, { type: "string", format }]));
  const crd = crdFor("formats.example.com", { spec: { type: "object", properties } });
  await plane.apply(crd);
  const validate = await compile(crd);
  for (let count = 0; count < 200; count++) {
    const spec = Object.fromEntries(
      formats.map((format) => [format, random.times(1, 2, Number).reduce(random.typo, random.pick(texts[format]))]),
    );
    const resource = thing(crd, "thing", { spec });
    await tally.compare(() => send(resource), validate(resource), "formats");
  }
  tally.expectAgreement(200, 0);
});

test("agrees on the value or the error of random CEL expressions", { timeout }, async () => {
  const tally = createTally();
  await sideBySide(3, async (random, index) => {
    // Each rule fails, so that its message shows the expression's value.
    let rules = [...new Set(expressionsFor(random))].map((expression, number) => {
      return { rule: `size([${expression}]) == 0`, messageExpression: `'${number} %s'.format([[${expression}]])` };
    });
    const written = rules.length;
    const crdWithRules = () => crdFor(`cel${index}.example.com`, { spec: { ...subjectSchema, "x-kubernetes-validations": rules } });
    // The server refuses a rule whose cost it cannot bound.
    const { errors } = await server.dryRun("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crdWithRules());
    rules = rules.filter((_, number) => !errors.some(({ field }) => field?.includes(`validations[${number}]`)));
    expect(rules.length).toBeGreaterThan(written * 0.8);
    const crd = crdWithRules();
    await plane.apply(crd);
    const validate = await compile(crd);
    for (let count = 0; count < 50; count++) {
      const resource = thing(crd, "thing", { spec: subjectFor(random) });
      await tally.compare(() => send(resource), validate(resource), resource.spec);
    }
  });
  tally.expectAgreement(150, 0);
});

test.concurrent.for(corners.map((corner, index) => ({ ...corner, index })))("agrees on $name", { timeout }, async (corner, { expect }) => {
  const tally = createTally();
  const crd = crdFor(`corner${corner.index}.example.com`, { spec: corner.spec });
  await plane.apply(crd);
  const validate = await compile(crd);
  for (const [count, { old, ...body }] of corner.cases.entries()) {
    const [resource, previous] = [thing(crd, `thing-${count}`, body), old && thing(crd, `thing-${count}`, old)];
    const resourceVersion = previous && (await store(previous));
    await tally.compare(() => send(resource, resourceVersion), validate(resource, previous), body);
  }
  expect(tally.disagreements).toEqual([]);
});

test("agrees on what survives the storage version, and on which version to use instead", { timeout }, async () => {
  const [tally, crd] = [createTally(), crdFor("versions.example.com", {})];
  crd.spec.versions = versionsThatDiffer;
  await plane.apply(crd);
  const validate = await compile(crd);
  for (const [count, [from, to, wanted]] of versionedUpdates.entries()) {
    const inVersion = (name: string, spec: JsonObject) => thing(crd, `thing-${count}`, { apiVersion: `${crd.spec.group}/${name}`, spec });
    const [previous, resource] = [inVersion(from, {}), inVersion(to, wanted)];
    await tally.compare(() => send(resource), validate(resource), resource);
    const { metadata } = await plane.request("POST", collectionOf(previous), previous);
    await tally.compare(() => send(resource, metadata.resourceVersion), validate(resource, previous), { resource, previous });
  }
  expect(tally.disagreements).toEqual([]);
});

test("agrees that a resource being deleted gains no finalizer", { timeout }, async () => {
  const [tally, crd] = [createTally(), crdFor("deleted.example.com", {})];
  await plane.apply(crd);
  const held = thing(crd, "thing", { metadata: { finalizers: ["a/b"] } });
  await store(held);
  await plane.request("DELETE", `${collectionOf(held)}/thing`);
  const previous = await plane.request("GET", `${collectionOf(held)}/thing`);
  const validate = await compile(crd);
  for (const finalizers of [["a/b"], ["a/b", "a/d", "a/c"]]) {
    const resource = thing(crd, "thing", { metadata: { finalizers } });
    await tally.compare(() => send(resource, previous.metadata.resourceVersion), validate(resource, previous), finalizers);
  }
  expect(tally.disagreements).toEqual([]);
});

test("agrees on what random policies deny and warn of, in creations, updates and deletions", { timeout }, async () => {
  const tally = createTally();
  const worlds = await sideBySide(10, async (random, index) => {
    const crd = crdFor(`policy${index}.example.com`, { spec: thingSchema });
    await plane.apply(crd);
    const existing = [];
    for (let count = 0; count < 9; count++) {
      const previous = thing(crd, `thing-${count}`, thingFor(random), namespaces[count % 3]!.metadata.name);
      existing.push({ previous, resourceVersion: await store(previous) });
    }
    return { random, crd, existing, pairs: random.times(5, 6, (number) => policyFor(random, crd.spec.group, `policy-${index}-${number}`)) };
  });
  await Promise.all(worlds.map(({ pairs }) => plane.apply(...pairs.flat())));
  await plane.apply(...sentinel);
  const probe = () => server.dryRun("POST", "/api/v1/namespaces/dev/configmaps", { metadata: { name: "sentinel" } });
  await expect.poll(async () => (await probe()).errors[0]?.message).toContain("in force");

  for (const { random, crd, existing, pairs } of worlds) {
    const admission = {
      policies: pairs.map(([policy]) => policy),
      bindings: pairs.map(([, binding]) => binding),
      params,
      namespaces,
      webhooks: [],
    };
    const [validate, admit, plain] = await Promise.all([compileWithAdmission(crd, admission), compileAdmission(admission), compile(crd)]);
    for (const { previous, resourceVersion } of existing) {
      const { name, namespace } = previous.metadata;
      for (let count = 0; count < 3; count++) {
        const [created, updated] = [thing(crd, `new-${count}`, thingFor(random), namespace), thing(crd, name, thingFor(random), namespace)];
        await tally.compare(() => send(created), validate(created), { created, pairs });
        await tally.compare(() => send(updated, resourceVersion), validate(updated, previous), { updated, previous, pairs });
      }
      const deletion = admit({ previous: plain(previous).object, plural: "things", versions: ["v1", "loose"] });
      await tally.compare(() => server.dryRun("DELETE", `${collectionOf(previous)}/${name}`), deletion, { deleted: previous, pairs });
    }
  }
  tally.expectAgreement(630, 100);
});
