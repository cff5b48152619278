import { expect, test } from "vitest";
import { git } from "@/lib/git/git";
import { mergedRange } from "@/lib/git/merges";
import { scratch } from "../support/scratch";

test("a rebase is found whole, although its commits share an author, a subject and a second", async () => {
  const gitDir = scratch();
  const person = { NAME: "bot", EMAIL: "bot@example.invalid", DATE: "2026-01-01T00:00:00Z" };
  const env = Object.fromEntries(
    Object.entries(person).flatMap(([key, value]) => ["AUTHOR", "COMMITTER"].map((role) => [`GIT_${role}_${key}`, value])),
  );
  await git(gitDir, ["init", "--bare", "--quiet"]);
  const tree = await git(gitDir, ["write-tree"]);
  const commit = (subject: string, ...parents: string[]) =>
    git(gitDir, ["commit-tree", tree, "-m", subject, ...parents.flatMap((parent) => ["-p", parent])], { env });
  const baseCommit = await commit("Start");
  const headCommit = await commit("Update", await commit("Update", baseCommit));
  const before = await commit("Something else", baseCommit);
  const first = await commit("Update", before);
  const mergeCommit = await commit("Update", first);
  expect(await mergedRange(gitDir, { mergeCommit, headCommit, baseCommit })).toEqual({ before, commits: [mergeCommit, first] });
});
