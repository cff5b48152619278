import { LRUCache } from "lru-cache";
import type { Environment } from "@/lib/config/platform-config";
import { GitObjects } from "@/lib/git/objects";
import { buildIndex, coversGroups, type IndexOptions, type RenderIndex } from "./index/render-index";
import type { Workspace } from "./workspace";

/** A Git repository, with what has been rendered from it so far. */
export class IndexedRepository {
  readonly objects: GitObjects;
  /** The index of main. An index of another commit starts from it, and renders only what differs. */
  latest?: RenderIndex;
  /** Settles once the first `latest` has been built, or has failed. */
  warming?: Promise<unknown>;
  private readonly recent = new LRUCache<string, Promise<RenderIndex>>({ max: 6 });

  constructor(
    readonly gitDir: string,
    readonly workspace: Workspace,
    /** A lazy index suits a process that makes one plan, since that needs few directories built. */
    private readonly options: Pick<IndexOptions, "lazy"> = {},
  ) {
    this.objects = new GitObjects(gitDir);
  }

  async indexAt(commit: string, environments: Environment[], groups: string[]): Promise<RenderIndex> {
    await this.warming;
    const key = JSON.stringify([commit, environments, groups]);
    if (!this.recent.has(key)) this.recent.set(key, this.make(commit, { environments, groups }));
    const made = await this.recent.get(key)!.catch((error) => {
      this.recent.delete(key);
      throw error;
    });
    if (made.hasTransientFailure) this.recent.delete(key);
    return made;
  }

  private async make(commit: string, wanted: Pick<IndexOptions, "environments" | "groups">): Promise<RenderIndex> {
    const tree = await this.objects.treeAt(commit);
    // Keeping other API groups costs little where little is built, and shows what is declared twice among them.
    const groups = this.options.lazy ? undefined : wanted.groups;
    const made = await buildIndex(this.workspace, { ...wanted, ...this.options, groups, tree, previous: this.latest });
    // When nothing follows main, later indexes start from the first one.
    if (!coversGroups(this.latest, wanted.groups) && !this.warming) this.latest = made;
    return made;
  }
}
