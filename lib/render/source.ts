// Sources are plain data, so that an index can be saved to disk.
import { createHash } from "node:crypto";
import type { ResourceRef } from "@/lib/model/resource";
import { helmFilePath, valueFilesOf } from "@/lib/syncers/argo-cd/application";
import type { SyncInstructions } from "@/lib/syncers/contract";
import type { IgnoreFile } from "@/lib/syncers/flux/source-ignore";
import type { Variables } from "@/lib/syncers/flux/variables-substitute";
import { describeSyncer } from "@/lib/syncers/kinds";

/** Where an object is in Git. */
export interface Declaration {
  /** What renders it. */
  source: Source;
  unit: string;
  file: string;
  ref: ResourceRef;
}

/** One source of one syncer that reads this repository, with what its parents and neighbours add. */
export interface Sync extends SyncInstructions {
  /** The file or folder that it follows from, which no syncer applies but its own. It is empty for a syncer found in a cluster. */
  entryPoint: string;
  /** For a syncer found in a cluster, its kubeconfig context. It is empty for the current one. */
  context?: string;
  /** Equal for syncers that appear to apply to the same cluster. */
  cluster: string;
  /** The syncer's object, or the ApplicationSet that generates it. It is absent for a syncer found in a cluster. */
  declaration?: Declaration;
  /** The directory or file that an ApplicationSet generates it for. */
  generatedFor?: string;
  /** Set when it reads another revision than main. `commit` is absent when that revision is not at hand. */
  pin?: { revision: string; commit?: string };
  variables?: Variables;
  /** The ConfigMap that gives each variable, unless the syncer gives it itself. */
  variableSources?: Record<string, Declaration>;
  ignore?: IgnoreFile[];
  /** Its parent does not build, so it lacks whatever the parent would change in it. */
  isAsWritten?: boolean;
}

/** A directory or a chart, and how it is read. */
export interface Source {
  /** Unique within an environment, in which two syncers may read one directory. */
  key: string;
  /** The directory. For a remote chart, it is the file that declares the Application. */
  path: string;
  /** Sources with equal digests render the same from the same files. */
  digest: string;
  recurse: boolean;
  /** Without one, the directory is read as it is. */
  sync?: Sync;
  /** What the `*` of the environment's path stands for. */
  wildcard?: string;
  /** Syncers in Git read the other `*` directories, and none reads this one. */
  isUnread?: boolean;
}

export function directorySource(path: string, recurse = false): Source {
  return { key: path, path, digest: String(recurse), recurse };
}

const sources = new WeakMap<Sync, Source>();

export function sourceOf(sync: Sync): Source {
  if (sources.has(sync)) return sources.get(sync)!;
  const { syncer, entryPoint, cluster, settingsPath, settings, namespace, refs, chart, pin, variables, ignore, declaration } = sync;
  const path = sync.path ?? declaration?.file ?? chart!;
  const key = [path, entryPoint, sync.context, cluster, syncer.kind, syncer.namespace, syncer.name, ...settingsPath].join(" ");
  const release = chart && [chart, sync.repositoryUrl, sync.revision];
  const inputs = JSON.stringify([settings, namespace, refs, release, pin, variables, ignore, declaration?.file]);
  const source = { key, path, digest: createHash("sha1").update(inputs).digest("base64"), recurse: sync.recurses, sync };
  sources.set(sync, source);
  return source;
}

/** Such as "the Flux Kustomization apps (clusters/prod/apps.yaml)". */
export function describeSync({ syncer, declaration }: Sync): string {
  return `${describeSyncer(syncer)} (${declaration?.file ?? "which is in the cluster, and not in Git"})`;
}

export function describePin(sync: Sync): string {
  return `${describeSync(sync)} has the ${sync.syncer.tool === "Flux" ? "source ref" : "targetRevision"} ${sync.pin!.revision}`;
}

export function clusterOf({ sync }: Source): string {
  return sync?.cluster ?? "";
}

/** The value files of a Helm release, as paths in this repository. */
export function valueFilesIn(sync: Sync): string[] {
  return valueFilesOf(sync.settings).flatMap((reference) => helmFilePath(sync, reference) ?? []);
}
