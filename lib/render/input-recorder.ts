import { createHash } from "node:crypto";
import { isDirectory, type ResolvedPath } from "@/lib/git/tree";
import { isPortalError, PortalError } from "@/lib/model/errors";
import type { Inputs } from "./renderer";
import type { Workspace } from "./workspace";

/** `fault` completes a sentence that begins with the file's name. */
export function refusal(file: string, fault: string): PortalError {
  return new PortalError("refused", { message: `${file} ${fault}`, files: [file] });
}

export function refuse(file: string, fault: string): never {
  throw refusal(file, fault);
}

/** Notes each file that a renderer looks up, and the first reason why the unit cannot be rendered. */
export class InputRecorder {
  readonly inputs: Inputs;

  constructor(
    readonly workspace: Workspace,
    unit: Pick<Inputs, "renderer" | "tree" | "path">,
  ) {
    this.inputs = { ...unit, layers: [], files: new Map(), sources: [], digest: "" };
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

  async find(path: string): Promise<ResolvedPath> {
    const found = await this.inputs.tree.find(path);
    for (const link of found.links) this.inputs.files.set(link.path, { ...link.entry, target: link.target });
    if (found.entry && !isDirectory(found.entry)) this.inputs.files.set(found.path, found.entry);
    return found;
  }

  finish(): Inputs {
    const hash = createHash("sha1").update(`${this.inputs.path}\0${this.inputs.failure?.message}`);
    for (const [path, { id }] of this.inputs.files) hash.update(`\0${path}\0${id}`);
    this.inputs.digest = hash.digest("base64");
    return this.inputs;
  }
}
