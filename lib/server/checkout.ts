import { basename } from "node:path";
import type { Notice } from "@/lib/catalog/contract";
import type { PlatformConfig } from "@/lib/config/platform-config";
import { commitNamed } from "@/lib/git/git";
import { explain } from "@/lib/model/errors";
import type { Log } from "@/lib/model/runtime";
import { createDeclarations } from "@/lib/render/declarations";
import { indexNotices, type IndexedSource, type IndexSettings } from "./repository";

const pollMs = 1_000;

/** A checkout on this machine, and what stands in for its committed `slipway.yaml`. */
export interface Checkout {
  root: string;
  configFile?: string;
  draft?: PlatformConfig;
}

/** Indexes the commit that is checked out, and follows it. Only the checkout's objects are read, and nothing is written to it. */
export function openCheckout(
  { root, configFile, draft }: Checkout,
  { cacheDir, kustomizeRemotes, pullChart }: IndexSettings,
  log: Log,
): IndexedSource {
  const declarations = createDeclarations({ gitDir: root, cacheDir, configFile, draft, kustomizeRemotes, pullChart, log });
  const name = basename(root);
  let indexError: string | undefined;
  let poll: NodeJS.Timeout | undefined;
  let stopped = false;

  async function follow(): Promise<void> {
    try {
      const head = await commitNamed(root, "HEAD");
      if (head) await declarations.follow(head);
      indexError = head ? undefined : "It has no commit checked out.";
    } catch (error) {
      indexError = explain(error);
    }
    if (!stopped) poll = setTimeout(follow, indexError ? 5 * pollMs : pollMs).unref();
  }

  return {
    name,
    declarations,
    loading: () => !declarations.definitions() && !indexError,
    notices: (): Notice[] => indexNotices(name, declarations, indexError),
    start: () => void follow(),
    async stop() {
      stopped = true;
      clearTimeout(poll);
    },
  };
}
