// Replays what differential-crds.integration.test.ts recorded from a real API server. It needs no server and no installed program.
import { expect, test } from "vitest";
import { crdDisagreementsIn, readCrdCases } from "../differential/crd-compare";

const cases = readCrdCases();

test.each(["rules", "schemas", "fields", "updates"])("gives the API server's recorded answers on the %s of CRDs", async (topic) => {
  const chosen = cases.filter((each) => each.topic === topic);
  expect(chosen.length).toBeGreaterThanOrEqual(200);
  expect((await crdDisagreementsIn(chosen)).slice(0, 3)).toEqual([]);
});
