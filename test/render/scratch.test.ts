import { mkdirSync, readdirSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { removeAbandonedScratch, Scratch } from "@/lib/render/scratch";
import { scratch } from "@/test/support/scratch";

test("a start removes the folders of a crash, and none that may be in use", async () => {
  const parent = scratch();
  const own = new Scratch(parent);
  const ofProcess = (pid: number) => basename(own.directory).replace(/\d+-\w+$/, `${pid}-other`);
  const kept = [ofProcess(process.ppid), "slipway-render-otherhost-1-recent", "unrelated"];
  for (const name of [...kept, ofProcess(process.pid), "slipway-render-old"])
    mkdirSync(join(parent, name, "repository"), { recursive: true });
  for (const name of ["slipway-render-old", "unrelated"]) utimesSync(join(parent, name), 0, 0);
  removeAbandonedScratch(parent);
  expect(readdirSync(parent).sort()).toEqual([basename(own.directory), ...kept].sort());
  await own.remove();
});

test("a write that fails names the folder and the cause", async () => {
  const parent = scratch();
  const folder = new Scratch(parent);
  expect(() => folder.write("x".repeat(300), "")).toThrow(`Slipway cannot write to ${parent}: name too long.`);
  await folder.remove();
});
