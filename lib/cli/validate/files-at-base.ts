// Finds the versions at --base of resources that are validated as they are written.
import { existsSync, realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { misconfigured } from "@/lib/config/check";
import { requiredCommit } from "@/lib/git/git";
import { GitObjects } from "@/lib/git/objects";
import { readManifests } from "@/lib/manifests/read";
import { isCrd } from "@/lib/model/crd";
import { unlessRefused } from "@/lib/model/errors";
import { groupedBy } from "@/lib/model/grouped-by";
import type { Json } from "@/lib/model/resource";
import { folderHolding, manifestName, readManifestFile, type ManifestFile } from "../manifest-files";
import { standardInput } from "../text-file";
import { identityOf, inputResourceOf, lenientRef, type InputResource } from "./findings";

interface BaseDocument {
  path: string;
  value: Json;
}

/** Parses only the files that contain one of the words, which keeps a large repository quick. */
async function documentsAt(top: string, ref: string, words: string[]): Promise<BaseDocument[]> {
  const tree = await new GitObjects(top).treeAt(await requiredCommit(top, ref));
  const files = (await tree.filesIn(await tree.find("."))).filter(
    ({ path, entry }) => manifestName.test(path) && entry.mode.startsWith("100"),
  );
  const perFile = files.map(async ({ path, entry }) => {
    const text = String((await unlessRefused(tree.read(entry))) ?? "");
    return words.some((word) => text.includes(word)) ? readManifests(text).documents.map(({ value }) => ({ path, value })) : [];
  });
  return (await Promise.all(perFile)).flat();
}

/**
 * Sets `previous` on each resource. It returns the documents at the base, and the resources in other files whose CRDs are among the
 * definitions, since a change to a CRD can make those invalid.
 */
export async function pairWithBase(
  ref: string,
  files: Map<ManifestFile, InputResource[]>,
  definitions: Json[],
): Promise<{ earlier: Json[]; unselected: InputResource[] }> {
  const first = [...files.keys()].find(({ path }) => path !== standardInput);
  const workTree = folderHolding(".git", first ? dirname(first.path) : ".");
  if (!workTree) throw misconfigured("--base needs the files to be in a Git work tree.", "Run it in a clone, or leave --base out.");
  const top = realpathSync(workTree);
  const definedKinds = new Set(definitions.flatMap((document) => (isCrd(document) ? [document.spec.names.kind] : [])));
  const kinds = new Set([
    ...definedKinds,
    "CustomResourceDefinition",
    ...[...files.values()].flat().map(({ resource }) => lenientRef(resource).kind),
  ]);
  const earlier = await documentsAt(top, ref, [...kinds].filter(Boolean));
  const byIdentity = groupedBy(earlier, ({ value }) => identityOf(value));

  const onDisk = new Map<string, Map<string, InputResource>>();
  async function findOnDisk({ path, value }: BaseDocument): Promise<InputResource | undefined> {
    if (!onDisk.has(path) && existsSync(join(top, path))) {
      const file = await readManifestFile(join(top, path));
      onDisk.set(path, new Map(file.documents.map((document) => [identityOf(document.value), inputResourceOf(file, document)])));
    }
    return onDisk.get(path)?.get(identityOf(value));
  }

  const paired = new Set<BaseDocument>();
  for (const [file, inputs] of files) {
    const path =
      file.path === standardInput || !existsSync(file.path)
        ? undefined
        : relative(top, join(realpathSync(dirname(file.path)), relative(dirname(file.path), file.path)));
    for (const input of inputs) {
      const candidates = byIdentity.get(identityOf(input.resource)) ?? [];
      let match = path === undefined && candidates.length === 1 ? candidates[0] : candidates.find((candidate) => candidate.path === path);
      // A resource with the same identity that is still in its own file belongs to another cluster. One that has left its file moved here.
      for (const candidate of candidates) match ??= (await findOnDisk(candidate)) ? undefined : candidate;
      if (match) paired.add(match);
      input.previous = match?.value;
    }
  }

  const unselected: InputResource[] = [];
  for (const document of earlier) {
    const now = !paired.has(document) && definedKinds.has(lenientRef(document.value).kind) && (await findOnDisk(document));
    if (now) unselected.push({ ...now, previous: document.value, unselected: true });
  }
  return { earlier: earlier.map(({ value }) => value), unselected };
}
