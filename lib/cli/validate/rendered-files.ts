import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import type { PlatformConfig } from "@/lib/config/platform-config";
import type { Json } from "@/lib/model/resource";
import { createFieldLocator } from "@/lib/plan/setters/locate";
import type { RenderedCheckout, RenderedDocument } from "@/lib/render/checkout";
import { isFolder, manifestFilesIn, manifestName, readManifestFile, type ManifestFile } from "../manifest-files";
import { locateIn, type InputResource } from "./findings";

/** The files on disk that a checkout is rendered from. Paths are relative to the checkout. */
export class RenderedFiles {
  readonly files = new Map<string, ManifestFile>();
  readonly definitionFiles: string[];
  private readonly locateField: ReturnType<typeof createFieldLocator>;

  constructor(
    private readonly root: string,
    private readonly checkout: RenderedCheckout,
    config: PlatformConfig,
  ) {
    const paths = [...config.crds, ...config.policies].map((folder) => join(root, folder)).filter((path) => existsSync(path));
    this.definitionFiles = paths.flatMap((path) => (isFolder(path) ? manifestFilesIn(path) : [path])).map((file) => relative(root, file));
    this.locateField = createFieldLocator(checkout);
  }

  async read(): Promise<void> {
    const manifests = new Set(this.checkout.documents.map(({ file }) => file));
    for (const path of new Set([...this.checkout.filesRead, ...this.definitionFiles])) {
      const absolute = join(this.root, path);
      const isWanted = manifests.has(path) || (manifestName.test(path) && existsSync(absolute) && !isFolder(absolute));
      if (isWanted && existsSync(absolute)) this.files.set(path, await readManifestFile(absolute));
    }
  }

  /** A rendered resource has no lines of its own, so an error is shown where its value was written. */
  inputOf(document: RenderedDocument): InputResource {
    const locate: InputResource["locate"] = async (path, part) => {
      // What a syncer reads at another revision is not in the files on disk, so its own file is named.
      const { sync } = document.source;
      const location = sync?.pin ? undefined : await this.locateField(document, path);
      const name = location?.file ?? (sync?.pin && sync.declaration?.file) ?? document.file;
      const file = this.files.get(name) ?? (await readManifestFile(join(this.root, name)));
      const written = location && file.documents[location.document];
      return written ? locateIn(file, written, location.path, part) : { file };
    };
    return { resource: document.resource as Json, environment: document.environment, unknownFields: document.unknownFields, locate };
  }
}
