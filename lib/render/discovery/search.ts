// What every entry point of one tree shares while its syncers are followed.
import { posix } from "node:path";
import { isDirectory, Tree } from "@/lib/git/tree";
import { isPortalError, unlessRefused } from "@/lib/model/errors";
import { refOf, type Json, type Resource } from "@/lib/model/resource";
import type { GeneratorFiles } from "@/lib/syncers/argo-cd/parameter-set";
import { ignoreFileName, type IgnoreFile } from "@/lib/syncers/flux/source-ignore";
import { repositoryNameOf, syncerGroups } from "@/lib/syncers/kinds";
import { textAt } from "@/lib/syncers/spec";
import type { ReadOptions } from "../input-recorder";
import { identityAfter } from "../kustomize/renames";
import { mainFileOf, originsIn, originsOfOutputs } from "../origins";
import { readInputs, renderEach, unitsIn } from "../render";
import { isInGroups, type Inputs } from "../renderer";
import { directorySource, type Declaration, type Source, type Sync } from "../source";
import { documentsOf, type Workspace } from "../workspace";
import { filesWith, pathsReaching, type Scan } from "./scan";

/** An object that some source renders. */
export interface FoundObject {
  resource: Resource;
  /** It is absent for an object that was found in a cluster. */
  declaration?: Declaration;
  isAsWritten?: boolean;
}

const groups = [...syncerGroups, ""];
const kindsSought = ["Application", "ApplicationSet", "Kustomization", "GitRepository", "ConfigMap"];

export class Search {
  /** The paths that may render a syncer. */
  readonly bearing: Set<string>;
  /** A change to one of these may change the result. */
  readonly filesRead = new Set<string>();
  /** So may a file that is added or removed anywhere. */
  listsPaths = false;
  /** So may any ConfigMap. */
  seeksConfigMaps = false;
  hasTransientFailure = false;
  private readonly focus: ReadOptions["focus"];
  private readonly memos = new Map<string, Promise<unknown>>();

  constructor(
    readonly workspace: Workspace,
    readonly tree: Tree,
    readonly scan: Scan,
    /** This repository, as `owner/name`. With none, it is told by the paths that it has. */
    private readonly names: string[],
  ) {
    this.bearing = pathsReaching(scan, filesWith(scan, "hasSyncer"));
    const holding = [...filesWith(scan, "hasGitRepository"), ...filesWith(scan, "hasConfigMap")];
    this.focus = { kinds: kindsSought, paths: new Set([...this.bearing, ...pathsReaching(scan, holding)]) };
  }

  async hasDirectory(path: string): Promise<boolean> {
    this.listsPaths = true;
    return isDirectory((await unlessRefused(this.tree.find(path)))?.entry);
  }

