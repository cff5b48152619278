import type { IncomingHttpHeaders } from "node:http";
import { misconfigured } from "@/lib/config/check";
import type { Settings } from "@/lib/config/settings";
import { isLoopback } from "@/lib/config/sign-in-settings";
import { PortalError } from "@/lib/model/errors";

export interface OriginPolicy {
  publicUrl: string;
  hasSignIn: boolean;
}

/** Refuses settings that would let anyone on the network act as the local user, or that would make sign-in impossible to finish. */
export function checkListening({ host, publicUrl }: Pick<Settings, "host" | "publicUrl">, hasSignIn: boolean): void {
  if (!hasSignIn && !isLoopback(host)) {
    const message = `Without sign-in, everyone who reaches the portal may do everything, so it does not listen on ${host}.`;
    throw misconfigured(message, "Set up sign-in (docs/permissions.md), or unset SLIPWAY_HOST.");
  }
  if (["0.0.0.0", "[::]"].includes(new URL(publicUrl).hostname)) {
    throw misconfigured("Sign-in needs the address at which browsers reach the portal.", "Set SLIPWAY_PUBLIC_URL.");
  }
}

function parsed(address: string): URL | undefined {
  return URL.canParse(address) ? new URL(address) : undefined;
}

/** Refuses cross-site requests from browsers. Other programs send neither `Origin` nor `Sec-Fetch-Site`, so they pass. */
export function checkOrigin(method: string, headers: IncomingHttpHeaders, { publicUrl, hasSignIn }: OriginPolicy): void {
  const own = new URL(publicUrl);
  const addressed = /^[\w.:[\]-]+$/.test(headers.host ?? "") ? parsed(`${own.protocol}//${headers.host}`) : undefined;
  // This stops DNS rebinding, where a site points its own name at 127.0.0.1. With sign-in that is harmless, as cookies are tied to a name.
  if (!hasSignIn && !(addressed && (isLoopback(addressed.hostname) || addressed.host === own.host))) {
    throw new PortalError("forbidden", {
      message: "Without sign-in, the portal answers only to its own address.",
      remedy: `Open ${publicUrl}.`,
    });
  }
  const { origin, "sec-fetch-site": site } = headers;
  const reads = method === "GET" || method === "HEAD";
  if (reads && (hasSignIn || origin === undefined)) return;
  const foreign =
    origin === undefined ? site === "cross-site" || site === "same-site" : origin !== own.origin && origin !== addressed?.origin;
  if (foreign) {
    const remedy = `Open ${publicUrl}. If that is not the portal's address, correct SLIPWAY_PUBLIC_URL.`;
    throw new PortalError("forbidden", { message: "The request comes from another site.", remedy });
  }
}
