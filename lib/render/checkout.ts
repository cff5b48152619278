import { tmpdir } from "node:os";
import { resolve } from "node:path";
import type { PlatformConfig } from "@/lib/config/platform-config";
import { requiredCommit } from "@/lib/git/git";
import type { Tree } from "@/lib/git/tree";
import { workingTree } from "@/lib/git/working-tree";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import { keyOf, refOf, type Resource, type ResourceRef } from "@/lib/model/resource";
import type { Definitions, IndexState } from "./contract";
import { FolderReader, readConfig } from "./definitions";
import { withEffectiveNamespace } from "./identity";
import { buildIndex } from "./index/build-index";
import { failuresOf, withoutOverridden, type RenderedResource, type RenderIndex, type Unit } from "./index/render-index";
import { OwnRepository } from "./own-repository";
import type { Source } from "./source";
import { createWorkspace, type Workspace } from "./workspace";

export interface CheckoutOptions {
  /** Without it, the files are read as they are on disk. */
  ref?: string;
  /** Stands in for the checkout's `slipway.yaml`, as a file or as its parsed content. */
  configFile?: string;
  config?: PlatformConfig;
  kustomizeRemotes?: string[];
  /** The branch that the checkout stands for. */
  branch?: string;
  /** Renders only the environment of this name. */
  environment?: string;
}

export interface RenderedDocument extends Pick<RenderedResource, "environment" | "root" | "cluster" | "unknownFields" | "isFromChart"> {
  source: Source;
  /** With the namespace that it has in the cluster. */
  resource: Resource;
  /** Exactly as its unit renders it. */
  rendered: Resource;
  /** Its manifest or, for what is generated or remote, the root's kustomization. */
  file: string;
  unit: Unit;
}

/** Paths are relative to the root of the checkout. Nothing is rendered without a good `slipway.yaml`. */
export interface RenderedCheckout {
  /** Its `commit` is empty for the files on disk. */
  definitions: Definitions;
  workspace: Workspace;
  tree: Tree;
  index: RenderIndex;
  documents: RenderedDocument[];
  /** What any environment reads, including the files of roots that fail or render nothing. */
  filesRead: Set<string>;
  duplicates: { environment: string; ref: ResourceRef; files: string[] }[];
  failures: IndexState["failures"];
}

function describeIndex(workspace: Workspace, index: RenderIndex, definitions: Definitions): RenderedCheckout {
  const checkout: RenderedCheckout = {
    definitions,
    workspace,
    tree: index.tree,
    index,
    documents: [],
    filesRead: new Set(),
    duplicates: [],
    failures: failuresOf(index),
  };
  const kinds = definitions.crds.map(kindSchemaOfCrd);
  for (const { environment, roots } of index.environments) {
    const seen = new Map<string, RenderedCheckout["duplicates"][number]>();
    const units = [...roots.values()].flatMap(({ source, units }) => (source.isUnread ? [] : units.map((unit) => ({ source, unit }))));
    const applied = new Set(withoutOverridden(units.flatMap(({ unit }) => unit.resources)));
    for (const { source, unit } of units) {
      if (!source.sync?.pin) unit.files.forEach((file) => checkout.filesRead.add(file));
      for (const { root, cluster, unknownFields, isFromChart, file, resource: rendered } of unit.resources.filter((each) =>
        applied.has(each),
      )) {
        const resource = withEffectiveNamespace(rendered, environment, kinds);
        checkout.documents.push({
          environment: environment.name,
          root,
          cluster,
          unknownFields,
          isFromChart,
          source,
          resource,
          rendered,
          file,
          unit,
        });
        const ref = refOf(resource);
        const key = `${cluster} ${keyOf(ref)}`;
        const declared = seen.get(key) ?? { environment: environment.name, ref, files: [] };
        seen.set(key, declared);
        if (declared.files.push(file) === 2) checkout.duplicates.push(declared);
      }
    }
  }
  return checkout;
}

/** Everything that each environment of a checkout renders. `directory` is the checkout's root, and is never modified. */
export async function renderCheckout(directory: string, options: CheckoutOptions = {}): Promise<RenderedCheckout> {
  const { ref, configFile, branch, kustomizeRemotes = [] } = options;
  const commit = ref === undefined ? "" : await requiredCommit(directory, ref);
  const workspace = createWorkspace(new OwnRepository(directory, { branch }), tmpdir(), kustomizeRemotes);
  const tree = commit ? await workspace.repository.objects.treeAt(commit) : workingTree(resolve(directory));
  const reading = options.config ? { config: options.config } : await readConfig(tree, configFile);
  const definitions = { commit, ...reading, ...(await new FolderReader(workspace).read(tree, reading.config)) };
  const { environments = [], repositoryUrls = [] } = reading.config ?? {};
  const layout = { repositoryUrls, environments: environments.filter(({ name }) => (options.environment ?? name) === name) };
  return describeIndex(workspace, await buildIndex(workspace, { tree, layout, groups: undefined }), definitions);
}
