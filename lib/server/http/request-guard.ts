import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { checkOrigin } from "@/lib/auth/origins";
import { PortalError } from "@/lib/model/errors";
import type { Portal } from "../contract";
import { auditRefusal } from "./audit-refusal";
import { bodyTooLarge, maxBodyBytes } from "./parse";
import { problemResponse } from "./problem";
import { operations } from "./operations";

const publicFiles = ["/icon.svg", "/robots.txt", "/slipway.schema.json"];

const templates = [...new Set(operations.map(({ path }) => path))]
  // A fixed segment takes precedence over a parameter, as it does in the router.
  .sort((one, other) => one.split("{").length - other.split("{").length)
  .map((path) => ({ path, pattern: new RegExp(`^${path.replace(/\{\w+\}/g, "[^/]+")}$`) }));

/** The `route` label for metrics. It comes from a fixed set, so that requests cannot create new time series. */
function routeOf(path: string): string {
  const known = templates.find(({ pattern }) => pattern.test(path));
  if (known) return known.path;
  if (path.startsWith("/_next/") || publicFiles.includes(path)) return "asset";
  return /^\/(api|auth)\//.exec(path)?.[1] ?? "page";
}

const methods = new Set(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]);

/**
 * Every request passes through this before Next.js sees it, including those for static files. It checks the origin and size, sets the
 * security headers and records metrics.
 */
export function requestGuard(
  portal: Portal,
  pages: (request: IncomingMessage, response: ServerResponse) => Promise<void>,
): RequestListener {
  const { publicUrl } = portal.settings;
  const securityHeaders = new Map([
    ["x-content-type-options", "nosniff"],
    ["x-frame-options", "DENY"],
    // With `no-referrer`, browsers would send `Origin: null` for the portal's own forms.
    ["referrer-policy", "same-origin"],
    ["cross-origin-opener-policy", "same-origin"],
    ["cross-origin-resource-policy", "same-origin"],
  ]);
  if (publicUrl.startsWith("https:")) securityHeaders.set("strict-transport-security", "max-age=31536000");

  return async (request, response) => {
    const started = performance.now();
    const method = methods.has(request.method!) ? request.method! : "other";
    const route = routeOf(request.url!.split("?")[0]!);
    response.setHeaders(securityHeaders);
    response.once("close", () => {
      const streamed = response.getHeader("content-type") === "text/event-stream";
      // By convention, 499 means that the caller disconnected before the answer.
      const status = response.headersSent ? response.statusCode : 499;
      portal.metrics.request({ route, method, status }, streamed ? undefined : (performance.now() - started) / 1000);
    });
    try {
      checkOrigin(method, request.headers, { publicUrl, hasSignIn: portal.hasSignIn });
      if (method === "other") throw new PortalError("bad-request", { message: `The portal has no use for the method ${request.method}.` });
      if (Number(request.headers["content-length"]) > maxBodyBytes) throw bodyTooLarge();
      await pages(request, response);
    } catch (error) {
      auditRefusal(portal.audit, { method, url: request.url! }, error);
      const problem = problemResponse(error);
      if (response.headersSent) return void response.destroy();
      response.writeHead(problem.status, Object.fromEntries(problem.headers)).end(await problem.text());
    }
  };
}
