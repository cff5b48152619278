import { parsePlatformConfig, type PlatformConfig } from "@/lib/config/platform-config";
import { readPlatformConfigFile } from "@/lib/config/platform-config-file";
import { isDirectory, type Tree, type TreeFile } from "@/lib/git/tree";
import { readManifests } from "@/lib/manifests/read";
import { explain, isPortalError, orPortalError, unlessRefused } from "@/lib/model/errors";
import { distinctBy } from "@/lib/model/grouped-by";
import { isResource, valueAt, type Json, type Resource } from "@/lib/model/resource";
import { crdsDefinedBy } from "@/lib/model/xrd";
import type { Definitions } from "./contract";
import { crdKinds, flawOfCrd, flawOfPolicy, policyKinds, syntaxProblem, type DefinitionProblem } from "./definition-problems";
import { documentsOf, type Workspace } from "./workspace";

export const configName = "slipway.yaml";

const missingFolder = `${configName} lists it, but it does not exist. Correct the path, or remove it from the list.`;

type ConfigReading = Pick<Definitions, "config" | "configError">;

/** Has neither member when there is no such file. */
export async function readConfig(tree: Tree, configFile?: string): Promise<ConfigReading> {
  try {
    if (configFile) return { config: readPlatformConfigFile(configFile) };
    const { entry } = await tree.find(configName);
    return entry && !isDirectory(entry) ? { config: parsePlatformConfig(String(await tree.read(entry))) } : {};
  } catch (error) {
    if (!isPortalError(error) || error.code === "unavailable") throw error;
    return { configError: explain(error) };
  }
}

/** `text` is kept for a file that does not parse, which then has no documents. */
interface Content {
  documents: Json[];
  text?: string;
}

interface FolderContents {
  files: (TreeFile & Content)[];
  problems: DefinitionProblem[];
}

/** Reads the folders that `slipway.yaml` names. While their files stay the same, so do the objects that it returns. */
export class FolderReader {
  private known = new Map<string, Content>();

  constructor(private readonly workspace: Workspace) {}

  async read(tree: Tree, config: PlatformConfig | undefined): Promise<Pick<Definitions, "crds" | "policyDocuments" | "problems">> {
    const [ofCrds, ofPolicies] = [await this.contentsOf(tree, config?.crds), await this.contentsOf(tree, config?.policies)];
    this.known = new Map([...ofCrds.files, ...ofPolicies.files].map(({ entry, documents, text }) => [entry.id, { documents, text }]));
    const crds = ofCrds.files.flatMap(({ documents }) => documents).flatMap((each) => (flawOfCrd(each) ? [] : crdsDefinedBy(each)));
    const policyDocuments = ofPolicies.files.flatMap(({ documents }) => documents).filter(isResource) as Resource[];
    const paramKinds = policyDocuments.flatMap((each) => valueAt(each, ["spec", "paramKind", "kind"]) ?? []).map(String);
    const problems = [
      ...(await problemsIn(tree, ofCrds, crdKinds, flawOfCrd)),
      ...(await problemsIn(tree, ofPolicies, [...policyKinds, "Namespace", ...paramKinds], flawOfPolicy)),
    ];
    // One folder may be listed twice, or under both keys.
    return { crds, policyDocuments, problems: distinctBy(problems, (problem) => problem.path) };
  }

  private async contentsOf(tree: Tree, folders: string[] = []): Promise<FolderContents> {
    const contents: FolderContents = { files: [], problems: [] };
    const note = (path: string, severity: DefinitionProblem["severity"], error: unknown): void => {
      if (!isPortalError(error, "refused")) throw error;
      contents.problems.push({ path, severity, message: explain(error) });
    };
    for (const folder of folders) {
      const place = await orPortalError(tree.find(folder));
      if (isPortalError(place)) note(folder, "warning", place);
      else if (!place.entry) contents.problems.push({ path: folder, severity: "warning", message: missingFolder });
      else {
        const paths = isDirectory(place.entry) ? (await tree.filesIn(place)).map(({ path }) => path) : [folder];
        for (const path of paths.filter((each) => /\.(ya?ml|json)$/.test(each))) {
          try {
            const { entry } = await tree.find(path);
            if (entry && !isDirectory(entry)) contents.files.push({ path, entry, ...(await this.contentOf(tree, { path, entry })) });
          } catch (error) {
            note(path, "error", error);
          }
        }
      }
    }
    return contents;
  }

  private async contentOf(tree: Tree, file: TreeFile): Promise<Content> {
    const known = this.known.get(file.entry.id);
    if (known) return known;
    const documents = await unlessRefused(documentsOf(this.workspace, tree, file));
    return documents ? { documents } : { documents: [], text: String(await tree.read(file.entry)) };
  }
}

/** `kinds` are those that are read from the folders. They may hold anything else as well, such as a chart's templates. */
async function problemsIn(tree: Tree, contents: FolderContents, kinds: string[], flawOf: typeof flawOfCrd): Promise<DefinitionProblem[]> {
  const problems = [...contents.problems];
  for (const { path, entry, documents, text } of contents.files) {
    const unparsed = text !== undefined && syntaxProblem(kinds, path, text);
    if (unparsed) problems.push(unparsed);
    const flawed = documents.findIndex(flawOf);
    if (flawed < 0) continue;
    const location = readManifests(String(await tree.read(entry))).documents[flawed]!.locate(["kind"]);
    problems.push({ path, location, ...flawOf(documents[flawed]!)! });
  }
  return problems;
}
