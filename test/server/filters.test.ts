import { expect, test } from "vitest";
import { changesFilterOf } from "@/components/changes/filter";
import { changeQuerySchema } from "@/lib/changes/api-schemas";

test("a hand-edited address for the list of changes gives a filter that its stream accepts", () => {
  expect(changeQuerySchema.safeParse(changesFilterOf({ stage: "done", cursor: "12x" })).success).toBe(true);
  expect(changesFilterOf({ cursor: "12" }).cursor).toBe("12");
});
