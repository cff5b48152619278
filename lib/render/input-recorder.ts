import { createHash } from "node:crypto";
import { isDirectory, type ResolvedPath } from "@/lib/git/tree";
import { isPortalError, PortalError } from "@/lib/model/errors";
import { isIgnored } from "@/lib/syncers/flux/source-ignore";
import type { Inputs } from "./renderer";
import type { Workspace } from "./workspace";

/** `fault` completes a sentence that begins with the file's name. */
function refusal(file: string, fault: string): PortalError {
  return new PortalError("refused", { message: `${file} ${fault}`, files: [file] });
}

export function refuse(file: string, fault: string): never {
  throw refusal(file, fault);
}

/** For what a syncer may well render, and Slipway does not. */
export function unsupported(file: string, fault: string): PortalError {
  return new PortalError("refused", { ...refusal(file, fault).facts, extensions: { isUnsupported: true } });
}

export function isUnsupported({ facts }: PortalError): boolean {
  return facts.extensions?.isUnsupported === true;
}

export interface ReadOptions {
  /** Remote bases are left out rather than refused, which is enough to find the syncers that a directory declares. */
  skipsRemotes?: boolean;
  /** Only these kinds are wanted, from the paths that may have them. Kustomize is spared the other resources, and their patches. */
  focus?: { kinds: string[]; paths: Set<string> };
}

/** Notes each file that a renderer looks up, and the first reason why the unit cannot be rendered. */
export class InputRecorder {
  readonly inputs: Inputs;
  private readonly notes: unknown[] = [];

  constructor(
    readonly workspace: Workspace,
    unit: Pick<Inputs, "renderer" | "tree" | "source" | "path">,
    readonly options: ReadOptions = {},
  ) {
    this.inputs = {
      ...unit,
      settings: unit.source.sync?.settings ?? {},
      overrides: [],
      layers: [],
      files: new Map(),
      absent: [],
      sources: [],
      digest: "",
    };
  }

  /** Reading goes on after a refusal, because the planner must know a broken directory's files in order to leave them alone. */
  async attempt(step: () => Promise<unknown>): Promise<void> {
    try {
      await step();
    } catch (error) {
      if (!isPortalError(error, "refused")) throw error;
      this.inputs.failure ??= error;
    }
  }

  /** Whether Flux leaves the file out of what it builds. */
  ignores(file: string): boolean {
    const ignore = this.inputs.source.sync?.ignore;
    return ignore !== undefined && isIgnored(ignore, file);
  }

  async find(path: string): Promise<ResolvedPath> {
    const found = await this.inputs.tree.find(path);
    for (const link of found.links) this.inputs.files.set(link.path, { ...link.entry, target: link.target });
    if (!found.entry || isDirectory(found.entry)) return found;
    if (this.ignores(found.path)) return { ...found, entry: undefined };
    this.inputs.files.set(found.path, found.entry);
    return found;
  }

  /** Adds to the digest something other than a file that the build depends on. */
  note(value: unknown): void {
    this.notes.push(value);
  }

  finish(): Inputs {
    const hash = createHash("sha1").update(`${this.inputs.path}\0${this.inputs.failure?.message}\0${JSON.stringify(this.notes)}`);
    for (const [path, { id }] of this.inputs.files) hash.update(`\0${path}\0${id}`);
    this.inputs.digest = hash.digest("base64");
    return this.inputs;
  }
}
