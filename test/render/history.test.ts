import { expect, test } from "vitest";
import { titleOfCommit } from "@/lib/render/history";

test.each([
  ["Merge pull request #12 from acme/bump", "Release web 2.0", "Release web 2.0 (#12)"],
  ["Merge pull request #12 from acme/bump", "", "Merge pull request #12 from acme/bump"],
  ["Merge pull request 'Don't scale (yet)' (#3) from fix/it into main", "Reviewed-on: x", "Don't scale (yet) (#3)"],
  ["Release web 2.0 (#12)", "Because.", "Release web 2.0 (#12)"],
])("the title of %j", (subject, body, title) => {
  expect(titleOfCommit(subject, body)).toBe(title);
});
