import { spawnSync } from "node:child_process";

/** An orphan that has ended stays listed as a zombie where nothing reaps it, as in many containers. */
export const isRunning = (pid: number) =>
  /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout);
