import type { FieldError } from "./verdict";

/** Every code a program can meet, with the HTTP status that carries it. */
export const errorStatuses = {
  "bad-request": 400,
  unauthenticated: 401,
  forbidden: 403,
  "not-found": 404,
  "name-taken": 409,
  "change-open": 409,
  "edited-meanwhile": 409,
  conflict: 409,
  "too-large": 413,
  invalid: 422,
  /** The request is well formed, but the repository cannot take it safely. */
  refused: 422,
  "rate-limited": 429,
  misconfigured: 503,
  unavailable: 503,
} as const;

export type ErrorCode = keyof typeof errorStatuses;

export interface ErrorFacts {
  message: string;
  /** What the reader can do next. */
  remedy?: string;
  field?: string;
  errors?: FieldError[];
  /** The files of the repository that are at fault. */
  files?: string[];
  retryAfterSeconds?: number;
  /** Extra members of the problem document, such as the change that is already open. */
  extensions?: Record<string, unknown>;
  cause?: unknown;
}

/** A failure that people can act on. Its text is shown to them, so it never holds a secret. */
export class PortalError extends Error {
  override readonly name = "PortalError";

  constructor(
    readonly code: ErrorCode,
    readonly facts: ErrorFacts,
  ) {
    super(facts.message, { cause: facts.cause });
  }
}

/** Next.js bundles its own copy of this module, so `instanceof` would miss errors thrown by the composition root. */
export function isPortalError(error: unknown, code?: ErrorCode): error is PortalError {
  if (!(error instanceof Error) || error.name !== "PortalError") return false;
  return code === undefined || (error as PortalError).code === code;
}

/** The cause and, where there is one, the remedy. */
export function explain(error: unknown): string {
  if (isPortalError(error) && error.facts.remedy) return `${error.message} ${error.facts.remedy}`;
  return error instanceof Error ? error.message : String(error);
}

/** The system's own error for a full disk names no path. */
export function cannotWrite(path: string, cause: unknown): PortalError {
  const why = explain(cause).replace(/^E[A-Z]+: ([^,]+),.*/s, "$1");
  const remedy = "Free some space there, or check that it can be written to.";
  return new PortalError("unavailable", { message: `Slipway cannot write to ${path}: ${why}.`, remedy, cause });
}

export function writingTo<Result>(path: string, write: () => Result): Result {
  try {
    return write();
  } catch (cause) {
    throw cannotWrite(path, cause);
  }
}

/** An RFC 9457 problem, as the API answers it. */
export interface Problem {
  type: string;
  title: string;
  status: number;
  detail: string;
  code: ErrorCode | "internal";
  remedy?: string;
  field?: string;
  errors?: FieldError[];
  retryAfterSeconds?: number;
  [extension: string]: unknown;
}

/** For logs and metrics, where any other failure is the portal's own fault. */
export function codeOf(error: unknown): ErrorCode | "internal" {
  return isPortalError(error) ? error.code : "internal";
}

export function unlessRefused<Value>(reading: Promise<Value>): Promise<Value | undefined> {
  return reading.catch((error) => (isPortalError(error, "refused") ? undefined : Promise.reject(error)));
}

/** For work whose failure is a result to keep, rather than a reason to stop. */
export function orPortalError<Value>(work: Promise<Value>): Promise<Value | PortalError> {
  return work.catch((error: unknown) => (isPortalError(error) ? error : Promise.reject(error)));
}
