// Reads and writes the form's value as YAML.
import { deepEqual } from "fast-equals";
import { isMap, isNode, isScalar, isSeq, parseAllDocuments, parseDocument } from "yaml";
import { readManifests, type Manifest, type TextProblem } from "@/lib/manifests/read";
import { toYaml } from "@/lib/manifests/write";
import { formatPath, isJsonObject, valueAt, type Json, type JsonObject } from "@/lib/model/resource";
import type { Form } from "./form";
import { withValue } from "./values";

/** This is more than etcd stores for one object. */
export const maxManifestBytes = 2 * 1024 * 1024;
export const tooLarge = "This is larger than 2 MiB, which is more than Kubernetes stores. Give one manifest only.";

const clusterMetadata = ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"];
const clusterAnnotations = ["kubectl.kubernetes.io/last-applied-configuration", "argocd.argoproj.io/tracking-id"];
const setByCluster = [
  ["status"],
  ...clusterMetadata.map((key) => ["metadata", key]),
  ...clusterAnnotations.map((key) => ["metadata", "annotations", key]),
];

/** Removes the fields that a cluster adds to an object, so that the output of `kubectl get -o yaml` can be pasted. */
export function withoutClusterFields({ root }: Form, object: JsonObject): { resource: JsonObject; leftOut: string[] } {
  const present = setByCluster.filter((path) => valueAt(object, path) !== undefined);
  return { resource: present.reduce((rest, path) => withValue(root, rest, path, undefined), object), leftOut: present.map(formatPath) };
}

export interface ParsedResource {
  /** Absent when there are problems. */
  resource?: JsonObject;
  manifest?: Manifest;
  problems: TextProblem[];
  warnings: TextProblem[];
  /** Notes on the parts of the text that were left out of the resource. */
  notes: string[];
  /** The text's own kind and version, when they are not the form's. */
  other?: { apiVersion: string; kind: string };
}

function refusal(message: string, manifest?: Manifest, key = "kind"): ParsedResource {
  return { problems: [{ message, ...(manifest?.locate([key]) ?? { line: 1, column: 1, start: 0, end: 0 }) }], warnings: [], notes: [] };
}

export function readResource(form: Form, text: string): ParsedResource {
  if (text.length > maxManifestBytes) return refusal(tooLarge);
  const { documents, errors, warnings } = readManifests(text, { warnOfSpelling: true });
  if (errors.length > 0) return { problems: errors, warnings, notes: [] };
  const [manifest = documents[0], second] = documents.filter(({ value }) => valueAt(value, ["kind"]) === form.kind);
  if (second) return refusal(`This is a second ${form.kind}, and a change is for one resource. Keep only one.`, second);

  const [apiVersion, kind] = ["apiVersion", "kind"].map((key) => valueAt(manifest?.value, [key]));
  if (!manifest || typeof apiVersion !== "string" || typeof kind !== "string") {
    return refusal(`A manifest starts with "apiVersion: ${form.apiVersion}" and "kind: ${form.kind}".`, manifest);
  }
  if (kind !== form.kind || apiVersion !== form.apiVersion) {
    const [key, given, wanted] = kind === form.kind ? ["apiVersion", apiVersion, form.apiVersion] : ["kind", kind, form.kind];
    return { ...refusal(`This form is for ${wanted}, not ${given}.`, manifest, key), other: { apiVersion, kind } };
  }

  const { resource, leftOut } = withoutClusterFields(form, manifest.value as JsonObject);
  const notes = [
    ...(leftOut.length > 0 ? [`Left out, because the cluster sets them: ${leftOut.join(", ")}.`] : []),
    ...(documents.length > 1 ? [`Only the ${kind} is taken from these ${documents.length} documents.`] : []),
  ];
  return { resource, manifest, problems: [], warnings, notes };
}

/** Parses a free-form field's text. Blank text gives no value. */
export function readFreeForm(text: string): { value?: Json; problem?: string; warnings: string[] } {
  // The text is parsed as a list item, because the reader skips a null document and unwraps a List.
  const item = `-\n ${text.replace(/^\uFEFF?(---\s*\n)?/, "").replace(/\r\n?|\n/g, "\n ")}`;
  const { documents, errors, warnings } = readManifests(item, { warnOfSpelling: true });
  const located = ({ line, message }: TextProblem): string => `Line ${Math.max(line - 1, 1)}: ${message}`;
  if (errors[0]) return { problem: located(errors[0]), warnings: [] };
  return { value: /^\s*[^\s#]/m.test(text) ? valueAt(documents[0]?.value, [0]) : undefined, warnings: warnings.map(located) };
}

function carryComments(from: unknown, to: unknown): void {
  if (!isNode(from) || !isNode(to)) return;
  Object.assign(to, { commentBefore: from.commentBefore, comment: from.comment });
  if (isMap(from) && isMap(to)) {
    for (const { key, value } of to.items) {
      const old = from.items.find((pair) => isScalar(pair.key) && isScalar(key) && pair.key.value === key.value);
      carryComments(old?.key, key);
      carryComments(old?.value, value);
    }
  } else if (isSeq(from) && isSeq(to)) {
    // An item that moved is recognised by its text and keeps its comment. An edited item is matched by its position.
    const unclaimed = new Map(from.items.map((item) => [item, String(item)]));
    const sources = to.items.map((item) => {
      const [same] = [...unclaimed].find(([, text]) => text === String(item)) ?? [];
      unclaimed.delete(same);
      return same;
    });
    to.items.forEach((item, index) => carryComments(sources[index] ?? (unclaimed.has(from.items[index]) && from.items[index]), item));
  }
}

/** The resource as YAML, with the comments that an earlier text of it had. */
export function rewriteYaml(earlier: string, resource: JsonObject): string {
  const plain = toYaml(resource);
  if (!earlier.includes("#")) return plain;
  // The failsafe schema reads every scalar as text, so each is written back with the quotes that it was given.
  const options = { schema: "failsafe", logLevel: "silent" } as const;
  const source = parseAllDocuments(earlier.replace(/\r\n?/g, "\n"), options).find((document) => document.get("kind") === resource.kind);
  if (!source) return plain;
  const target = parseDocument(plain, options);
  Object.assign(target, { commentBefore: source.commentBefore, comment: source.comment });
  carryComments(source.contents, target.contents);
  const commented = target.toString({ lineWidth: 0 });
  const value = readManifests(commented).documents[0]?.value;
  return isJsonObject(value) && deepEqual(value, resource) ? commented : plain;
}
