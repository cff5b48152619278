// --base for files that are judged as they are written.
import { existsSync, realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { misconfigured } from "@/lib/config/check";
import { commitNamed } from "@/lib/git/git";
import { unlessRefused } from "@/lib/render/workspace";
import { GitObjects } from "@/lib/git/objects";
import { readManifests } from "@/lib/manifests/read";
import { isCrd } from "@/lib/model/crd";
import type { Json } from "@/lib/model/resource";
import { folderHolding, manifestName, readManifestFile, type ManifestFile } from "../manifest-files";
import { standardInput } from "../text-file";
import { identityOf, looseRef, subjectOf, type Subject } from "./findings";

interface Earlier {
  path: string;
  value: Json;
}

async function documentsAt(top: string, ref: string, words: string[]): Promise<Earlier[]> {
  const commit = await commitNamed(top, ref);
  if (!commit) throw misconfigured(`"${ref}" is not a commit of ${top}.`, "Fetch it first, or name another.");
  const tree = await new GitObjects(top).treeAt(commit);
  const files = (await tree.filesIn(await tree.find("."))).filter(
    ({ path, entry }) => manifestName.test(path) && entry.mode.startsWith("100"),
  );
  const perFile = files.map(async ({ path, entry }) => {
    const text = String((await unlessRefused(tree.read(entry))) ?? "");
    return words.some((word) => text.includes(word)) ? readManifests(text).documents.map(({ value }) => ({ path, value })) : [];
  });
  return (await Promise.all(perFile)).flat();
}

/** Gives each subject its earlier self, and answers with all earlier documents and the other resources that the CRDs govern. */
export async function pairWithBase(
  ref: string,
  files: Map<ManifestFile, Subject[]>,
  definitions: Json[],
): Promise<{ earlier: Json[]; bystanders: Subject[] }> {
  const first = [...files.keys()].find(({ path }) => path !== standardInput);
  const workTree = folderHolding(".git", first ? dirname(first.path) : ".");
  if (!workTree) throw misconfigured("--base needs the files to be in a Git work tree.", "Run it in a clone, or leave --base out.");
  const top = realpathSync(workTree);
  const governed = new Set(definitions.flatMap((document) => (isCrd(document) ? [document.spec.names.kind] : [])));
  const kinds = new Set([
    ...governed,
    "CustomResourceDefinition",
    ...[...files.values()].flat().map(({ resource }) => looseRef(resource).kind),
  ]);
  const earlier = await documentsAt(top, ref, [...kinds].filter(Boolean));
  const byIdentity = new Map<string, Earlier[]>();
  for (const document of earlier)
    byIdentity.set(identityOf(document.value), [...(byIdentity.get(identityOf(document.value)) ?? []), document]);

  const onDisk = new Map<string, Map<string, Subject>>();
  async function nowAt({ path, value }: Earlier): Promise<Subject | undefined> {
    if (!onDisk.has(path) && existsSync(join(top, path))) {
      const file = await readManifestFile(join(top, path));
      onDisk.set(path, new Map(file.documents.map((document) => [identityOf(document.value), subjectOf(file, document)])));
    }
    return onDisk.get(path)?.get(identityOf(value));
  }

  const paired = new Set<Earlier>();
  for (const [file, subjects] of files) {
    const path =
      file.path === standardInput || !existsSync(file.path)
        ? undefined
        : relative(top, join(realpathSync(dirname(file.path)), relative(dirname(file.path), file.path)));
    for (const subject of subjects) {
      const namesakes = byIdentity.get(identityOf(subject.resource)) ?? [];
      let match = path === undefined && namesakes.length === 1 ? namesakes[0] : namesakes.find((namesake) => namesake.path === path);
      // A namesake that is still in its own file is another cluster's copy. One that has left it was moved here.
      for (const namesake of namesakes) match ??= (await nowAt(namesake)) ? undefined : namesake;
      if (match) paired.add(match);
      subject.previous = match?.value;
    }
  }

  const bystanders: Subject[] = [];
  for (const document of earlier) {
    const now = !paired.has(document) && governed.has(looseRef(document.value).kind) && (await nowAt(document));
    if (now) bystanders.push({ ...now, previous: document.value, bystander: true });
  }
  return { earlier: earlier.map(({ value }) => value), bystanders };
}
