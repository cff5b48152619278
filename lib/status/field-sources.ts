// Which files decide a resource's values. With overlays, that is often not its manifest.
import type { Tree } from "@/lib/git/tree";
import type { KindSchema } from "@/lib/model/kind-schema";
import { fieldChanges } from "@/lib/model/merge-patch";
import { formatPath, refOf } from "@/lib/model/resource";
import type { FieldSource } from "@/lib/model/status";
import { readUnit, winningLocations } from "@/lib/plan/setters/locate";
import type { Declared } from "@/lib/render/contract";
import { hasIdentity } from "@/lib/render/identity";
import { unitsOf, type RenderedResource, type Unit } from "@/lib/render/index/render-index";
import type { IndexedRepository } from "@/lib/render/repository";
import type { Source } from "@/lib/render/source";

/** The index keeps a rendered resource for as long as none of its unit's files changes. */
const known = new WeakMap<RenderedResource, Promise<FieldSource[]>>();

async function read(
  { workspace }: IndexedRepository,
  tree: Tree,
  source: Source,
  unit: Unit,
  { resource, file }: RenderedResource,
): Promise<FieldSource[]> {
  const { apiVersion, kind, metadata, ...content } = resource;
  const paths = fieldChanges(undefined, content).map(({ path }) => path);
  const locations = await winningLocations((await readUnit(workspace, tree, source, unit))(resource), paths);
  const files = locations.map((location) => location?.file ?? file);
  return [...new Set([...files.filter((each) => each !== file), file])].map((each) => ({
    file: each,
    fields: paths.filter((_, position) => files[position] === each).map((path) => formatPath(path)),
  }));
}

/** The files that set its fields outside `metadata`, with its manifest last. */
export async function fieldSourcesOf(
  repository: IndexedRepository,
  declared: Declared,
  kinds: KindSchema[],
): Promise<FieldSource[] | undefined> {
  const { latest } = repository;
  const indexed = latest?.environments.find(({ environment }) => environment.name === declared.environment);
  if (!latest || !indexed) return undefined;
  const root = indexed.roots.get(declared.sourceKey ?? declared.root);
  for (const unit of unitsOf([root])) {
    const rendered = unit.resources.find(({ resource }) => hasIdentity(resource, refOf(declared.resource), indexed.environment, kinds));
    if (!rendered) continue;
    const sources = known.get(rendered) ?? read(repository, latest.tree, root!.source, unit, rendered);
    known.set(rendered, sources);
    sources.catch(() => known.delete(rendered));
    return sources;
  }
  return undefined;
}
