import type { Portal } from "./contract";

// Next.js gives pages and routes their own copies of each module, so the one portal lives on globalThis.
// It also keeps Git, forge and cluster code out of the Next.js bundle.
const portalKey = Symbol.for("slipway.portal");
const holder = globalThis as { [portalKey]?: Portal };

export function installPortal(instance: Portal): void {
  holder[portalKey] = instance;
}

export function portal(): Portal {
  const instance = holder[portalKey];
  if (!instance) throw new Error("Start the portal with `slipway serve`, not with Next.js alone.");
  return instance;
}
