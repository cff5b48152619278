import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { git } from "@/lib/git/git";

/**
 * Works in a temporary checkout of a public repository. SLIPWAY_CLONES names a folder with a clone at `OWNER+NAME` or `OWNER+NAME/repo`,
 * and without one the work is not done.
 */
export async function inCheckoutOf(name: string, work: (checkout: string) => Promise<void>) {
  const clone = ["/repo", ""].map((tail) => join(process.env.SLIPWAY_CLONES ?? "", name.replace("/", "+") + tail)).find(existsSync);
  if (!clone) return console.log(`not run: SLIPWAY_CLONES has no clone of ${name}`);
  const checkout = mkdtempSync(join(tmpdir(), "slipway-clone-"));
  try {
    await git(checkout, ["clone", "--quiet", "--shared", clone, "."]);
    await git(checkout, ["remote", "set-url", "origin", `https://github.com/${name}`]);
    await work(checkout);
  } finally {
    rmSync(checkout, { recursive: true, force: true });
  }
}
