import { describe, expect, test } from "vitest";
import { releases } from "./releases";
import { meaningOf } from "./stored-files";

describe.each(releases)("what a user stored with $name", (release) => {
  const recorded = release.data("meaning.json");

  test("slipway.yaml means the same", () => {
    expect(meaningOf.platformConfig(release)).toMatchObject(recorded.platformConfig);
  });

  test("the operator's settings, and its defaults, leave a running Deployment and its Service the same", () => {
    expect(meaningOf.operatorSettings(release, recorded.operatorSettings)).toEqual(recorded.operatorSettings);
  });

  test("saved schemas give the same findings", async () => {
    // A later release may know the rules of more kinds.
    const { structureOnly, ...summary } = recorded.savedSchemas.summary;
    const meaning = await meaningOf.savedSchemas(release);
    expect(meaning).toMatchObject({ ...recorded.savedSchemas, summary });
    expect(meaning.summary.structureOnly).toBeLessThanOrEqual(structureOnly);
  });
});
