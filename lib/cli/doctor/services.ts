// Checks the installed programs, and the registries that the portal's variables name.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Variables } from "@/lib/config/check";
import { readRegistrySettings, type ListedRegistry } from "@/lib/config/registry-settings";
import type { Resource } from "@/lib/model/resource";
import { describeError, createClient, describeStatus } from "@/lib/registry/client";
import { ok, problem, warning, type Check } from "./check";

async function versionOf(program: string): Promise<number[] | undefined> {
  const answer = await promisify(execFile)(program, ["version"], { timeout: 30_000 }).catch(() => undefined);
  return /\d+\.\d+(\.\d+)?/
    .exec(answer?.stdout ?? "")?.[0]
    .split(".")
    .map(Number);
}

async function checkProgram(
  program: string,
  minimum: [major: number, minor: number],
  failed: typeof problem,
  purpose: string,
): Promise<Check> {
  const version = await versionOf(program);
  if (!version) return failed(`${program} is not on PATH. Install it: ${purpose}.`);
  const isRecent = (version[0]! - minimum[0] || version[1]! - minimum[1]) >= 0;
  return isRecent
    ? ok(`${program} ${version.join(".")}`)
    : failed(`${program} ${version.join(".")} is too old. Install ${minimum.join(".")} or later.`);
}

export function checkPrograms(): Promise<Check[]> {
  // Git merges without a work tree since 2.38, and kustomize keeps the order of resources since 5.0.
  return Promise.all([
    checkProgram("git", [2, 38], problem, "all changes go through it"),
    checkProgram("kustomize", [5, 0], warning, "any directory with a kustomization needs it"),
    checkProgram("helm", [3, 0], warning, "any chart that Argo CD renders needs it"),
  ]);
}

export async function checkOpa(policies: Resource[]): Promise<Check[]> {
  const isNeeded = policies.some(({ kind }) => kind === "ConstraintTemplate");
  return isNeeded ? [await checkProgram("opa", [1, 0], warning, "without it, Gatekeeper's Rego is unchecked")] : [];
}

/** Asks for no repository, because some registries refuse a token for one that does not exist. */
async function checkRegistry(registry: ListedRegistry): Promise<Check> {
  const { host } = registry;
  const unusable = (cause: string): Check => warning(`${host} ${cause}. Its images may stay unchecked.`);
  try {
    const { status, headers } = await createClient(registry)({ path: "/v2/", repository: "", signal: AbortSignal.timeout(10_000) });
    const account = registry.credentials()?.username;
    if (status === 200) return ok(`${host} answers${account ? ", with credentials" : ""}.`);
    if (account && [401, 403].includes(status)) return unusable(`refuses the password of ${account} in SLIPWAY_REGISTRY_AUTH_FILE`);
    if (status !== 401) return unusable(describeStatus(status));
    return /^bearer\b/i.test(headers.get("www-authenticate") ?? "")
      ? ok(`${host} answers. The portal has no credentials for it, and so sees only public images.`)
      : unusable("needs a password, and SLIPWAY_REGISTRY_AUTH_FILE has none for it");
  } catch (error) {
    return unusable(describeError(error));
  }
}

export function checkRegistries(variables: Variables): Promise<Check[]> {
  return Promise.all(readRegistrySettings(variables).registries.map(checkRegistry));
}