  /** Undefined when the address does not tell. */
  isOwnUrl(url: string | undefined): boolean | undefined {
    return !url || /\$\{|\{\{/.test(url) || this.names.length === 0 ? undefined : this.names.includes(repositoryNameOf(url));
  }

  async pinOf(revision: string | undefined): Promise<Sync["pin"]> {
    const { repository } = this.workspace;
    await repository.load();
    return repository.isMain(revision) ? undefined : { revision: revision!, commit: await repository.commitOf(revision!) };
  }

  /** The syncers, Git sources and ConfigMaps of a source, or of one of its units. Only units that `isWanted` picks are read. */
  async objectsOf(source: Source, isWanted: (unit: string) => boolean, only?: string): Promise<FoundObject[]> {
    const { workspace, tree } = this;
    const paths = only ? [only] : ((await unitsIn(workspace, tree, source))?.units.map(({ path }) => path) ?? []);
    const wanted = paths.filter((path) => path === source.path || isWanted(path));
    const read = (path: string, focus?: ReadOptions["focus"]): Promise<Inputs> =>
      readInputs(workspace, tree, source, path, { skipsRemotes: true, focus });
    const units = await Promise.all(wanted.map((path) => read(path, this.focus)));
    const results = await renderEach(workspace, units, groups);
    for (const [index, { path, top }] of units.entries()) {
      if (!top || !isPortalError(results[index])) continue;
      units[index] = await read(path);
      results[index] = (await renderEach(workspace, [units[index]], groups))[0]!;
    }
    const found = units.map(async (inputs, index): Promise<FoundObject[]> => {
      for (const file of [...inputs.files.keys(), ...inputs.absent]) this.filesRead.add(file);
      const outputs = results[index]!;
      const declared = (resource: Resource, file: string): FoundObject => ({
        resource,
        declaration: { source, unit: inputs.path, file, ref: refOf(resource) },
      });
      if (!isPortalError(outputs)) {
        const origins = await originsOfOutputs(workspace, inputs, outputs);
        return outputs.map((output) => declared(output.resource, origins.get(output)?.source.path ?? mainFileOf(inputs)));
      }
      this.hasTransientFailure ||= outputs.code === "unavailable";
      // A missing file may come with any commit.
      this.listsPaths = true;
      const origins = (await originsIn(workspace, inputs)).filter(({ written }) => isInGroups(groups, written));
      return origins.map(({ written, source: { path, chain } }) => ({
        ...declared({ ...written, metadata: { ...written.metadata, ...identityAfter(written, chain) } }, path),
        isAsWritten: true,
      }));
    });
    return (await Promise.all(found)).flat();
  }

  /** The objects of a file, as they are written. */
  writtenIn(file: string): Promise<FoundObject[]> {
    return this.once(`written ${file}`, () => this.objectsOf(directorySource(posix.dirname(file)), () => true, file));
  }

  writtenGitRepositories(): Promise<FoundObject[]> {
    return this.once("Git repositories", async () => {
      const found = await Promise.all(filesWith(this.scan, "hasGitRepository").map((file) => this.writtenIn(file)));
      return found.flat().filter(({ resource }) => resource.kind === "GitRepository" && textAt(resource, "spec", "url"));
    });
  }

  /** The paths that may render a ConfigMap of that name. */
  pathsWithConfigMap(name: string): Promise<Set<string>> {
    this.seeksConfigMaps = true;
    return this.once(`ConfigMap ${name}`, async () => {
      const files = filesWith(this.scan, "hasConfigMap");
      const texts = await Promise.all(files.map((file) => this.textOf(file)));
      return pathsReaching(
        this.scan,
        files.filter((_, index) => texts[index]!.includes(name)),
      );
    });
  }

  /** `own` is a GitRepository's `ignore`, which has the last word. */
  ignoreFiles(own: string | undefined): Promise<IgnoreFile[]> {
    return this.once(`ignore ${own}`, async () => {
      const files = [...this.scan.keys()].filter((file) => posix.basename(file) === ignoreFileName).sort((a, b) => a.length - b.length);
      for (const file of files) this.filesRead.add(file);
      const read = files.map(async (file) => ({ directory: posix.dirname(file), text: await this.textOf(file) }));
      return [...(await Promise.all(read)), ...(own ? [{ directory: ".", text: own }] : [])];
    });
  }

  /** The repository as an ApplicationSet's Git generators see it. */
  generatorFiles(): GeneratorFiles {
    return {
      at: async (url, revision) => {
        if (this.isOwnUrl(url) === false) return undefined;
        this.listsPaths = true;
        const pin = await this.pinOf(revision);
        if (pin && !pin.commit) return undefined;
        return this.once(`files ${pin?.commit}`, async () => {
          const tree = pin?.commit ? await this.workspace.repository.objects.treeAt(pin.commit) : this.tree;
          const files = (await tree.filesIn(await tree.find("."))).map(({ path }) => path);
          const directories = new Set(files.map((file) => posix.dirname(file)));
          for (const directory of directories) directories.add(posix.dirname(directory));
          const read = async (path: string): Promise<Json[]> => {
            this.filesRead.add(path);
            return documentsOf(this.workspace, tree, { path, entry: (await tree.find(path)).entry! });
          };
          return { files, directories: [...directories].filter((path) => path !== "."), read };
        });
      },
    };
  }

  private async textOf(file: string): Promise<string> {
    const entry = (await unlessRefused(this.tree.find(file)))?.entry;
    return entry && !isDirectory(entry) ? String(await this.tree.read(entry)) : "";
  }

  private once<Value>(key: string, work: () => Promise<Value>): Promise<Value> {
    if (!this.memos.has(key)) this.memos.set(key, work());
    return this.memos.get(key) as Promise<Value>;
  }
}
