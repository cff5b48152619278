import { git } from "@/lib/git/git";
import { toYaml } from "@/lib/manifests/write";

/** Null removes a file. */
export type FileChanges = Record<string, string | Buffer | null | { link: string }>;

/** A bare repository that takes commits of any size without a work tree. */
export async function bareRepository(gitDir: string) {
  await git(gitDir, ["init", "--quiet", "--bare", "--initial-branch=main", "--template="]);
  let head: string | undefined;
  let seconds = 1_700_000_000;
  const data = (content: string | Buffer) => [`data ${Buffer.byteLength(content)}\n`, content, "\n"];
  return {
    gitDir,
    head: () => head!,
    /** A commit on another branch starts from main, and leaves main where it is. */
    async commit(files: FileChanges, subject = "Change the repository", branch = "main") {
      const changes = Object.entries(files).flatMap(([path, file]) => {
        if (file === null) return [`D ${path}\n`];
        const isLink = typeof file === "object" && "link" in file;
        return [`M ${isLink ? "120000" : "100644"} inline ${path}\n`, ...data(isLink ? file.link : file)];
      });
      const header = [
        `commit refs/heads/${branch}\nmark :1\ncommitter owner <owner@example.invalid> ${seconds++} +0000\n`,
        ...data(subject),
        head ? `from ${head}\n` : "",
      ];
      const input = Buffer.concat([...header, ...changes, "\nget-mark :1\n"].map((part) => Buffer.from(part)));
      const commit = await git(gitDir, ["fast-import", "--quiet"], { input });
      if (branch === "main") head = commit;
      return commit;
    },
  };
}

/** A directory for each of `service-0`, `service-1` and so on, with a base and an overlay per environment, in `team-N-ENVIRONMENT`. */
export function manyServices(count: number, environments = ["dev"]) {
  const files: Record<string, string> = {
    "slipway.yaml": toYaml({ environments: environments.map((name) => ({ name, path: `apps/*/overlays/${name}` })) }),
  };
  for (let index = 0; index < count; index++) {
    const name = `service-${index}`;
    const spec = { image: `registry.test/${name}:1.0.0`, port: 8080 };
    files[`apps/${name}/base/service.yaml`] = toYaml({
      apiVersion: "platform.example.io/v1alpha1",
      kind: "Microservice",
      metadata: { name },
      spec,
    });
    files[`apps/${name}/base/kustomization.yaml`] = toYaml({ resources: ["service.yaml"] });
    for (const environment of environments) {
      files[`apps/${name}/overlays/${environment}/kustomization.yaml`] = toYaml({
        namespace: `team-${index % 200}-${environment}`,
        resources: ["../../base"],
      });
    }
  }
  return files;
}
