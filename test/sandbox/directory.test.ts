import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lockDirectory } from "@/lib/sandbox/directory";
import { scratch, writeFiles } from "../support/scratch";

test("a directory in which a sandbox runs is refused, and its connection file stays", () => {
  const directory = scratch({ "sandbox.lock": String(process.ppid), "connection.json": "{}" });
  expect(() => lockDirectory(directory, { reset: true })).toThrow("already runs");
  expect(existsSync(join(directory, "connection.json"))).toBe(true);
});

test.each([
  [
    "keeps the data of a run that became ready",
    { ready: true, reset: false },
    ["cluster", "gitea", "notes.md", "sandbox.json", "sandbox.lock"],
  ],
  ["with a reset removes the sandbox's data and nothing else", { ready: true, reset: true }, ["notes.md", "sandbox.lock"]],
  ["begins afresh after a first run that was cut short", { ready: false, reset: false }, ["notes.md", "sandbox.lock"]],
])("a second start %s", (_behaviour, { ready, reset }, left) => {
  const directory = scratch({ "notes.md": "" });
  const first = lockDirectory(directory, { reset: false });
  writeFiles(directory, { "connection.json": "{}", "cluster/etcd": "", "gitea/gitea.db": "" });
  if (ready) first.markInitialized();
  lockDirectory(directory, { reset });
  expect(readdirSync(directory).sort()).toEqual(left);
});

test("a folder that no sandbox made is never taken for the sandbox's", () => {
  const directory = scratch({ "cluster/production.yaml": "" });
  expect(() => lockDirectory(directory, { reset: true })).toThrow('it holds "cluster", which no sandbox made');
  expect(readdirSync(directory, { recursive: true })).toHaveLength(2);
});
