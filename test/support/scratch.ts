import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

export function writeFiles(directory: string, files: Record<string, string | Buffer>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), content);
  }
}

/** A folder holding those files, removed when the running test ends. A concurrent test must pass its own `onTestFinished`. */
export function scratch(files: Record<string, string | Buffer> = {}, onFinished = onTestFinished) {
  const directory = mkdtempSync(join(tmpdir(), "slipway-test-"));
  onFinished(() => rmSync(directory, { recursive: true, force: true }));
  writeFiles(directory, files);
  return directory;
}
