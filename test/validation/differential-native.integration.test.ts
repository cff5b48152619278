// Sends generated native objects and pods to a real API server and to the validator, which must agree. SLIPWAY_SEED picks other cases.
import { afterAll, beforeAll, expect, test } from "vitest";
import { startControlPlane, type TestControlPlane } from "@/test/support/control-plane";
import { seeded } from "./differential/random";
import { seed } from "./differential/seed";
import { disagreementOf, tryCreation, tryUpdates, type Outcome, type Server } from "./native/compare";
import { mutated } from "./native/mutate";
import { guardedNamespaces, tryGuardedPods } from "./native/pod-security";
import { samples } from "./native/samples";
import { connectForDryRuns } from "./server-verdict";

const timeout = 400_000;
let plane: TestControlPlane;
let server: Server;

beforeAll(async () => {
  plane = await startControlPlane();
  server = connectForDryRuns(plane);
  await plane.apply(...guardedNamespaces);
});

afterAll(async () => {
  server?.close();
  await plane?.stop();
});

/** Also checks that the generator gave a useful mix of refused and accepted cases. */
function expectAgreement(outcomes: Outcome[]) {
  expect(
    outcomes.flatMap((outcome) => disagreementOf(outcome) ?? []),
    `with SLIPWAY_SEED=${seed}`,
  ).toEqual([]);
  const refused = outcomes.filter(({ answer }) => answer.errors.length > 0).length;
  expect(Math.min(refused, outcomes.length - refused)).toBeGreaterThan(outcomes.length / 5);
}

test("agrees on new objects of each kind, and on the defaults that they get", { timeout }, async () => {
  const outcomes = samples.map(async (sample, index) => {
    const random = seeded(seed * 1000 + index);
    const own = [await tryCreation(server, sample)];
    expect(own[0].answer.errors).toEqual([]);
    while (own.length < 30)
      own.push(
        await tryCreation(
          server,
          random.times(1, 3, Number).reduce((each) => mutated(random, each), sample),
        ),
      );
    return own;
  });
  expectAgreement((await Promise.all(outcomes)).flat());
});

test("agrees on updates", { timeout }, async () => {
  const outcomes = samples.map((sample, index) => {
    const previous = { ...sample, metadata: { ...sample.metadata, name: `existing-${index}` } };
    return tryUpdates(plane, server, seeded(seed * 1000 + index), previous, 12);
  });
  expectAgreement((await Promise.all(outcomes)).flat());
});

test("agrees on which Pod Security controls a template's pods break, at each level and version", { timeout }, async () => {
  const outcomes = await tryGuardedPods(server, seeded(seed), 400);
  expect(
    outcomes.filter(({ server, slipway }) => server.join() !== slipway.join()),
    `with SLIPWAY_SEED=${seed}`,
  ).toEqual([]);
  expect(new Set(outcomes.flatMap(({ server }) => server)).size).toBeGreaterThanOrEqual(10);
  expect(outcomes.filter(({ server }) => server.length === 0).length).toBeGreaterThan(80);
});
