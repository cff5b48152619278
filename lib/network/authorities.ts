import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { onExit } from "signal-exit";
import type { Variables } from "@/lib/config/check";

let bundle: string | undefined;

function writeBundle(extraFile: string): string {
  const folder = mkdtempSync(join(tmpdir(), "slipway-authorities-"));
  onExit(() => rmSync(folder, { recursive: true, force: true }));
  const file = join(folder, "bundle.pem");
  writeFileSync(file, [...rootCertificates, readFileSync(extraFile, "utf8").trim(), ""].join("\n"));
  return file;
}

/**
 * Makes git trust what Node.js trusts, unless it was given authorities of its own. Git's variable replaces the public authorities where
 * Node's adds to them, so git gets a file with both.
 */
export function gitAuthoritiesEnvironment({ NODE_EXTRA_CA_CERTS: extraFile, GIT_SSL_CAINFO: own }: Variables): Record<string, string> {
  if (own || !extraFile || !existsSync(extraFile)) return {};
  // A cleaner of temporary files may have removed it.
  if (!bundle || !existsSync(bundle)) bundle = writeBundle(extraFile);
  return { GIT_SSL_CAINFO: bundle };
}
