import { join } from "node:path";
import { fileURLToPath } from "node:url";

/**
 * Returns the path of a file that ships in the package. This module is two folders deep both as source and when bundled into `dist/cli`.
 */
export function packageFile(...parts: string[]): string {
  return join(fileURLToPath(new URL("../..", import.meta.url)), ...parts);
}
