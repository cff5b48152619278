// Reads a YAML file of settings, and words its mistakes with their lines.
import { parseAllDocuments } from "yaml";
import type { z } from "zod";
import { readManifests } from "@/lib/manifests/read";
import { explain, PortalError } from "@/lib/model/errors";
import { formatPath, type Path } from "@/lib/model/resource";

export interface SettingsFile {
  name: string;
  text: string;
  /** Where the file's keys are described. */
  remedy: string;
}

const typesInWords: Record<string, string> = {
  array: "a list, such as [one, two]",
  boolean: "true or false",
  int: "a whole number",
  number: "a number",
  object: "keys with their values",
  record: "keys with their values",
  string: "text; put it in quotes",
};

function inPlainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "unrecognized_keys")
    return `there is no key "${issue.keys[0]}" here; correct its spelling or indentation, or remove it`;
  if (issue.code === "too_small" && issue.minimum === 1 && issue.origin !== "number") return "must not be empty";
  if (issue.code !== "invalid_type") return undefined;
  if (issue.input === undefined) return "is missing; add it";
  return issue.input === null
    ? "has no value; give it one, or remove the key"
    : `must be ${typesInWords[issue.expected] ?? issue.expected}`;
}

function refusal({ name, remedy }: SettingsFile, cause: string): PortalError {
  return new PortalError("misconfigured", { message: `${name}: ${cause.replace(/\.?$/, ".")}`, remedy });
}

/** Settings are YAML 1.2, in which `no` and `on` are text, so the reader of manifests serves only to explain and locate mistakes. */
function valueOf(file: SettingsFile): unknown {
  let values: unknown[];
  try {
    values = parseAllDocuments(file.text, { merge: true, logLevel: "error" }).map((document) => {
      if (document.errors[0]) throw new Error(document.errors[0].message.split("\n")[0]!.replace(/:$/, ""));
      return document.toJS();
    });
    // This throws for an alias of the value that holds it.
    JSON.stringify(values);
  } catch (error) {
    const [problem] = readManifests(file.text).errors;
    throw refusal(file, problem ? `line ${problem.line}: ${problem.message}` : explain(error));
  }
  const contents = values.filter((each) => each !== null);
  if (contents.length <= 1) return contents[0] ?? {};
  const line = readManifests(file.text).documents[1]?.locate([]).line ?? 1;
  throw refusal(
    file,
    `line ${line}: it holds ${contents.length} YAML documents and must be one document, so remove the --- between its parts`,
  );
}

/** Throws `misconfigured` for any mistake. */
export function parseSettingsFile<Output>(file: SettingsFile, schema: z.ZodType<Output>): Output {
  const result = schema.safeParse(valueOf(file), { error: inPlainWords });
  if (result.success) return result.data;
  const [document] = readManifests(file.text).documents;
  const causes = result.error.issues.map((issue) => {
    const path = issue.path as Path;
    const line = document?.locate(issue.code === "unrecognized_keys" ? [...path, issue.keys[0]!] : path, "key").line ?? 1;
    return [`line ${line}`, formatPath(path), issue.message].filter(Boolean).join(": ");
  });
  throw refusal(file, causes.join(". Also, "));
}
