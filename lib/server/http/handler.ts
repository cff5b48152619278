import { STATUS_CODES } from "node:http";
import type { z } from "zod";
import { describeIssues } from "@/lib/config/check";
import { errorStatuses, explain, isPortalError, PortalError, type Problem } from "@/lib/model/errors";
import { formatPath, type Path } from "@/lib/model/resource";
import type { User } from "@/lib/model/user";
import { portal } from "../current";

/** Above the 1.5 MiB that etcd stores of one object. */
export const mostBodyBytes = 2 * 2 ** 20;
export const mostNesting = 100;

type Handler<Params> = (request: Request, user: User, params: Params) => Promise<Response> | Response;

export function problemOf(error: unknown): Problem {
  // RFC 9457 asks that a problem of this type be titled by its status. `code` tells problems apart.
  const heading = (status: number): Pick<Problem, "type" | "title" | "status"> => ({
    type: "about:blank",
    title: STATUS_CODES[status]!,
    status,
  });
  if (!isPortalError(error)) {
    portal().log.error({ err: error }, "request failed");
    return {
      ...heading(500),
      code: "internal",
      detail: "Something went wrong in the portal.",
      remedy: "Try again. Its log has the cause.",
    };
  }
  const { message, remedy, field, errors, retryAfterSeconds, extensions } = error.facts;
  return {
    ...extensions,
    ...heading(errorStatuses[error.code]),
    code: error.code,
    detail: message,
    remedy,
    field,
    errors,
    retryAfterSeconds,
  };
}

export function problemResponse(error: unknown): Response {
  const problem = problemOf(error);
  const headers = new Headers({ "content-type": "application/problem+json", "cache-control": "no-store" });
  if (problem.retryAfterSeconds) headers.set("retry-after", String(problem.retryAfterSeconds));
  if (problem.code === "unauthenticated") headers.set("www-authenticate", "Bearer");
  return Response.json(problem, { status: problem.status, headers });
}

export function notSignedIn(): PortalError {
  const remedy = "Open the portal in a new tab to sign in, then try again here. A program sends a bearer token.";
  return new PortalError("unauthenticated", { message: "You are not signed in, or your session has ended.", remedy });
}

export async function callerOf(request: Request): Promise<User> {
  const user = await portal().auth.authenticate(request.headers);
  if (!user) throw notSignedIn();
  return user;
}

/** Authenticates the caller and turns errors into problems. */
export function withUser<Params = object>(
  handle: Handler<Params>,
): (request: Request, context: { params: Promise<Params> }) => Promise<Response> {
  return async (request, context) => {
    let user: User | undefined;
    try {
      user = await callerOf(request);
      const response = await handle(request, user, await context?.params);
      // Each answer is one user's view.
      if (!response.headers.has("cache-control")) response.headers.set("cache-control", "no-store");
      return response;
    } catch (error) {
      portal().audit.turnedAway(request, error, user);
      return problemResponse(error);
    }
  };
}

export function bodyTooLarge(): PortalError {
  const message = `The request's body is larger than ${mostBodyBytes / 2 ** 20} MiB.`;
  return new PortalError("too-large", { message, remedy: "Kubernetes stores no resource that large: keep bulky data outside it." });
}

async function readJson(request: Request): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  const collect = new WritableStream<Uint8Array>({
    write(chunk) {
      if ((size += chunk.length) > mostBodyBytes) throw bodyTooLarge();
      chunks.push(chunk);
    },
  });
  try {
    // Cancelling would cut the connection before the refusal is sent.
    await request.body?.pipeTo(collect, { preventCancel: true });
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks)));
  } catch (cause) {
    if (isPortalError(cause)) throw cause;
    throw new PortalError("bad-request", { message: `The request's body is not JSON in UTF-8: ${explain(cause)}.`, cause });
  }
}

function nestsDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => nestsDeeperThan(levels - 1, inner));
}

export async function parseBody<Output>(request: Request, schema: z.ZodType<Output>): Promise<Output> {
  const body = await readJson(request);
  if (nestsDeeperThan(mostNesting, body)) {
    throw new PortalError("too-large", { message: `The request's body is nested more than ${mostNesting} levels deep.` });
  }
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  const errors = result.error.issues.map(({ path, message }) => {
    return { field: formatPath(path as Path), reason: "FieldValueInvalid", message, path: path as Path, plain: message };
  });
  throw new PortalError("invalid", { message: `${describeIssues(result.error)}.`, errors });
}

/** A blank parameter counts as absent. */
export function parseQuery<Output>(request: Request, schema: z.ZodType<Output>): Output {
  const given = [...new URL(request.url).searchParams].filter(([, value]) => value.trim() !== "");
  const result = schema.safeParse(Object.fromEntries(given));
  if (result.success) return result.data;
  throw new PortalError("bad-request", { message: `${describeIssues(result.error)}.` });
}
