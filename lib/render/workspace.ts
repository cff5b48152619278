import { LRUCache } from "lru-cache";
import type { Tree, TreeFile } from "@/lib/git/tree";
import { readManifests } from "@/lib/manifests/read";
import { PortalError, unlessRefused } from "@/lib/model/errors";
import type { ChartPuller } from "@/lib/model/helm-values";
import type { Json } from "@/lib/model/resource";
import { OwnRepository } from "./own-repository";
import { removeAbandonedScratch } from "./scratch";
import { yieldToEventLoop } from "./yield";

/** What rendering needs beside a tree. Its caches are keyed by content, so they hold for every commit. */
export interface Workspace {
  repository: OwnRepository;
  /** Where kustomize and helm get their copies of the files. */
  scratchDir: string;
  /** Prefixes of the remote bases that may be fetched. */
  remotes: string[];
  /** Set for a branch that anyone may have written, which must reach no network whatever `remotes` allows. */
  isUntrusted?: boolean;
  pullChart?: ChartPuller;
  parsed: LRUCache<string, Json[]>;
  built: LRUCache<string, string>;
}

export function createWorkspace(repository: OwnRepository, scratchDir: string, remotes: string[], pullChart?: ChartPuller): Workspace {
  removeAbandonedScratch(scratchDir);
  const built = new LRUCache<string, string>({ maxSize: 8_000_000, sizeCalculation: (output) => output.length + 200 });
  return { repository, scratchDir, remotes, pullChart, parsed: new LRUCache({ maxSize: 4_000_000 }), built };
}

/** Refuses text that does not parse, naming where it is from. */
export function valuesIn(text: string, file: string): Json[] {
  const { documents, errors } = readManifests(text);
  if (errors[0]) throw new PortalError("refused", { message: `${file}:${errors[0].line}: ${errors[0].message}`, files: [file] });
  return documents.map(({ value }) => value);
}

/** The result is shared, so it must not be modified. */
export async function documentsOf({ parsed }: Workspace, tree: Tree, { path, entry }: TreeFile): Promise<Json[]> {
  const known = parsed.get(entry.id);
  if (known) return known;
  const text = String(await tree.read(entry));
  await yieldToEventLoop();
  const values = valuesIn(text, path);
  parsed.set(entry.id, values, { size: text.length + 500 });
  return values;
}

/** Schemas are most of the text in a directory that installs a controller. Undefined for a small file, or one that has none. */
export function withoutCrdSchemas(text: string): string | undefined {
  if (text.length < 20_000 || !text.includes("kind: CustomResourceDefinition")) return undefined;
  const withoutSchemas = (document: string): string =>
    document.replace(/^( +)openAPIV3Schema:\r?\n(?:\1 .*\r?\n| *\r?\n)*/gm, "$1openAPIV3Schema: {}\n");
  return text
    .split(/^(?=---)/m)
    .map((document) => (/^kind: CustomResourceDefinition\s*$/m.test(document) ? withoutSchemas(document) : document))
    .join("");
}

/** A file's documents without the schemas of its CRDs, which is enough to tell what it declares. It has none if it does not parse. */
export async function outlineOf(workspace: Workspace, tree: Tree, file: TreeFile): Promise<Json[]> {
  const key = `${file.entry.id} outline`;
  const known = workspace.parsed.get(file.entry.id) ?? workspace.parsed.get(key);
  if (known) return known;
  const content = await tree.read(file.entry);
  const short = withoutCrdSchemas(String(content));
  const outline =
    short === undefined
      ? undefined
      : await unlessRefused(documentsOf(workspace, tree, { ...file, entry: { ...file.entry, id: key, content: Buffer.from(short) } }));
  return outline ?? (await unlessRefused(documentsOf(workspace, tree, { ...file, entry: { ...file.entry, content } }))) ?? [];
}
