// The index of main on disk, so that a portal that restarts renders only what has changed since. The file can be deleted at any time.
import { createHash, randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { deserialize, serialize } from "node:v8";
import type { Environment } from "@/lib/config/platform-config";
import { runProgram } from "@/lib/git/program";
import type { Workspace } from "../workspace";
import { yieldToEventLoop } from "../yield";
import type { EnvironmentIndex, RenderIndex, Root, Unit } from "./render-index";
import { selectionOf, unsyncedSource } from "./selection";

/** Roots are written and read this many at a time, so that requests are answered in between. */
const rootsPerChunk = 500;

/** A root without its source, which follows from the discovery. */
type SavedRoot = [key: string, directory: string, units: Unit[]];

interface Saved extends Pick<RenderIndex, "groups" | "discovery" | "hasTransientFailure"> {
  stamp: string;
  commit: string;
  environments: { environment: Environment; chunks: Buffer[] }[];
}

async function versionOf(program: string): Promise<string> {
  const result = await runProgram(program, ["version"], { env: process.env, timeoutMs: 10_000 }).catch(() => undefined);
  return String(result?.stdout);
}

export class SavedIndex {
  private readonly file: string;
  private knownStamp?: Promise<string>;

  constructor(
    private readonly workspace: Workspace,
    cacheDir: string,
  ) {
    this.file = join(cacheDir, "index", createHash("sha256").update(workspace.repository.gitDir).digest("hex").slice(0, 16));
  }

  /** Undefined when there is none, or it is damaged, or it was made by other programs. */
  async load(): Promise<RenderIndex | undefined> {
    try {
      const { stamp, commit, environments: saved, ...rest } = deserialize(await readFile(this.file)) as Saved;
      if (stamp !== (await this.stamp())) return undefined;
      const environments: EnvironmentIndex[] = [];
      for (const { environment, chunks } of saved) {
        const selection = selectionOf(environment, rest.discovery);
        const roots = new Map<string, Root>();
        for (const chunk of chunks) {
          await yieldToEventLoop();
          for (const [key, directory, units] of JSON.parse(String(chunk)) as SavedRoot[])
            roots.set(key, { source: selection.synced.get(key) ?? unsyncedSource(environment, selection, key), directory, units });
        }
        environments.push({ environment, selection, roots });
      }
      return { ...rest, environments, tree: await this.workspace.repository.objects.treeAt(commit) };
    } catch {
      return undefined;
    }
  }

  async save(commit: string, { groups, discovery, hasTransientFailure, environments: indexed }: RenderIndex): Promise<void> {
    const environments: Saved["environments"] = [];
    for (const { environment, roots } of indexed) {
      const all = [...roots].map(([key, { directory, units }]): SavedRoot => [key, directory, units]);
      const chunks: Buffer[] = [];
      for (let start = 0; start < all.length; start += rootsPerChunk) {
        await yieldToEventLoop();
        chunks.push(Buffer.from(JSON.stringify(all.slice(start, start + rootsPerChunk))));
      }
      environments.push({ environment, chunks });
    }
    const saved: Saved = { stamp: await this.stamp(), commit, groups, discovery, hasTransientFailure, environments };
    // Replicas may share the folder, so each writes a file of its own and then moves it into place.
    const partial = `${this.file}.${randomUUID()}`;
    await mkdir(dirname(this.file), { recursive: true, mode: 0o700 });
    try {
      await writeFile(partial, serialize(saved));
      await rename(partial, this.file);
    } finally {
      await rm(partial, { force: true });
    }
  }

  /** All that a render depends on beside the repository. A build names this code's file after its content. */
  private stamp(): Promise<string> {
    const read = async (): Promise<string> => {
      const { size, mtimeMs } = await stat(fileURLToPath(import.meta.url));
      const programs = await Promise.all(["kustomize", "helm"].map(versionOf));
      return JSON.stringify([import.meta.url, size, mtimeMs, process.version, programs, this.workspace.remotes]);
    };
    return (this.knownStamp ??= read());
  }
}
