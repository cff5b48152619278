import type { z } from "zod";
import { PortalError } from "@/lib/model/errors";
import { formatPath, type Path } from "@/lib/model/resource";

export function describeIssues(error: z.ZodError): string {
  return error.issues.map(({ path, message }) => (path.length ? `${formatPath(path as Path)}: ${message}` : message)).join("; ");
}

export type Variables = Record<string, string | undefined>;

/** Validates environment variables against a schema that has their names as keys. A blank variable counts as unset. */
export function readVariables<Output>(schema: z.ZodType<Output>, variables: Variables): Output {
  const given = Object.entries(variables).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : []));
  const result = schema.safeParse(Object.fromEntries(given));
  if (result.success) return result.data;
  throw new PortalError("misconfigured", { message: `${describeIssues(result.error)}.`, remedy: "See docs/settings.md." });
}

export function commaList(text: string): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

export function misconfigured(message: string, remedy: string): PortalError {
  return new PortalError("misconfigured", { message, remedy });
}
