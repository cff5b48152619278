// Installs whatever the tests need and PATH lacks.
import { existsSync } from "node:fs";
import { chromium } from "@playwright/test";
import { execa } from "execa";
import { ensurePrograms, howToInstall } from "@/lib/sandbox/install";
import { findProgram, pinnedPackages, type Program } from "@/lib/sandbox/programs";
import { chromiumOnPath } from "@/test/support/browser";

const run = execa({ preferLocal: true, stdio: "inherit", env: { DEBIAN_FRONTEND: "noninteractive" } });

async function ensureChromium(): Promise<void> {
  if (chromiumOnPath() || existsSync(chromium.executablePath())) return;
  // Ubuntu has apt-get too, but its Chromium is a snap.
  const isDebian = findProgram("apt-get") && !existsSync("/etc/lsb-release");
  if (process.getuid?.() === 0 && isDebian) {
    await run`apt-get update`;
    await run`apt-get install --yes --no-install-recommends chromium`;
  } else {
    await run`playwright install chromium`;
  }
}

const missing = await ensurePrograms(Object.keys(pinnedPackages) as Program[], { log: console.log });
await ensureChromium();
for (const program of missing) console.error(howToInstall(program));
if (missing.length > 0) process.exitCode = 2;
