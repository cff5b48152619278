// Follows the syncers that one entry point declares, through those that apply further syncers.
import { posix } from "node:path";
import { isInside, pathFrom } from "@/lib/model/paths";
import { keyOf, refOf } from "@/lib/model/resource";
import { applicationSources } from "@/lib/syncers/argo-cd/application";
import type { SyncInstructions } from "@/lib/syncers/contract";
import { kustomizationSource } from "@/lib/syncers/flux/kustomization";
import { describeSyncer, isSyncer } from "@/lib/syncers/kinds";
import { addedSettings } from "@/lib/syncers/kustomize-settings";
import { stringsAt } from "../kustomize/references";
import { sourceOf, type Sync } from "../source";
import { argoCdSourcesOf } from "./argo-cd";
import { fluxSourceOf, withOwnVariables, withVariables } from "./flux";
import { Search, type FoundObject } from "./search";

const mostDepth = 12;

export interface SyncerProblem {
  entryPoint: string;
  file: string;
  message: string;
}

export interface Followed {
  syncs: Sync[];
  problems: SyncerProblem[];
  excluded: string[];
  /** The files and directories that its syncers apply, or would if they were listed. None of them is an entry point of its own. */
  governed: Set<string>;
}

class Follower {
  readonly followed: Followed = { syncs: [], problems: [], excluded: [], governed: new Set() };
  private readonly objects: FoundObject[] = [];
  private readonly seen = new Set<string>();

  constructor(
    private readonly search: Search,
    private readonly entryPoint: string,
  ) {}

  /** A syncer that applies its own folder goes first, since the others there come out as it leaves them. */
  async start(objects: FoundObject[], cluster: string): Promise<void> {
    this.objects.push(...objects);
    const readsEntryPoint = ({ resource }: FoundObject): boolean =>
      (resource.kind === "Kustomization" ? [kustomizationSource(resource)] : applicationSources(resource)).some(
        ({ path }) => path !== undefined && isInside(path, this.entryPoint),
      );
    const syncers = objects.filter(({ resource }) => isSyncer(resource));
    await this.follow(syncers.map(withOwnVariables).filter(readsEntryPoint), cluster, 0);
    await this.follow(syncers, cluster, 0);
  }

  private async follow(syncers: FoundObject[], cluster: string, depth: number): Promise<void> {
    const isNew = ({ resource }: FoundObject): boolean => this.seen.size < this.seen.add(`${cluster} ${keyOf(refOf(resource))}`).size;
    const bare = (await Promise.all(syncers.filter(isNew).map((syncer) => this.syncsOf(syncer, cluster)))).flat();
    const surroundings = { search: this.search, objects: this.objects, neighbours: [...this.followed.syncs, ...bare] };
    const syncs = await Promise.all(bare.map((sync) => withVariables(surroundings, sync)));
    this.followed.syncs = this.followed.syncs.concat(syncs);

    const parents = depth < mostDepth ? syncs.filter((sync) => this.maySyncSyncers(sync)) : [];
    const applied = await Promise.all(parents.map((parent) => this.objectsOf(parent)));
    for (const objects of applied) for (const object of objects) this.objects.push(object);
    for (const [index, parent] of parents.entries())
      await this.follow(
        applied[index]!.filter(({ resource }) => isSyncer(resource)),
        parent.cluster,
        depth + 1,
      );
  }

  private maySyncSyncers({ path, syncer, settings }: Sync): boolean {
    if (path === undefined) return false;
    const components = stringsAt(addedSettings(syncer.tool, settings), "components").flatMap((each) => pathFrom(path, each) ?? []);
    return [path, ...components].some((each) => this.search.bearing.has(each));
  }

  private async objectsOf(parent: Sync): Promise<FoundObject[]> {
    const { search, followed } = this;
    const objects = await search.objectsOf(sourceOf(parent), (unit) => search.bearing.has(unit) || search.scan.has(unit));
    for (const { declaration } of objects) followed.governed.add(declaration!.file).add(declaration!.unit);
    if (parent.syncer.tool === "Flux") followed.governed.add(parent.path!);
    return objects;
  }

  private async syncsOf(found: FoundObject, cluster: string): Promise<Sync[]> {
    const { search, followed, entryPoint } = this;
    const { resource, declaration, isAsWritten } = found;
    const note = (message: string): void => void followed.problems.push({ entryPoint, file: declaration?.file ?? "", message });
    let sources: (SyncInstructions | undefined)[] = [];
    if (resource.kind !== "Kustomization") {
      const expanded = await argoCdSourcesOf(search, resource);
      expanded.problems.forEach(note);
      followed.excluded.push(...expanded.excluded);
      sources = expanded.sources;
    }
    // One without a source is a patch that nothing uses.
    else if (resource.spec?.sourceRef) sources = [await fluxSourceOf({ search, objects: this.objects, neighbours: [] }, found)];

    const syncs: Sync[] = [];
    for (const source of sources.filter((each) => each !== undefined)) {
      if (/\$\{|\{\{/.test(source.path ?? "")) {
        note(`The path of ${describeSyncer(source.syncer)} has a variable whose value is not in Git.`);
        continue;
      }
      const pin = source.chart ? undefined : await search.pinOf(source.revision);
      const destination = source.remote ? `${cluster}/${source.remoteCluster?.replace(/^https?:\/\//, "") ?? "remote"}` : cluster;
      syncs.push({ ...source, entryPoint, cluster: destination, declaration, pin, isAsWritten });
    }
    return syncs;
  }
}

/** `objects` are what the entry point declares. Syncers that follow from entry points in one folder are taken to share a cluster. */
export async function followSyncers(search: Search, entryPoint: string, objects: FoundObject[]): Promise<Followed> {
  const follower = new Follower(search, entryPoint);
  await follower.start(objects, search.scan.has(entryPoint) ? posix.dirname(entryPoint) : entryPoint);
  return follower.followed;
}
