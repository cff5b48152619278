import type { V1Status } from "@kubernetes/client-node";

/** The API server answered, and the answer was no. A server that does not answer is an `unavailable` PortalError. */
export class ApiError extends Error {
  override readonly name = "ApiError";

  constructor(
    readonly status: number,
    readonly body: V1Status,
    readonly retryAfterSeconds = body.details?.retryAfterSeconds,
  ) {
    super(body.message ?? `The API server answered with HTTP ${status}.`);
  }
}

/** With statuses, only for one of those. */
export function isApiError(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && (statuses.length === 0 || statuses.includes(error.status));
}
