import { LRUCache } from "lru-cache";
import type { Environment } from "@/lib/config/platform-config";
import { coversGroups, buildIndex, type RenderIndex, type IndexOptions } from "./index/render-index";
import type { Workspace } from "./workspace";
import { GitObjects } from "@/lib/git/objects";

/** A Git repository, with what has been rendered from it so far. */
export class Repository {
  readonly objects: GitObjects;
  /** The survey of main. Any other is made from it, at the cost of what differs. */
  latest?: RenderIndex;
  /** Settles once `latest` is there, or has failed to come. */
  warming?: Promise<unknown>;
  private readonly recent = new LRUCache<string, Promise<RenderIndex>>({ max: 6 });

  constructor(
    readonly gitDir: string,
    readonly workspace: Workspace,
    /** Deferring suits a process that makes one plan, and so has no use for what most directories render. */
    private readonly options: Pick<IndexOptions, "defersBuilds"> = {},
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
    if (made.hasPassingFailure) this.recent.delete(key);
    return made;
  }

  private async make(commit: string, order: Pick<IndexOptions, "environments" | "groups">): Promise<RenderIndex> {
    const tree = await this.objects.treeAt(commit);
    // Keeping other API groups costs little where little is built, and shows what is declared twice among them.
    const groups = this.options.defersBuilds ? undefined : order.groups;
    const made = await buildIndex(this.workspace, { ...order, ...this.options, groups, tree, previous: this.latest });
    // Without an index to follow, the first survey serves as the one to start from.
    if (!coversGroups(this.latest, order.groups) && !this.warming) this.latest = made;
    return made;
  }
}
