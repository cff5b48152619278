import type { Notice } from "@/lib/catalog/contract";
import type { RepositorySettings } from "@/lib/config/repository-settings";
import type { Settings } from "@/lib/config/settings";
import type { ClientOptions } from "@/lib/forge/client";
import type { Forge } from "@/lib/forge/contract";
import { createForge } from "@/lib/forge/forge";
import { createMirror, type Mirror } from "@/lib/git/mirror";
import { explain } from "@/lib/model/errors";
import type { Log, Runnable } from "@/lib/model/runtime";
import type { Declarations } from "@/lib/render/contract";
import { createDeclarations } from "@/lib/render/declarations";

const retryMs = 5_000;

export interface Repository extends Runnable {
  name: string;
  url: string;
  forge: Forge;
  mirror: Mirror;
  declarations: Declarations;
  /** True until the repository has been read, or reading it has failed. */
  loading(): boolean;
  notices(): Notice[];
}

/** Joins the forge, the mirror and the index: the mirror gets the forge's credentials, and the index follows the mirror. */
export function connectRepository(given: RepositorySettings, settings: Settings, log: Log, forgeOptions?: ClientOptions): Repository {
  const { cacheDir, committer, configFile, kustomizeRemotes } = settings;
  const forge = createForge(given, log, forgeOptions);
  const credentials = (): ReturnType<Forge["gitCredentials"]> => forge.gitCredentials();
  const mirror = createMirror({
    cacheDir,
    url: given.cloneUrl,
    branch: given.branch,
    credentials,
    signingKeyFile: given.signingKeyFile,
    committer,
    log,
  });
  const declarations = createDeclarations({
    gitDir: mirror.gitDir,
    url: given.cloneUrl,
    branch: given.branch,
    fetchRevision: mirror.fetchRevision,
    cacheDir,
    configFile,
    kustomizeRemotes,
    log,
  });
  let indexError: string | undefined;
  let retry: NodeJS.Timeout | undefined;
  let stopped = false;

  async function follow(): Promise<void> {
    clearTimeout(retry);
    const head = mirror.head();
    if (!head || stopped) return;
    try {
      await declarations.follow(head);
      indexError = undefined;
    } catch (error) {
      indexError = explain(error);
      log.warn({ err: error }, "the repository could not be indexed");
      retry = setTimeout(follow, retryMs).unref();
    }
  }

  function notices(): Notice[] {
    const definitions = declarations.definitions();
    const unreachable = mirror.trouble();
    const { failures } = declarations.state();
    const found: Notice[] = [];
    if (unreachable) found.push({ message: `${given.name} cannot be read.`, remedy: unreachable });
    if (indexError) found.push({ message: `${given.name} could not be indexed.`, remedy: indexError });
    if (definitions?.configError) {
      const message = definitions.config
        ? "slipway.yaml has a mistake, so its last good version is in force."
        : "No changes can be proposed yet.";
      found.push({ message, remedy: definitions.configError });
    }
    // Every user sees the banners, so this one does not name the directories, which belong to teams.
    if (failures.length > 0) {
      const environments = [...new Set(failures.map(({ environment }) => environment))].join(", ");
      found.push({
        message: `Part of the repository does not render in ${environments}.`,
        remedy: "Run `slipway doctor` in a checkout to see where.",
      });
    }
    return found;
  }

  return {
    name: given.name,
    url: given.url,
    forge,
    mirror,
    declarations,
    loading: () => !declarations.definitions() && !mirror.trouble() && !indexError,
    notices,
    start() {
      mirror.subscribe(() => void follow());
      mirror.start();
    },
    async stop() {
      stopped = true;
      await Promise.all([mirror.stop(), declarations.flush()]);
    },
  };
}
