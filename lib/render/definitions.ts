import { parsePlatformConfig, type PlatformConfig } from "@/lib/config/platform-config";
import { readPlatformConfigFile } from "@/lib/config/platform-config-file";
import { isDirectory, type Tree } from "@/lib/git/tree";
import { isCrd, type Crd } from "@/lib/model/crd";
import { explain, isPortalError, unlessRefused } from "@/lib/model/errors";
import { isResource, type Json, type Resource } from "@/lib/model/resource";
import type { Definitions } from "./contract";
import { documentsOf, type Workspace } from "./workspace";

export const configName = "slipway.yaml";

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

/** Reads the folders that `slipway.yaml` names. While their files stay the same, so do the objects that it returns. */
export class FolderReader {
  private known = new Map<string, Json[]>();

  constructor(private readonly workspace: Workspace) {}

  async read(tree: Tree, config: PlatformConfig | undefined): Promise<Pick<Definitions, "crds" | "policyDocuments">> {
    const read = new Map<string, Json[]>();
    const documentsIn = async (folders: string[] = []): Promise<Json[]> => {
      const found: Json[][] = [];
      for (const folder of folders) {
        const place = await unlessRefused(tree.find(folder));
        const paths = isDirectory(place?.entry) ? (await tree.filesIn(place)).map(({ path }) => path) : [folder];
        for (const path of paths.filter((each) => /\.(ya?ml|json)$/.test(each))) {
          const entry = (await unlessRefused(tree.find(path)))?.entry;
          if (!entry || isDirectory(entry)) continue;
          // Such a folder may hold anything else as well, such as a chart's templates.
          read.set(entry.id, this.known.get(entry.id) ?? (await unlessRefused(documentsOf(this.workspace, tree, { path, entry }))) ?? []);
          found.push(read.get(entry.id)!);
        }
      }
      return found.flat();
    };
    const crds = (await documentsIn(config?.crds)).filter(isCrd) as unknown as Crd[];
    const policyDocuments = (await documentsIn(config?.policies)).filter(isResource) as Resource[];
    this.known = read;
    return { crds, policyDocuments };
  }
}
