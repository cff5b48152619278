import { accessSync, constants } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

/** The conda-forge package that holds each program. */
export const pinnedPackages = {
  etcd: "etcd=3.4.16",
  "kube-apiserver": "kubernetes-server=1.34.3",
  "kube-controller-manager": "kubernetes-server=1.34.3",
  kubectl: "kubernetes-client=1.34.3",
  gitea: "gitea=1.25.5",
  kustomize: "kustomize=5.8.1",
  helm: "kubernetes-helm=4.2.0",
  flux: "flux=2.8.8",
  opa: "opa=1.17.0",
};

export type Program = keyof typeof pinnedPackages;

/** Root uses /var/cache, because Gitea then runs as `nobody`, who cannot enter root's home. */
export function cacheRoot(): string {
  const shared = process.getuid?.() === 0 && process.platform === "linux" ? "/var/cache" : undefined;
  return join(process.env.XDG_CACHE_HOME || shared || join(homedir(), ".cache"), "slipway");
}

export function programsPrefix(): string {
  return join(cacheRoot(), "programs");
}

export function findProgram(name: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

/** Adds the installed programs to the end of PATH, so that the user's own come first. */
export function putProgramsOnPath(): void {
  const folders = (process.env.PATH ?? "").split(delimiter);
  process.env.PATH = [...new Set([...folders, join(programsPrefix(), "bin")])].join(delimiter);
}
