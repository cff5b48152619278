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
import { createDeclarations, type DeclarationsOptions } from "@/lib/render/declarations";

const retryMs = 5_000;

/** A repository on a forge, or a local checkout. */
export interface IndexedSource extends Runnable {
  name: string;
  url?: string;
  declarations: Declarations;
  /** True until the repository has been read, or reading it has failed. */
  loading(): boolean;
  notices(): Notice[];
}

export type IndexSettings = Settings & Pick<DeclarationsOptions, "pullChart">;

export interface Repository extends IndexedSource {
  url: string;
  forge: Forge;
  mirror: Mirror;
}

export function indexNotices(name: string, declarations: Declarations, indexError: string | undefined): Notice[] {
  const definitions = declarations.definitions();
  const { failures } = declarations.state();
  const found: Notice[] = [];
  if (indexError) found.push({ message: `${name} could not be indexed.`, remedy: indexError });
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

/** Joins the forge, the mirror and the index: the mirror gets the forge's credentials, and the index follows the mirror. */
export function connectRepository(given: RepositorySettings, settings: IndexSettings, log: Log, forgeOptions?: ClientOptions): Repository {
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
    pullChart: settings.pullChart,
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
    const unreachable = mirror.trouble();
    const ofMirror = unreachable ? [{ message: `${given.name} cannot be read.`, remedy: unreachable }] : [];
    return [...ofMirror, ...indexNotices(given.name, declarations, indexError)];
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
