import { isUtf8 } from "node:buffer";
import type { Tree } from "@/lib/git/tree";
import { editManifest, removeManifest, withValue } from "@/lib/manifests/edit";
import { toYaml } from "@/lib/manifests/write";
import { isPortalError, PortalError } from "@/lib/model/errors";
import { childPath } from "@/lib/model/paths";
import { valueAt, type Json, type JsonObject, type Path } from "@/lib/model/resource";
import type { Inputs } from "@/lib/render/renderer";
import { valuesIn } from "@/lib/render/workspace";

/** A value in a file. */
export interface Location {
  file: string;
  document: number;
  path: Path;
  /** The value is a string that holds YAML, as an inline patch is, and this is the location within it. */
  inner?: Omit<Location, "file">;
  /** The value is the file's whole text, which need not be YAML. */
  isText?: boolean;
}

/** Stands for the settings that the syncer adds, as if they were a file. `finish` then edits them where they are really written. */
export const syncerFile = "";

/** What `syncerFile` holds for a unit. */
export function syncerSettingsOf({ release, settings, top }: Inputs): JsonObject | undefined {
  return release ? settings : top?.merged?.added;
}

export function draftOf({ inputs }: { inputs: Inputs }, dropsComments = false): Draft {
  return new Draft(inputs.tree, dropsComments, syncerSettingsOf(inputs));
}

type Revise = (value: Json | undefined) => Json | undefined;

const longestStem = 200;
const reservedStems = /^(kustomization|slipway|chart)$/i;

export function locationBelow(location: Location, ...path: Path): Location {
  const descend = (outer: Omit<Location, "file">): Omit<Location, "file"> =>
    outer.inner ? { ...outer, inner: descend(outer.inner) } : { ...outer, path: [...outer.path, ...path] };
  return { ...descend(location), file: location.file };
}

export function refuseSops(file: string): PortalError {
  return new PortalError("refused", {
    message: `${file} is encrypted with SOPS, and any edit would break its checksum.`,
    remedy: "Change it with `sops`.",
  });
}

/** Edits under way, on top of a tree. */
export class Draft {
  constructor(
    public tree: Tree,
    /** A deleted resource takes its comments along. */
    private readonly dropsComments = false,
    public syncerSettings?: Json,
  ) {}

  async write(file: string, text: string | null): Promise<void> {
    this.tree = await this.tree.with(file, text === null ? null : Buffer.from(text));
  }

  /** A path in that directory that nothing has, under the first of the names that is free. */
  async freePath(directory: string, stems: string[]): Promise<string> {
    const taken = new Set([...(await this.tree.list((await this.tree.find(directory)).entry)).keys()].map((name) => name.toLowerCase()));
    for (let attempt = 0; ; attempt++) {
      const stem = (stems[attempt] ?? stems[0]!).slice(0, longestStem) + (attempt < stems.length ? "" : `-${attempt - stems.length + 2}`);
      if (!reservedStems.test(stem) && !taken.has(`${stem}.yaml`.toLowerCase())) return childPath(directory, `${stem}.yaml`);
    }
  }

  /** Replaces the value at a location. Undefined removes it, and a file or inline string goes with its last document. */
  async revise({ file, ...location }: Location, revise: Revise): Promise<void> {
    if (file === syncerFile) {
      const old = valueAt(this.syncerSettings, location.path);
      const value = location.inner ? this.revised(String(old), "The syncer's settings", location.inner, revise) : revise(old);
      this.syncerSettings = withValue(this.syncerSettings, location.path, value);
      return;
    }
    const content = await this.tree.read((await this.tree.find(file)).entry!);
    const text = location.isText ? (revise(String(content)) as string | undefined) : this.revised(String(content), file, location, revise);
    if (text === String(content)) return;
    if (text !== undefined && !isUtf8(content))
      throw new PortalError("refused", { message: `${file} is not UTF-8, so an edit would damage it.`, remedy: "Save it as UTF-8." });
    await this.write(file, text ?? null);
  }

  async has(file: string): Promise<boolean> {
    return (await this.tree.find(file)).entry !== undefined;
  }

  private revised(text: string, file: string, { document, path, inner }: Omit<Location, "file">, revise: Revise): string | undefined {
    const documents = valuesIn(text, file);
    // A file of Helm values may hold nothing but comments so far.
    if (documents.length === 0)
      return `${text.trim() === "" ? "" : text.replace(/\n?$/, "\n")}${toYaml(withValue(undefined, path, revise(undefined)) ?? {})}`;
    const old = valueAt(documents[document], path);
    const value = inner ? this.revised(String(old), file, inner, revise) : revise(old);
    if (value === old) return text;
    const wanted = withValue(documents[document], path, value);
    if (wanted === undefined && documents.length === 1) return undefined;
    if (documents.some((each) => valueAt(each, ["sops"]))) throw refuseSops(file);
    try {
      return wanted === undefined
        ? removeManifest(text, document)
        : editManifest(text, document, wanted, { dropsComments: this.dropsComments });
    } catch (error) {
      throw isPortalError(error) ? new PortalError(error.code, { ...error.facts, message: `${file}: ${error.message}` }) : error;
    }
  }
}
