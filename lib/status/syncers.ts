import { posix } from "node:path";
import { deepEqual } from "fast-equals";
import picomatch from "picomatch";
import type { Cluster, Clusters } from "@/lib/cluster/contract";
import { watchWithin, type WatchedWithin } from "@/lib/cluster/watch-within";
import { coversNamespace, type Environment } from "@/lib/config/platform-config";
import type { Resource } from "@/lib/model/resource";
import type { SyncerStatus } from "@/lib/model/status";
import type { Reader, SyncerTool } from "@/lib/syncers/contract";
import type { Syncing } from "./contract";

interface Sample {
  object?: Resource;
  declared?: { resource: Resource; root: string };
}

export interface Found extends Syncing {
  /** Whether the syncer may apply that resource too. */
  applies?(other: Sample): boolean;
}

export interface Syncers {
  /** Watches the clusters of these environments, and no others. */
  follow(environments: Environment[]): void;
  /** `sample` is a resource from the folder, if there is one: its live object's marks tell more than paths can. */
  find(environment: Environment, root: string | undefined, sample: Sample | undefined): Found;
  stop(): Promise<void>;
}

interface Followed {
  cluster: Cluster;
  tool: SyncerTool;
  watch: WatchedWithin<Resource>;
  readers: Map<string, Reader[]>;
}

interface SyncerParts {
  clusters: Clusters;
  tools: SyncerTool[];
  /** `owner/name`. Applications that read another repository are passed over. */
  repositoryName?: string;
  onChange(): void;
}

const tidyPath = (path: string): string => posix.join("/", path, "/");

/** Zero where the reader does not read the folder. The deeper its own folder, the surer the match. */
function pathScore({ path, recurses, generates }: Reader, root: string): number {
  if (generates) return Number(picomatch.isMatch(root, generates.include.map(tidyPath), { ignore: generates.exclude.map(tidyPath) }));
  if (path === undefined) return 0;
  return path === root || (recurses && root.startsWith(path)) ? 1 + path.length : 0;
}

function mayApply({ reader, tool }: { reader: Reader; tool: SyncerTool }, { object, declared }: Sample): boolean {
  const mark = object && tool.markOn(object);
  return mark && reader.marks.includes(mark) ? true : declared !== undefined && pathScore(reader, tidyPath(declared.root)) > 0;
}

export function createSyncers({ clusters, tools, repositoryName, onChange }: SyncerParts): Syncers {
  let followed: Followed[] = [];

  function readsOurRepository({ repositoryUrl }: Reader): boolean {
    if (!repositoryName || !repositoryUrl) return true;
    const ownerAndName = repositoryUrl
      .replace(/(\.git)?\/*$/, "")
      .split(/[/:]/)
      .slice(-2)
      .join("/");
    return ownerAndName.toLowerCase() === repositoryName.toLowerCase();
  }

  function open(cluster: Cluster, tool: SyncerTool): Followed {
    const watch = watchWithin(cluster, tool.collection, [tool.usualNamespace]);
    const readers = new Map<string, Reader[]>();
    let state = watch.state();
    watch.subscribe(({ upserts, removals }) => {
      let changed = removals.length > 0 || state !== watch.state();
      state = watch.state();
      for (const { metadata } of removals) readers.delete(`${metadata.namespace}/${metadata.name}`);
      for (const object of upserts) {
        const key = `${object.metadata.namespace}/${object.metadata.name}`;
        const ours = tool.readersIn(object).filter(readsOurRepository);
        const current = ours.map((reader) => ({ ...reader, path: reader.path === undefined ? undefined : tidyPath(reader.path) }));
        changed ||= !deepEqual(readers.get(key), current);
        readers.set(key, current);
      }
      if (changed) onChange();
    });
    watch.start();
    return { cluster, tool, watch, readers };
  }

  return {
    follow(environments) {
      const before = followed;
      const wanted = new Set(environments.flatMap(({ cluster }) => clusters.get(cluster) ?? []));
      followed = [...wanted].flatMap((cluster) => {
        return tools.map((tool) => before.find((each) => each.cluster === cluster && each.tool === tool) ?? open(cluster, tool));
      });
      for (const each of before) if (!followed.includes(each)) void each.watch.stop();
    },

    find(environment, root, { object, declared } = {}) {
      const home = clusters.get(environment.cluster);
      const folder = root === undefined ? undefined : tidyPath(root);
      let best: { score: number; status: SyncerStatus; reader: Reader; tool: SyncerTool } | undefined;
      for (const { cluster, tool, watch, readers } of followed) {
        const onObject = object && tool.markOn(object);
        // Owners write `app.kubernetes.io/instance` too, and theirs must not open another team's Application.
        const mark = declared && tool.markOn(declared.resource) === onObject ? undefined : onObject;
        for (const reader of [...readers.values()].flat()) {
          // One Argo CD often serves several clusters, so a reader elsewhere counts if it applies outside its own.
          if (cluster !== home && !reader.remote) continue;
          const marked = mark !== undefined && reader.marks.includes(mark);
          const byPath = folder === undefined ? 0 : pathScore(reader, folder);
          const elsewhere = reader.namespace !== undefined && !coversNamespace(environment, reader.namespace);
          const score = (marked ? 10_000 : 0) + byPath * 4 - Number(elsewhere) * 2 - Number(cluster === home && reader.remote);
          if (score <= (best?.score ?? 0)) continue;
          const lost = { state: "unknown", message: "Its cluster does not answer." } as const;
          best = { score, reader, tool, status: watch.state() === "live" ? reader.status : { ...reader.status, ...lost } };
        }
      }
      if (best) return { seen: true, syncer: best.status, applies: (other) => mayApply(best, other) };
      // That nothing reads the folder can be said only when all that might is in sight.
      const local = followed
        .filter(({ cluster }) => cluster === home)
        .map(({ watch }) => (watch.isComplete() ? watch.state() : "forbidden"));
      return { seen: local.includes("live") && local.every((state) => state === "live" || state === "absent") };
    },

    async stop() {
      await Promise.all(followed.map(({ watch }) => watch.stop()));
    },
  };
}
