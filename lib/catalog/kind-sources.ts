import type { Cluster } from "@/lib/cluster/contract";
import { groupOfEntry, kindOfEntry, nameOfEntry } from "@/lib/config/kind-entries";
import type { KindHints } from "@/lib/config/platform-config";
import { defaultSchemaFolder } from "@/lib/config/saved-schemas";
import { coalesce } from "@/lib/model/coalesce";
import { groupOf, type Resource } from "@/lib/model/resource";
import type { Declarations } from "@/lib/render/contract";
import { kindInCluster } from "./cluster-kinds";
import type { Notice } from "./contract";
import type { KindSources } from "./kinds";
import { readSavedKinds, type SavedKinds } from "./saved-kinds";
import type { WatchPool } from "./watch-pool";

export interface KindSourceReader {
  /** What is known now. `onChange` is called when the saved copy at the definitions' commit turns out to be another. */
  current(clusters: Cluster[]): KindSources;
  notices(): Notice[];
}

export function createKindSources(declarations: Declarations | undefined, watches: WatchPool, onChange: () => void): KindSourceReader {
  let saved: SavedKinds | undefined = declarations ? undefined : { key: "", kinds: new Map() };
  let savedAt: string | undefined;
  let counted: { commit?: string; byKind: Map<string, Resource[]> } = { byKind: new Map() };

  const readSaved = coalesce(async () => {
    const { commit, config } = declarations!.definitions()!;
    const before = saved;
    saved = await declarations!.repository.objects
      .treeAt(commit)
      .then((tree) => readSavedKinds(tree, config?.kinds ?? [], before))
      .catch((): SavedKinds => before ?? { key: "", kinds: new Map(), isDamaged: true });
    if (saved !== before) onChange();
  });

  /** The index is gone through once for each commit, and only for a kind that nothing else knows. */
  function declared(entry: KindHints): Resource[] | "loading" {
    if (!declarations) return [];
    const { commit } = declarations.state();
    if (!commit) return "loading";
    if (commit !== counted.commit) counted = { commit, byKind: new Map() };
    const [name, group, kind] = [nameOfEntry(entry), groupOfEntry(entry), kindOfEntry(entry)];
    const isOfKind = (resource: Resource): boolean => resource.kind === kind && groupOf(resource.apiVersion) === group;
    if (!counted.byKind.has(name)) counted.byKind.set(name, Array.from(declarations.all(), ({ resource }) => resource).filter(isOfKind));
    return counted.byKind.get(name)!;
  }

  return {
    current(clusters) {
      const definitions = declarations?.definitions();
      if (definitions && definitions.commit !== savedAt) void readSaved();
      savedAt = definitions?.commit;
      return {
        git: definitions?.crds ?? [],
        clusters: (entry) => clusters.map((cluster) => kindInCluster(cluster, watches, entry)),
        saved: (entry) => (saved ? saved.kinds.get(nameOfEntry(entry)) : "loading"),
        declared,
      };
    },
    notices: () =>
      saved?.isDamaged
        ? [{ message: `The schemas in ${defaultSchemaFolder} cannot be read.`, remedy: "Run `slipway schema` again, and commit them." }]
        : [],
  };
}
