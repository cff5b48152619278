import { holdsSecret } from "@/lib/manifests/holds-secret";
import type { Manifest, TextLocation, TextProblem } from "@/lib/manifests/read";
import { groupOf, isJsonObject, keyOf, type Json, type JsonObject, type Path, type ResourceRef } from "@/lib/model/resource";
import type { ManifestFile } from "../manifest-files";

export interface FileLocation {
  file: ManifestFile;
  /** Absent for the file as a whole. */
  location?: TextLocation;
  /** Says how quotes, or their absence, decided the type of the value that is written here. */
  hint?: string;
}

export interface Finding {
  severity: "error" | "warning" | "unchecked";
  /** The API server's reason, or one of Slipway's: see docs/commands.md. */
  reason: string;
  /** Tells people what is wrong and how to fix it. */
  plain: string;
  /** `field` and `message` are the API server's own words, for an error that it would report. */
  field?: string;
  message?: string;
  path?: Path;
  resource?: ResourceRef;
  environments?: string[];
  source?: FileLocation;
}

/** One resource to validate. */
export interface InputResource {
  resource: Json;
  /** The same resource as it was at --base. */
  previous?: Json;
  environment?: string;
  unknownFields?: Path[];
  /** It is outside the paths that were given, so it is reported only if a change to its CRD makes it invalid. */
  unselected?: boolean;
  locate(path: Path, part?: "value" | "key"): FileLocation | Promise<FileLocation>;
}

/** Resources that go to one cluster, with the CRDs and policies that the cluster will have. */
export interface Batch {
  resources: InputResource[];
  /** Any documents. The CRDs, the policies and what those read are picked out, and of two with one identity the earlier wins. */
  definitions: Json[];
  /** The definitions as they were at --base. */
  earlierDefinitions?: Json[];
}

export interface Inputs {
  batches: Batch[];
  /** What was found while reading and rendering the files. */
  findings: Finding[];
}

/** Unlike `refOf`, this takes any value, so that a malformed resource can be named too. What is missing is empty. */
export function lenientRef(value: Json | undefined): ResourceRef {
  const { apiVersion, kind, metadata } = isJsonObject(value) ? value : ({} as JsonObject);
  const { name, generateName, namespace } = isJsonObject(metadata) ? metadata : ({} as JsonObject);
  const text = (field: Json | undefined): string => (typeof field === "string" ? field : "");
  return { group: groupOf(text(apiVersion)), kind: text(kind), namespace: text(namespace), name: text(name ?? generateName) };
}

export function identityOf(value: Json | undefined): string {
  return keyOf(lenientRef(value));
}

export function locateIn(file: ManifestFile, document: Manifest, path: Path, part?: "value" | "key"): FileLocation {
  return { file, location: document.locate(path, part), hint: document.typingHint(path) };
}

export function inputResourceOf(file: ManifestFile, document: Manifest): InputResource {
  return { resource: document.value, locate: (path, part) => locateIn(file, document, path, part) };
}

export type FindingFacts = Pick<Finding, "severity" | "reason" | "plain">;

export async function findingAt(input: InputResource, facts: FindingFacts, path: Path = [], part?: "key"): Promise<Finding> {
  const resource = lenientRef(input.resource);
  return {
    ...facts,
    resource: resource.kind ? resource : undefined,
    environments: input.environment ? [input.environment] : undefined,
    source: await input.locate(path, part),
  };
}

/** The file's YAML errors or warnings. In a file that holds a Secret, a message that would repeat a value is replaced. */
export function textFindings(file: ManifestFile, severity: "error" | "warning"): Finding[] {
  const problems: TextProblem[] = severity === "error" ? file.errors : file.warnings;
  return problems.map(({ message, code, ...location }) => {
    const written = file.text.slice(location.start, location.end).trim();
    const leaksSecret = code !== "duplicate-key" && written.length > 1 && message.includes(written) && holdsSecret(file);
    return { severity, reason: "Syntax", plain: leaksSecret ? needsQuotesMessage : message, source: { file, location } };
  });
}

/** Says how to fix a value of the wrong type without repeating the value. */
export const needsQuotesMessage = "Kubernetes does not read this value as text. Put it in quotes.";
