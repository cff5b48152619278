import type { Type } from "./types";

/** The facts from which a plain explanation is written. */
export type Problem =
  | { code: "syntax" | "literal"; detail: string }
  /** Kubernetes may take the expression, but it cannot be read here. */
  | { code: "unsupported"; detail: string }
  | { code: "unknown-variable"; name: string }
  | { code: "unknown-function"; name: string }
  | { code: "unknown-field"; name: string; on: Type }
  | { code: "no-overload"; name: string; isMethod: boolean; types: Type[] }
  | { code: "not-iterable"; found: Type }
  | { code: "mixed-literal" | "not-optional"; expected: Type; found: Type };

/** Why the API server would not compile an expression. The message follows the server's, without its position. */
export class CheckError extends Error {
  constructor(
    message: string,
    readonly problem: Problem,
  ) {
    super(message);
  }
}
