import type { ResolvedPath, Tree, TreeEntry, TreeFile } from "@/lib/git/tree";
import type { PortalError } from "@/lib/model/errors";
import type { ReleaseOutline } from "@/lib/model/helm-values";
import { groupOf, isResource, type JsonObject, type Path, type Resource } from "@/lib/model/resource";
import type { SyncerRef } from "@/lib/syncers/contract";
import type { Release } from "./helm/release";
import type { InputRecorder } from "./input-recorder";
import type { Rename } from "./kustomize/renames";
import type { Source } from "./source";
import type { Workspace } from "./workspace";

/** One kustomization. */
export interface Layer {
  directory: string;
  file: string;
  /** As they are built, with what a syncer adds. */
  settings: JsonObject;
  /** Set where a syncer adds to the file's own settings. */
  merged?: { tool: SyncerRef["tool"]; own: JsonObject; added: JsonObject };
  /** Flux generates it from the directory's files, so `file` does not exist. */
  isGenerated?: boolean;
  renames: Rename[];
}

/** A file of resources. */
export interface ManifestSource extends TreeFile {
  /** The layers that it passes through, in order. The first one lists it. */
  chain: Layer[];
  /** How that first layer spells it. */
  reference: string;
}

/** Everything that decides how a unit renders. A unit is a kustomize directory, a Helm release, or one file of a plain directory. */
export interface Inputs {
  renderer: Renderer;
  /** The tree of the revision that the syncer reads. */
  tree: Tree;
  source: Source;
  path: string;
  /** The syncer's settings, with those of `overrides` merged in. */
  settings: JsonObject;
  /** The `.argocd-source` files, the stronger last. */
  overrides: { file: string; settings: JsonObject }[];
  /** Every file that was read. Rendering sees no others. */
  files: Map<string, TreeEntry & { target?: string }>;
  /** Files that it would read if they existed. */
  absent: string[];
  /** Units with equal digests are built the same. */
  digest: string;
  sources: ManifestSource[];
  /** Why it must not be, or cannot be, rendered. */
  failure?: PortalError;
  /** The outermost kustomization. A plain file has none. */
  top?: Layer;
  layers: Layer[];
  /** The layers whose settings are not those of their files. */
  rewritten?: Layer[];
  usesRemote?: boolean;
  /** It loads a file from outside a kustomization's own directory, as Flux allows. */
  loadsOutsideRoot?: boolean;
  /** Its settings would leak into other directories built in the same call. */
  buildsAlone?: boolean;
  release?: Release;
}

/** One resource of a unit. */
export interface Output {
  /** As the syncer applies it. */
  resource: Resource;
  /** As its renderer gives it, before the syncer fills in variables, common metadata and the namespace. */
  built: Resource;
  /** The fields whose values Git does not tell: a variable from a Secret, or what a chart makes up anew each time. */
  unknownFields?: Path[];
  /** It comes from a chart's templates, and so follows from the release's values. */
  isFromChart?: boolean;
  /** Only a HelmValues has this. */
  release?: ReleaseOutline;
}

export type Built = Omit<Output, "resource">;

/** The API groups whose resources are wanted, or undefined for all of them. */
export type Groups = string[] | undefined;

/** Turns files of a tree into resources, as one tool would. */
export interface Renderer {
  /** Records the files that the unit reads. */
  readInputs(recorder: InputRecorder, unit: ResolvedPath): Promise<void>;
  /** Gives each unit's resources, or the reason that it has none. It takes many units, since starting a program costs more than a small build. */
  render(workspace: Workspace, units: Inputs[], groups: Groups): Promise<(Built[] | PortalError)[]>;
}

export function isInGroups(groups: Groups, value: unknown): value is Resource {
  return isResource(value) && (!groups || groups.includes(groupOf(value.apiVersion)));
}
