import { execa } from "execa";
import { putProgramsOnPath } from "@/lib/sandbox/programs";
import { projectRoot } from "./cli";

/** Puts what scripts/programs.ts installed on PATH. Vitest's workers inherit it from the global setup. */
export function usePrograms() {
  putProgramsOnPath();
}

/** Builds those parts of `dist` whose sources have changed. */
export async function ensureBuilt(...parts: string[]) {
  await execa(process.execPath, ["scripts/ready.js", ...parts], { cwd: projectRoot, stdio: "inherit" });
}
