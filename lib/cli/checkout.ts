import { readSettings } from "@/lib/config/settings";
import { renderCheckout, type CheckoutOptions, type RenderedCheckout } from "@/lib/render/checkout";
import { readConfig } from "@/lib/render/definitions";
import { workingTree } from "@/lib/git/working-tree";
import { PortalError } from "@/lib/model/errors";

/** Renders with the settings that the portal would use. */
export function renderWithSettings(root: string, options: CheckoutOptions = {}): Promise<RenderedCheckout> {
  const { configFile, kustomizeRemotes } = readSettings(process.env);
  return renderCheckout(root, { configFile, kustomizeRemotes, ...options });
}

/** The checkout's CRDs and policies alone, without the cost of rendering its environments. */
export async function renderDefinitions(root: string): Promise<RenderedCheckout> {
  const { config, configError = "slipway.yaml cannot be read." } = await readConfig(
    workingTree(root),
    readSettings(process.env).configFile,
  );
  if (!config) throw new PortalError("misconfigured", { message: configError });
  return renderCheckout(root, { config: { ...config, environments: [] } });
}
