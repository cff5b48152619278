import { tmpdir } from "node:os";
import { readRegistrySettings } from "@/lib/config/registry-settings";
import { readSettings } from "@/lib/config/settings";
import { workingTree } from "@/lib/git/working-tree";
import { PortalError } from "@/lib/model/errors";
import type { ChartPuller } from "@/lib/model/helm-values";
import { renderCheckout, type CheckoutOptions, type RenderedCheckout } from "@/lib/render/checkout";
import { configName, readConfig } from "@/lib/render/definitions";
import { throwIfTransient, type RenderFailure } from "@/lib/render/index/render-index";
import { OwnRepository } from "@/lib/render/own-repository";
import { IndexedRepository } from "@/lib/render/repository";
import { createWorkspace } from "@/lib/render/workspace";
import { folderHolding } from "./manifest-files";

/** Renders with the settings that the portal would use. */
export function renderWithSettings(root: string, options: CheckoutOptions = {}): Promise<RenderedCheckout> {
  const { configFile, kustomizeRemotes, branch } = readSettings(process.env);
  return renderCheckout(root, { configFile, kustomizeRemotes, branch, ...options });
}

/** The checkout's CRDs and policies alone, without the cost of rendering its environments. */
export async function renderDefinitions(root: string): Promise<RenderedCheckout> {
  const { config, configError } = await readConfig(workingTree(root), readSettings(process.env).configFile);
  if (!config) throw new PortalError("misconfigured", { message: missingConfig(configError).message });
  return renderCheckout(root, { config: { ...config, environments: [] } });
}

/** The root of the checkout that the command is run in. */
export function checkoutRoot(): string {
  return folderHolding(configName, ".") ?? folderHolding(".git", ".") ?? ".";
}

/** For a command that works on commits, and builds only what it needs of them. */
export function openRepository(directory: string): IndexedRepository {
  const { kustomizeRemotes, branch } = readSettings(process.env);
  // Most commands pull no chart, and are spared loading the registry's client.
  const pullChart: ChartPuller = async (chart) =>
    (await import("@/lib/registry/charts")).createChartPuller(readRegistrySettings(process.env))(chart);
  return new IndexedRepository(createWorkspace(new OwnRepository(directory, { branch }), tmpdir(), kustomizeRemotes, pullChart), {
    lazy: true,
  });
}

export function missingConfig(configError: string | undefined): PortalError {
  return new PortalError("refused", { message: configError ?? `This checkout has no ${configName}. Draft one with \`slipway init\`.` });
}

/** A failure as `render` and `diff` list it. */
export function listedFailures(failures: RenderFailure[]): { environment: string; path: string; message: string }[] {
  throwIfTransient(failures);
  return failures.map(({ environment, root, message }) => ({ environment, path: root, message }));
}
