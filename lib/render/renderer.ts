import type { Tree, TreeEntry, TreeFile } from "@/lib/git/tree";
import type { PortalError } from "@/lib/model/errors";
import { groupOf, isResource, type JsonObject, type Resource } from "@/lib/model/resource";
import type { InputRecorder } from "./input-recorder";
import type { Rename } from "./kustomize/renames";
import type { Workspace } from "./workspace";

/** One kustomization. */
export interface Layer {
  directory: string;
  file: string;
  settings: JsonObject;
  renames: Rename[];
}

/** A file of resources. */
export interface ManifestSource extends TreeFile {
  /** The layers that it passes through, in order. The first one lists it. */
  chain: Layer[];
  /** How that first layer spells it. */
  reference: string;
}

/** Everything that decides how a unit renders. A unit is a kustomize directory, or one file of a plain directory. */
export interface Inputs {
  renderer: Renderer;
  tree: Tree;
  path: string;
  /** Every file that was read. Rendering sees no others. */
  files: Map<string, TreeEntry & { target?: string }>;
  /** Units with equal digests render the same. */
  digest: string;
  sources: ManifestSource[];
  /** Why it must not be, or cannot be, rendered. */
  failure?: PortalError;
  /** The outermost kustomization. A plain file has none. */
  top?: Layer;
  layers: Layer[];
  usesRemote?: boolean;
  /** It loads a file from outside a kustomization's own directory, as Flux allows. */
  loadsOutsideRoot?: boolean;
  /** Its settings would leak into other directories built in the same call. */
  buildsAlone?: boolean;
}

/** The API groups whose resources are wanted, or undefined for all of them. */
export type Groups = string[] | undefined;

/** Turns files of a tree into resources, as one tool would. */
export interface Renderer {
  /** Records the files that the unit reads. */
  readInputs(recorder: InputRecorder, unit: TreeFile): Promise<void>;
  /** Gives each unit's resources, or the reason that it has none. It takes many units, since starting a program costs more than a small build. */
  render(workspace: Workspace, units: Inputs[], groups: Groups): Promise<(Resource[] | PortalError)[]>;
}

export function isInGroups(groups: Groups, value: unknown): value is Resource {
  return isResource(value) && (!groups || groups.includes(groupOf(value.apiVersion)));
}
