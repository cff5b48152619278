// stored-v1.json is what a real pull request holds. Users have such pull requests, so it is never regenerated.
import { expect, test } from "vitest";
import { branchFor } from "@/lib/changes/record/branch-name";
import { outcomesInComment, recordInBody, recordInCommit } from "@/lib/changes/record/format";
import { addressOf } from "@/lib/changes/record/record";
import stored from "./stored-v1.json";

test("a version 1 change opens whole, and its resource still locks the same branch", () => {
  const record = recordInBody(stored.body, stored.branch);
  expect({ ...record, ...record.items[0] }).toMatchObject({
    action: "update",
    environment: "dev",
    target: { group: "platform.example.io", kind: "Microservice", namespace: "todo-dev", name: "web" },
    requester: { name: "local" },
    reason: "Try the new checkout page.",
    before: { spec: { image: expect.stringMatching(/web:0\.2\.0$/) } },
    after: { spec: { image: expect.stringMatching(/web:0\.4\.0-broken$/) } },
    patch: expect.stringContaining("+  image:"),
  });
  expect(recordInCommit(stored.trailer, stored.branch)).toEqual(record);
  expect(branchFor([addressOf(record.items[0])], 1)).toBe(stored.branch);
  expect(outcomesInComment(stored.comment)[0]).toMatchObject({
    stage: "failed",
    reached: "observed",
    cause: expect.stringContaining("cannot be pulled"),
  });
});
