// Sends generated CRDs to a real API server and to the validator, which must agree.
// SLIPWAY_SEED picks other cases, and may be `random`. SLIPWAY_RECORD=1 saves the server's answers for crd/recorded.test.ts.
import { afterAll, beforeAll, expect, test } from "vitest";
import type { JsonObject } from "@/lib/model/resource";
import { startControlPlane, type TestControlPlane } from "@/test/support/control-plane";
import { crdDisagreementsIn, writeCrdCases, type CrdCase } from "./differential/crd-compare";
import { crdWithEditedSchema, crdsWithRules, plainCrd, withEditedFields } from "./differential/crds";
import { seeded } from "./differential/random";
import { seed } from "./differential/seed";
import { connectForDryRuns } from "./server-verdict";

const collection = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const timeout = 400_000;
const recorded: CrdCase[] = [];
let plane: TestControlPlane;
let server: ReturnType<typeof connectForDryRuns>;

beforeAll(async () => {
  plane = await startControlPlane();
  server = connectForDryRuns(plane);
});

afterAll(async () => {
  server?.close();
  await plane?.stop();
  if (process.env.SLIPWAY_RECORD && recorded.length > 0) writeCrdCases(recorded);
});

async function sendUpdate(crd: JsonObject) {
  const path = `${collection}/${(crd.metadata as JsonObject).name}`;
  const { resourceVersion } = (await plane.request("GET", path)).metadata;
  return server.dryRun("PUT", path, { ...crd, metadata: { ...(crd.metadata as object), resourceVersion } });
}

/** The server panics and hangs up on a few schemas that contradict themselves, such as text with a default and with rules on its items. */
function asRefusal(error: NodeJS.ErrnoException) {
  if (error.code !== "ECONNRESET") throw error;
  return { errors: [{ message: error.message }] };
}

async function expectAgreement(topic: string, crds: JsonObject[], previous?: JsonObject) {
  const cases: CrdCase[] = [];
  for (const crd of crds) {
    const { errors } = await (previous ? sendUpdate(crd) : server.dryRun("POST", collection, crd)).catch(asRefusal);
    cases.push({ topic, crd, previous, errors });
  }
  recorded.push(...cases);
  expect((await crdDisagreementsIn(cases)).slice(0, 3), `with SLIPWAY_SEED=${seed}`).toEqual([]);
  const accepted = cases.filter(({ errors }) => errors.length === 0).length / cases.length;
  expect(accepted).toBeGreaterThan(0.1);
  expect(accepted).toBeLessThan(0.7);
}

test("agrees on which rules compile, and on what they cost", { timeout }, async () => {
  await expectAgreement("rules", crdsWithRules(seeded(seed)));
});

test("agrees on schemas with keywords and defaults in the wrong places", { timeout }, async () => {
  const random = seeded(seed);
  await expectAgreement(
    "schemas",
    random.times(500, 500, () => crdWithEditedSchema(random)),
  );
});

test("agrees on names, versions, subresources, columns and conversion", { timeout }, async () => {
  const random = seeded(seed);
  await expectAgreement(
    "fields",
    random.times(400, 400, () => withEditedFields(random, plainCrd("example.com"))),
  );
});

test("agrees on updates of an established CRD", { timeout }, async () => {
  const [random, previous] = [seeded(seed + 1), plainCrd("updated.example.com")];
  await plane.apply(previous);
  await expectAgreement(
    "updates",
    random.times(200, 200, () => withEditedFields(random, previous)),
    previous,
  );
});
