import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { explain, PortalError } from "@/lib/model/errors";
import { fetchOutside } from "@/lib/network/fetch";
import { cacheRoot, findProgram, pinnedPackages, programsPrefix, putProgramsOnPath, type Program } from "./programs";

export interface InstallOptions {
  log(line: string): void;
  signal?: AbortSignal;
  /** Where micromamba's files are published. */
  release?: string;
}

const micromambaRelease = "https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0";
const condaPlatforms: Record<string, string> = {
  "linux x64": "linux-64",
  "linux arm64": "linux-aarch64",
  "darwin x64": "osx-64",
  "darwin arm64": "osx-arm64",
};

const sources: Record<Program, string> = {
  etcd: "https://etcd.io/docs/latest/install/",
  "kube-apiserver": "https://kubernetes.io/releases/download/ (Linux only; elsewhere, build it from source)",
  "kube-controller-manager": "https://kubernetes.io/releases/download/ (Linux only; elsewhere, build it from source)",
  kubectl: "https://kubernetes.io/docs/tasks/tools/",
  gitea: "https://docs.gitea.com/installation/install-from-binary",
  kustomize: "https://kubectl.docs.kubernetes.io/installation/kustomize/",
  helm: "https://helm.sh/docs/intro/install/",
  flux: "https://fluxcd.io/flux/installation/",
  opa: "https://www.openpolicyagent.org/docs#1-download-opa",
};

export function howToInstall(program: Program): string {
  return `${program} is missing. Install it from ${sources[program]} and put it on PATH.`;
}

async function download(url: string, signal?: AbortSignal): Promise<Buffer> {
  const response = await fetchOutside(url, { signal: AbortSignal.any([AbortSignal.timeout(300_000), ...(signal ? [signal] : [])]) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

async function fetchMicromamba({ log, signal, release = micromambaRelease }: InstallOptions): Promise<string> {
  const path = join(cacheRoot(), "micromamba");
  if (existsSync(path)) return path;
  const platform = condaPlatforms[`${process.platform} ${process.arch}`];
  if (!platform) throw new Error(`micromamba has no build for ${process.platform} on ${process.arch}`);
  const url = `${release}/micromamba-${platform}`;
  log(`Fetching ${url}`);
  const [program, published] = await Promise.all([download(url, signal), download(`${url}.sha256`, signal)]);
  const checksum = createHash("sha256").update(program).digest("hex");
  if (published.toString().trim().split(/\s/)[0] !== checksum) throw new Error(`${url} does not match its published checksum`);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(`${path}.${process.pid}`, program, { mode: 0o755 });
  await rename(`${path}.${process.pid}`, path);
  return path;
}

async function install(installer: string, packages: string[], { log, signal }: InstallOptions): Promise<boolean> {
  log(`Installing ${packages.join(", ")} from conda-forge into ${programsPrefix()}`);
  const verb = existsSync(join(programsPrefix(), "conda-meta")) ? "install" : "create";
  const args = [verb, "--yes", "--quiet", "--prefix", programsPrefix(), "--override-channels", "--channel", "conda-forge", ...packages];
  const env = { MAMBA_ROOT_PREFIX: process.env.MAMBA_ROOT_PREFIX ?? join(cacheRoot(), "mamba") };
  const { failed, all } = await execa(installer, args, {
    env,
    stdin: "ignore",
    all: true,
    reject: false,
    timeout: 1_800_000,
    cancelSignal: signal,
  });
  signal?.throwIfAborted();
  if (failed) log(`That failed:\n${all.trim().split("\n").slice(-4).join("\n")}`);
  return !failed;
}

/** Installs the programs that are not on PATH, adds them to this process's PATH, and returns those that are still missing. */
export async function ensurePrograms(programs: Program[], options: InstallOptions): Promise<Program[]> {
  if (!findProgram("git"))
    throw new PortalError("misconfigured", { message: "git is missing.", remedy: "Install it with your system's package manager." });
  putProgramsOnPath();
  const missing = (): Program[] => programs.filter((program) => !findProgram(program));
  const packages = [...new Set(missing().map((program) => pinnedPackages[program]))];
  if (packages.length === 0) return [];

  const installer =
    ["micromamba", "mamba", "conda"].map(findProgram).find(Boolean) ??
    (await fetchMicromamba(options).catch((error: unknown) => {
      options.signal?.throwIfAborted();
      options.log(`There is no micromamba, mamba or conda on PATH, and micromamba could not be fetched: ${explain(error)}.`);
    }));
  // If this platform lacks one package, the whole install fails. In that case, try each package separately.
  if (installer && !(await install(installer, packages, options)) && packages.length > 1) {
    for (const name of packages) await install(installer, [name], options);
  }
  return missing();
}
