// Environments for a checkout that has no syncer, guessed from its layout.
import { posix } from "node:path";
import { groupedBy } from "@/lib/model/grouped-by";
import { includedBy, resourcesUnder, type Contents } from "./contents";
import { fitsPattern, patternOf, type DraftEnvironment, type Member } from "./draft-environment";
import { stageOf, stageWordOf } from "./stages";

const notDeployed = /(^|\/)(examples?|samples?|docs?|archive|base|components)(\/|$)|^tests(\/|$)/;

/** Where the checkout has no syncer, guesses the kustomizations that nothing includes and the plain directories outside them. */
function likelyDirectories({ kustomizations, filesIn }: Contents): Omit<Member, "resources">[] {
  const included = new Set([...kustomizations].flatMap(([directory, settings]) => includedBy(directory, settings)));
  const isBuilt = (folder: string): boolean => kustomizations.has(folder) || (folder !== "." && isBuilt(posix.dirname(folder)));
  const plain = [...filesIn]
    .filter(([folder, files]) => !isBuilt(folder) && !files.some((file) => included.has(file)))
    .map(([folder]) => folder);
  // Whatever is below a directory that is named for a stage, such as clusters/prod, is taken to be part of it.
  const withinStage = (folder: string): Omit<Member, "resources"> => {
    const segments = folder.split("/");
    const above = segments.slice(1).map((_segment, index) => segments.slice(0, index + 1).join("/"));
    const stage = above.find((other) => filesIn.has(other) && stageOf(posix.basename(other)) >= 0);
    return { path: stage ?? folder, recurses: stage !== undefined };
  };
  const roots = [...kustomizations.keys()].filter((directory) => !included.has(directory)).map((path) => ({ path, recurses: false }));
  return [...roots, ...plain.map(withinStage).sort((a, b) => Number(a.recurses) - Number(b.recurses))].filter(
    ({ path }) => !notDeployed.test(path),
  );
}

function nameOf(path: string, members: Member[]): string {
  const segments = path.split("/").filter((segment) => segment !== "*" && segment !== ".");
  const staged = segments.findLast((segment) => stageOf(segment) >= 0);
  const ofNamespace = members
    .flatMap(({ resources }) => resources.map(({ metadata }) => stageWordOf(String(metadata.namespace ?? ""))))
    .find(Boolean);
  return staged ?? ofNamespace ?? (path.endsWith("*") ? undefined : segments.at(-1)) ?? "default";
}

/** More directories than this under one name, or with no stage in their names, are the parts of one environment. */
const mostNamesakes = 3;

export function guessEnvironments(
  contents: Contents,
  keep: (members: Member[]) => Member[],
  namesIn: (member: Member) => string[],
): DraftEnvironment[] {
  const directories = new Map(likelyDirectories(contents).map((each) => [each.path, each]));
  const members = keep(
    [...directories.values()].map((each) => ({ ...each, resources: resourcesUnder(contents, each.path, each.recurses) })),
  );
  const patterns = [...new Set(members.flatMap((each) => patternOf(each.path, namesIn(each)) ?? []))];
  const byPath = groupedBy(members, ({ path }) => patterns.find((pattern) => fitsPattern(pattern, path)) ?? path);
  const drafts = [...byPath].map(([path, own]) => ({ name: nameOf(path, own), paths: [path], members: own }));
  const hasManyUnstaged = drafts.filter(({ name }) => stageOf(name) < 0).length > 2 * mostNamesakes;
  const byName = groupedBy(drafts, ({ name }) => (hasManyUnstaged && stageOf(name) < 0 ? "default" : name));
  return [...byName].flatMap(([name, namesakes]) => {
    if (namesakes.length === 1 || namesakes.length > mostNamesakes)
      return [{ name, paths: namesakes.flatMap(({ paths }) => paths), members: namesakes.flatMap((each) => each.members) }];
    return namesakes.map((draft) => {
      const others = namesakes.filter((other) => other !== draft).flatMap(({ paths }) => paths[0]!.split("/"));
      const own = draft.paths[0]!.split("/").findLast((segment) => segment !== "*" && !others.includes(segment));
      return { ...draft, name: `${name}-${own ?? posix.basename(draft.paths[0]!)}` };
    });
  });
}
