import { STATUS_CODES } from "node:http";
import { errorStatuses, isPortalError, type Problem } from "@/lib/model/errors";
import { portal } from "../current";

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
