import { LRUCache } from "lru-cache";
import type { Layout } from "@/lib/config/platform-config";
import { GitObjects } from "@/lib/git/objects";
import { buildIndex, type IndexOptions } from "./index/build-index";
import { coversGroups, resourcesIn, type RenderedResource, type RenderIndex } from "./index/render-index";
import type { Workspace } from "./workspace";

/** A Git repository, with what has been rendered from it so far. */
export class IndexedRepository {
  readonly gitDir: string;
  readonly objects: GitObjects;
  /** The index of main. An index of another commit starts from it, and renders only what differs. */
  latest?: RenderIndex;
  /** Settles once the first `latest` has been built, or has failed. */
  warming?: Promise<unknown>;
  private readonly recent = new LRUCache<string, Promise<RenderIndex>>({ max: 6 });
  private readonly ofOtherGroups = new Map<string, { beside: RenderIndex; index: Promise<RenderIndex> }>();

  constructor(
    readonly workspace: Workspace,
    /** A lazy index suits a process that makes one plan, since that needs few directories built. */
    private readonly options: Pick<IndexOptions, "lazy"> = {},
  ) {
    ({ gitDir: this.gitDir, objects: this.objects } = workspace.repository);
  }

  async indexAt(commit: string, { environments, repositoryUrls }: Layout, groups: string[]): Promise<RenderIndex> {
    await this.warming;
    const layout = { environments, repositoryUrls };
    const key = JSON.stringify([commit, layout, groups]);
    if (!this.recent.has(key)) this.recent.set(key, this.make(commit, { layout, groups }));
    const made = await this.recent.get(key)!.catch((error) => {
      this.recent.delete(key);
      throw error;
    });
    if (made.hasTransientFailure) this.recent.delete(key);
    return made;
  }

  /** Drops the indexes of other commits, since they were made with other syncers. */
  forget(): void {
    this.recent.clear();
  }

  /** What main renders of API groups that its index may leave out. They are rendered when first asked for, and then only where main changes. */
  async renderedOnMain(groups: string[], layout: Layout): Promise<RenderedResource[]> {
    await this.warming;
    const [main, key] = [this.latest, groups.join()];
    if (!main) return [];
    const earlier = this.ofOtherGroups.get(key);
    const build = async (): Promise<RenderIndex> => {
      const previous = (await earlier?.index.catch(() => undefined)) ?? main;
      const { clusterSyncers } = main.discovery.options;
      return buildIndex(this.workspace, { tree: main.tree, layout, groups, clusterSyncers, previous });
    };
    if (earlier?.beside !== main) this.ofOtherGroups.set(key, { beside: main, index: build() });
    const { environments } = await this.ofOtherGroups.get(key)!.index;
    return environments.flatMap(({ roots }) => resourcesIn(roots.values()));
  }

  private async make(commit: string, wanted: Pick<IndexOptions, "layout" | "groups">): Promise<RenderIndex> {
    const tree = await this.objects.treeAt(commit);
    // Keeping other API groups costs little where little is built, and shows what is declared twice among them.
    const groups = this.options.lazy ? undefined : wanted.groups;
    const made = await buildIndex(this.workspace, { ...wanted, ...this.options, groups, tree, previous: this.latest });
    // When nothing follows main, later indexes start from the first one.
    if (!coversGroups(this.latest, wanted.groups) && !this.warming) this.latest = made;
    return made;
  }
}
