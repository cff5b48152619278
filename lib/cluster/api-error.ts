import type { V1Status } from "@kubernetes/client-node";

/** An error response from the API server. When the server does not respond at all, the error is an `unavailable` PortalError instead. */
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

/** If statuses are given, the error must also have one of them. */
export function isApiError(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && (statuses.length === 0 || statuses.includes(error.status));
}
