import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { checkOrigin } from "@/lib/auth/origins";
import { PortalError } from "@/lib/model/errors";
import type { Portal } from "../contract";
import { bodyTooLarge, mostBodyBytes, problemResponse } from "./handler";
import { operations } from "./operations";

const templates = [...new Set(operations.map(({ path }) => path))]
  // A fixed segment beats a parameter, as it does in the router.
  .sort((one, other) => one.split("{").length - other.split("{").length)
  .map((path) => ({ path, pattern: new RegExp(`^${path.replace(/\{\w+\}/g, "[^/]+")}$`) }));

/** One of a fixed set of words, whatever the path. */
function routeOf(path: string): string {
  const known = templates.find(({ pattern }) => pattern.test(path));
  if (known) return known.path;
  if (path.startsWith("/_next/") || path === "/icon.svg") return "asset";
  return /^\/(api|auth)\//.exec(path)?.[1] ?? "page";
}

const methods = new Set(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]);

/** What every request passes before Next.js sees it, static files included: the guards, the standing headers and the count. */
export function requestGuard(
  portal: Portal,
  pages: (request: IncomingMessage, response: ServerResponse) => Promise<void>,
): RequestListener {
  const { publicUrl } = portal.settings;
  const standingHeaders = new Map([
    ["x-content-type-options", "nosniff"],
    ["x-frame-options", "DENY"],
    // Not no-referrer, under which browsers send `Origin: null` with the portal's own forms.
    ["referrer-policy", "same-origin"],
    ["cross-origin-opener-policy", "same-origin"],
    ["cross-origin-resource-policy", "same-origin"],
  ]);
  if (publicUrl.startsWith("https:")) standingHeaders.set("strict-transport-security", "max-age=31536000");

  return async (request, response) => {
    const started = performance.now();
    const method = methods.has(request.method!) ? request.method! : "other";
    const route = routeOf(request.url!.split("?")[0]!);
    response.setHeaders(standingHeaders);
    response.once("close", () => {
      const streamed = response.getHeader("content-type") === "text/event-stream";
      // 499 is the custom for a caller who left before the answer.
      const status = response.headersSent ? response.statusCode : 499;
      portal.metrics.request({ route, method, status }, streamed ? undefined : (performance.now() - started) / 1000);
    });
    try {
      checkOrigin(method, request.headers, { publicUrl, hasSignIn: portal.hasSignIn });
      if (method === "other") throw new PortalError("bad-request", { message: `The portal has no use for the method ${request.method}.` });
      if (Number(request.headers["content-length"]) > mostBodyBytes) throw bodyTooLarge();
      await pages(request, response);
    } catch (error) {
      portal.audit.turnedAway({ method, url: request.url! }, error);
      const problem = problemResponse(error);
      if (response.headersSent) return void response.destroy();
      response.writeHead(problem.status, Object.fromEntries(problem.headers)).end(await problem.text());
    }
  };
}
