import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { git, tryGit } from "@/lib/git/git";
import { bareRepository } from "@/test/support/git-repository";
import { isRunning } from "@/test/support/processes";
import { scratch } from "@/test/support/scratch";

test("stopping a hung git ends what it started, even a helper that ignores SIGTERM", async () => {
  const directory = scratch();
  const hang = `!trap '' TERM; sleep 100 & echo $$ $! > new; mv new pids; wait`;
  const stopping = new AbortController();
  const hung = tryGit(directory, ["-c", `alias.hang=${hang}`, "hang"], { signal: stopping.signal });
  await expect.poll(() => existsSync(join(directory, "pids"))).toBe(true);
  const helpers = String(readFileSync(join(directory, "pids")))
    .split(" ")
    .map(Number);
  expect(helpers.map(isRunning)).toEqual([true, true]);
  stopping.abort();
  await expect(hung).rejects.toMatchObject({ code: "unavailable" });
  await expect.poll(() => helpers.map(isRunning)).toEqual([false, false]);
});

test("git is stopped when it takes too long", async () => {
  await expect(git(scratch(), ["-c", "alias.hang=!sleep 100", "hang"], { timeoutMs: 50 })).rejects.toThrow("did not finish");
});

test.runIf(existsSync("/dev/full"))("a full disk is named by the repository's path", async () => {
  const repository = await bareRepository(scratch());
  const head = await repository.commit({ "a.txt": "a\n" });
  await expect(tryGit(repository.gitDir, ["archive", "--output=/dev/full", head])).rejects.toThrow(
    `cannot write to ${repository.gitDir}: No space left on device`,
  );
});
