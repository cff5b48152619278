// How records and outcomes are stored, as docs/changes.md describes it. Every later release must read this.
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { z } from "zod";
import { PortalError } from "@/lib/model/errors";
import { isJsonObject, type Resource } from "@/lib/model/resource";
import { attemptOf } from "./branch-name";
import { addressOf, digestOf, type ChangeRecord, type ClosureRecord, type ItemOutcomes } from "./record";

/** With the text around it, this fits GitHub's 65,536 characters for a pull request's body. */
const mostPackedCharacters = 40_000;
const mostRecordBytes = 2 * 2 ** 20;

const resource = z.custom<Resource>((value) => isJsonObject(value) && isJsonObject(value.metadata));

/** Version 1 holds one item, whose members stand beside the record's own. */
const recordSchema = z
  .object({
    id: z.string(),
    digest: z.string(),
    action: z.enum(["create", "update", "delete", "promote", "rollback"]),
    environment: z.string(),
    target: z.object({ group: z.string(), kind: z.string(), namespace: z.string(), name: z.string() }),
    root: z.string(),
    requester: z.object({ name: z.string(), displayName: z.string().optional(), login: z.string().optional() }),
    reason: z.string().optional(),
    origin: z.string().optional(),
    before: resource.optional(),
    after: resource.optional(),
    patch: z.string(),
  })
  .transform(({ id, digest, requester, reason, patch, ...item }): ChangeRecord => ({
    id,
    digest,
    requester,
    reason,
    patch,
    items: [item],
  }));

const outcomeSchema = z.object({
  stage: z.enum(["ready", "failed", "superseded"]),
  mergeCommit: z.string(),
  cause: z.string().optional(),
  reached: z.enum(["merged", "synced", "observed"]),
  at: z.iso.datetime().optional(),
  syncedAt: z.iso.datetime().optional(),
  observedAt: z.iso.datetime().optional(),
  amendment: z.object({ before: resource.optional(), after: resource.optional(), patch: z.string() }).optional(),
});

const closureSchema = z.object({ reason: z.enum(["withdrawn", "replaced"]), by: z.string(), successor: z.string().optional() });

function pack(value: object): string {
  return deflateRawSync(JSON.stringify(value)).toString("base64");
}

/** Reads the last match, because a user's text only ever comes before the portal's. A damaged value counts as absent. */
function unpack<Value>(text: string, pattern: RegExp, schema: z.ZodType<Value>): Value | undefined {
  const packed = [...text.matchAll(pattern)].at(-1)?.[1];
  if (!packed) return undefined;
  try {
    return schema.parse(JSON.parse(inflateRawSync(Buffer.from(packed, "base64"), { maxOutputLength: mostRecordBytes }).toString()));
  } catch {
    return undefined;
  }
}

function packRecord({ items, ...rest }: ChangeRecord): string {
  const record = { ...rest, ...items[0]! };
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
export const recordTrailer = "\nSlipway-Record: ";
export const recordForCommit = (record: ChangeRecord): string => `Slipway-Record: v1 ${packRecord(record)}`;

/** An outcome that is too large is stored without its amendment's diff, and then without the amendment. */
export function outcomesForComment([outcome]: ItemOutcomes): string {
  const { amendment } = outcome!;
  const packed = [amendment, amendment && { ...amendment, patch: "" }, undefined].map((each) => pack({ ...outcome, amendment: each }));
  return `<!-- slipway-outcome v1 ${packed.find(({ length }) => length <= mostPackedCharacters)} -->`;
}

export function withRecord(body: string, record: ChangeRecord): string {
  return `${body.replace(bodyPattern, "").trimEnd()}\n\n${recordForBody(record)}`;
}

/** A pull request's branch cannot be edited, so this keeps an edited record from pointing at another resource. */
function ifOnBranch(branch: string, record: ChangeRecord | undefined): ChangeRecord | undefined {
  return record && attemptOf(branch, addressOf(record.items[0]!)) !== undefined && record.digest === digestOf(record.items)
    ? record
    : undefined;
}

export function recordInBody(body: string, branch: string): ChangeRecord | undefined {
  return ifOnBranch(branch, unpack(body, bodyPattern, recordSchema));
}

export function recordInCommit(message: string, branch: string): ChangeRecord | undefined {
  return ifOnBranch(branch, unpack(message, /^Slipway-Record: v1 ([\w+/=]+)$/gm, recordSchema));
}

export function outcomesInComment(body: string): ItemOutcomes | undefined {
  const outcome = unpack(body, /<!-- slipway-outcome v1 ([\w+/=]+) -->/g, outcomeSchema);
  return outcome && [outcome];
}

const closurePattern = /\n*<!-- slipway-closed v1 ([\w+/=]+) -->/g;

export function withClosure(body: string, closure: ClosureRecord | undefined): string {
  return body.replace(closurePattern, "") + (closure ? `\n\n<!-- slipway-closed v1 ${pack(closure)} -->` : "");
}

export function closureInBody(body: string): ClosureRecord | undefined {
  return unpack(body, closurePattern, closureSchema);
}

/** Release 1 stored why it closed a pull request only as one of these two comments. */
export function closureInComment(body: string): ClosureRecord | undefined {
  const [, by, verb] = /^`+ ?(.*?) ?`+ (withdrew|replaced) this(?: with a newer change)?\.$/.exec(body.replaceAll("\u200b", "")) ?? [];
  return by === undefined ? undefined : { reason: verb === "withdrew" ? "withdrawn" : "replaced", by };
}
