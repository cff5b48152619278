// The sources of an Application or an ApplicationSet that read this repository.
import type { Resource } from "@/lib/model/resource";
import { applicationSources } from "@/lib/syncers/argo-cd/application";
import { expandApplicationSet } from "@/lib/syncers/argo-cd/application-set";
import type { SyncInstructions } from "@/lib/syncers/contract";
import { listAt, textAt } from "@/lib/syncers/spec";
import type { Sync } from "../source";
import { yieldToEventLoop } from "../yield";
import { Search } from "./search";

export type ArgoCdSource = SyncInstructions & Pick<Sync, "generatedFor">;

export interface ArgoCdSources {
  sources: ArgoCdSource[];
  /** The directories that a generator leaves out on purpose. */
  excluded: string[];
  problems: string[];
}

async function ownSourcesOf(search: Search, application: Resource): Promise<SyncInstructions[]> {
  const own: SyncInstructions[] = [];
  for (const source of applicationSources(application)) {
    const refs: SyncInstructions["refs"] = {};
    for (const [name, ref] of Object.entries(source.refs ?? {}))
      if (search.isOwnUrl(ref.repositoryUrl) !== false && !(await search.pinOf(ref.revision))) refs[name] = ref;
    const { path, chart, settings, repositoryUrl } = source;
    const isOurs = path !== undefined && (search.isOwnUrl(repositoryUrl) ?? (await search.hasDirectory(path)));
    // A chart from elsewhere still has its values here, in the Application or in files that it names.
    const remoteChart = isOurs ? undefined : (chart ?? (settings.helm ? path : undefined));
    if (isOurs || remoteChart) own.push({ ...source, refs, path: isOurs ? path : undefined, chart: remoteChart });
  }
  return own;
}

export async function argoCdSourcesOf(search: Search, syncer: Resource): Promise<ArgoCdSources> {
  if (syncer.kind === "Application") {
    // One in a cluster that an ApplicationSet owns is taken to go when its folder does.
    const isGenerated = listAt(syncer, "metadata", "ownerReferences").some((owner) => textAt(owner, "kind") === "ApplicationSet");
    const sources = (await ownSourcesOf(search, syncer)).map((source) => ({
      ...source,
      generatedFor: isGenerated && !source.settings.helm ? source.path : undefined,
    }));
    return { sources, excluded: [], problems: [] };
  }
  const { applications, excluded, problems } = await expandApplicationSet(syncer, search.generatorFiles());
  const sources: ArgoCdSource[] = [];
  for (const { application, isAssumed, generatedFor } of applications) {
    await yieldToEventLoop();
    for (const source of await ownSourcesOf(search, application))
      if (!isAssumed || source.path === undefined || (await search.hasDirectory(source.path))) sources.push({ ...source, generatedFor });
  }
  return { sources, excluded, problems };
}
