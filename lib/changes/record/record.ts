// What is stored, as docs/changes.md describes it. Other releases read all of this.
import { createHash } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { z } from "zod";
import { branchPrefix } from "@/lib/git/mirror";
import { PortalError } from "@/lib/model/errors";
import type { ResourceAddress } from "@/lib/model/links";
import { fieldChanges, type FieldChange } from "@/lib/model/merge-patch";
import { isJsonObject, keyOf, type Resource } from "@/lib/model/resource";

/** With the text around it, this fits GitHub's 65,536 characters for a pull request's body. */
const mostPackedCharacters = 40_000;
const mostRecordBytes = 2 * 2 ** 20;

const resource = z.custom<Resource>((value) => isJsonObject(value) && isJsonObject(value.metadata));

const recordSchema = z.object({
  /** Tells this submission from an identical earlier one. */
  id: z.string(),
  digest: z.string(),
  action: z.enum(["create", "update", "delete", "promote", "rollback"]),
  environment: z.string(),
  target: z.object({ group: z.string(), kind: z.string(), namespace: z.string(), name: z.string() }),
  root: z.string(),
  requester: z.object({ name: z.string(), displayName: z.string().optional(), login: z.string().optional() }),
  reason: z.string().optional(),
  /** The environment promoted from, or the revision rolled back to. */
  origin: z.string().optional(),
  before: resource.optional(),
  after: resource.optional(),
  patch: z.string(),
});

const outcomeSchema = z.object({
  stage: z.enum(["ready", "failed", "superseded"]),
  mergeCommit: z.string(),
  cause: z.string().optional(),
  /** The last step that was reached on the way. */
  reached: z.enum(["merged", "synced", "observed"]),
  at: z.iso.datetime().optional(),
  syncedAt: z.iso.datetime().optional(),
  observedAt: z.iso.datetime().optional(),
});

export type ChangeRecord = z.infer<typeof recordSchema>;
export type Outcome = z.infer<typeof outcomeSchema>;
type Values = Pick<ChangeRecord, "before" | "after">;

function pack(value: object): string {
  return deflateRawSync(JSON.stringify(value)).toString("base64");
}

/** The last one in the text, since users' text only ever comes before ours. Damaged ones count as absent. */
function unpack<Value>(text: string, pattern: RegExp, schema: z.ZodType<Value>): Value | undefined {
  const packed = [...text.matchAll(pattern)].at(-1)?.[1];
  if (!packed) return undefined;
  try {
    return schema.parse(JSON.parse(inflateRawSync(Buffer.from(packed, "base64"), { maxOutputLength: mostRecordBytes }).toString()));
  } catch {
    return undefined;
  }
}

function packRecord(record: ChangeRecord): string {
  const withAndWithoutDiff = [record, { ...record, patch: "" }].filter(
    (each) => Buffer.byteLength(JSON.stringify(each)) <= mostRecordBytes,
  );
  const packed = withAndWithoutDiff.map(pack).find(({ length }) => length <= mostPackedCharacters);
  if (packed) return packed;
  const message = `${record.target.name} is too large for a pull request to carry its record.`;
  throw new PortalError("too-large", { message, remedy: "Move bulky values to a ConfigMap, or open the pull request by hand." });
}

const bodyPattern = /<!-- slipway-record v1 ([\w+/=]+) -->/g;

export const recordForBody = (record: ChangeRecord): string => `<!-- slipway-record v1 ${packRecord(record)} -->`;
export const recordForCommit = (record: ChangeRecord): string => `Slipway-Record: v1 ${packRecord(record)}`;
export const outcomeForComment = (outcome: Outcome): string => `<!-- slipway-outcome v1 ${pack(outcome)} -->`;

export function withRecord(body: string, record: ChangeRecord): string {
  return `${body.replace(bodyPattern, "").trimEnd()}\n\n${recordForBody(record)}`;
}

/** A pull request's branch cannot be edited, so this keeps an edited record from pointing at another resource. */
function ifFor(branch: string, record: ChangeRecord | undefined): ChangeRecord | undefined {
  return record && attemptOf(branch, addressOf(record)) !== undefined && record.digest === digestOf(record) ? record : undefined;
}

export function recordInBody(body: string, branch: string): ChangeRecord | undefined {
  return ifFor(branch, unpack(body, bodyPattern, recordSchema));
}

export function recordInCommit(message: string, branch: string): ChangeRecord | undefined {
  return ifFor(branch, unpack(message, /^Slipway-Record: v1 ([\w+/=]+)$/gm, recordSchema));
}

export function outcomeInComment(body: string): Outcome | undefined {
  return unpack(body, /<!-- slipway-outcome v1 ([\w+/=]+) -->/g, outcomeSchema);
}

export function addressOf({ environment, target }: Pick<ChangeRecord, "environment" | "target">): ResourceAddress {
  return { environment, ...target };
}

export function addressKey(address: ResourceAddress): string {
  return `${address.environment}/${keyOf(address)}`;
}

const identityFields = new Set(["apiVersion", "kind", "metadata.name", "metadata.namespace"]);

/** What was asked for, without the fields that only say which resource it is. */
export function fieldsOf({ before, after }: Values): FieldChange[] {
  return fieldChanges(before, after).filter(({ path }) => !identityFields.has(path.join(".")));
}

const sha256 = (text: string): string => createHash("sha256").update(text).digest("hex");

function withSortedKeys(_key: string, value: unknown): unknown {
  return isJsonObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/** Of the request as it resolved, so it is the same whoever asks, for whatever reason, in whichever words. */
export function digestOf(change: Values & Pick<ChangeRecord, "environment" | "target">): string {
  const fields = fieldsOf(change).map((field) => JSON.stringify(field, withSortedKeys));
  return sha256([addressKey(addressOf(change)), ...fields.sort()].join("\n"));
}

function stemOf(address: ResourceAddress): string {
  const slug = (...words: string[]): string =>
    words
      .join("-")
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .slice(0, 80)
      .replace(/-$/, "");
  // The hash keeps apart the identities that the slug runs together.
  return `${branchPrefix}${slug(address.environment)}/${slug(address.kind, address.namespace, address.name)}-${sha256(addressKey(address)).slice(0, 10)}/`;
}

export function branchFor(address: ResourceAddress, attempt: number): string {
  return `${stemOf(address)}${attempt}`;
}

/** Undefined when the branch is not one of that resource's. */
export function attemptOf(branch: string, address: ResourceAddress): number | undefined {
  const stem = stemOf(address);
  return branch.startsWith(stem) && /^[1-9]\d{0,8}$/.test(branch.slice(stem.length)) ? Number(branch.slice(stem.length)) : undefined;
}
