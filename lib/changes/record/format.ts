// How records and outcomes are stored, as docs/changes.md describes it. Every later release must read this.
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { z } from "zod";
import { PortalError } from "@/lib/model/errors";
import { isJsonObject, type Resource } from "@/lib/model/resource";
import { branchPrefixOf, parseBranch } from "./branch-name";
import { addressOf, digestOf, type ChangeRecord, type ClosureRecord, type ItemOutcomes, type Outcome } from "./record";

/** With the text around it, this fits GitHub's 65,536 characters for a pull request's body. */
const mostPackedCharacters = 40_000;
const mostRecordBytes = 2 * 2 ** 20;

const resource = z.custom<Resource>((value) => isJsonObject(value) && isJsonObject(value.metadata));

const itemSchema = z.object({
  action: z.enum(["create", "update", "delete", "promote", "rollback"]),
  environment: z.string(),
  target: z.object({ group: z.string(), kind: z.string(), namespace: z.string(), name: z.string() }),
  root: z.string(),
  origin: z.string().optional(),
  before: resource.optional(),
  after: resource.optional(),
});

const sharedSchema = z.object({
  id: z.string(),
  digest: z.string(),
  requester: z.object({ name: z.string(), displayName: z.string().optional(), login: z.string().optional() }),
  reason: z.string().optional(),
  reverts: z.int().optional(),
  patch: z.string(),
});

/** The schema of each version of a stored value. */
type Versions<Value> = Record<string, z.ZodType<Value>>;

/** Version 1 holds one item, whose members stand beside the record's own. It is still written, so that release 1 can read it. */
const recordVersions: Versions<ChangeRecord> = {
  v1: z.looseObject({}).transform((flat) => ({ ...sharedSchema.parse(flat), items: [itemSchema.parse(flat)] })),
  v2: sharedSchema.extend({ items: z.array(itemSchema).min(1) }),
};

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

const outcomeVersions: Versions<ItemOutcomes> = {
  v1: outcomeSchema.transform((outcome) => [outcome]),
  v2: z.object({ items: z.array(outcomeSchema.nullable()) }).transform(({ items }) => items.map((outcome) => outcome ?? undefined)),
};

const closureSchema = z.object({ reason: z.enum(["withdrawn", "replaced"]), by: z.string(), successor: z.string().optional() });

function pack(value: object): string {
  return deflateRawSync(JSON.stringify(value)).toString("base64");
}

/** Reads the last match, because a user's text only ever comes before the portal's. A damaged value counts as absent. */
function unpack<Value>(text: string, pattern: RegExp, versions: Versions<Value>): Value | undefined {
  const [, version, packed] = [...text.matchAll(pattern)].at(-1) ?? [];
  if (!packed) return undefined;
  try {
    return versions[version!]!.parse(
      JSON.parse(inflateRawSync(Buffer.from(packed, "base64"), { maxOutputLength: mostRecordBytes }).toString()),
    );
  } catch {
    return undefined;
  }
}

/** The first of the alternatives that can be stored and read again. */
function packFirstThatFits(alternatives: object[]): string | undefined {
  for (const each of alternatives) {
    const packed = Buffer.byteLength(JSON.stringify(each)) <= mostRecordBytes && pack(each);
    if (packed && packed.length <= mostPackedCharacters) return packed;
  }
  return undefined;
}

function packRecord({ items, ...rest }: ChangeRecord): string {
  const isBatch = items.length > 1;
  const record = isBatch ? { ...rest, items } : { ...rest, ...items[0]! };
  const packed = packFirstThatFits([record, { ...record, patch: "" }]);
  if (packed) return `${isBatch ? "v2" : "v1"} ${packed}`;
  throw new PortalError("too-large", {
    message: `${isBatch ? "This batch" : items[0]!.target.name} is too large for a pull request to carry its record.`,
    remedy: isBatch ? "Split it into several changes." : "Move bulky values to a ConfigMap, or open the pull request by hand.",
  });
}

const bodyPattern = /<!-- slipway-record (v[12]) ([\w+/=]+) -->/g;

export const recordForBody = (record: ChangeRecord): string => `<!-- slipway-record ${packRecord(record)} -->`;
export const recordTrailer = "\nSlipway-Record: ";
export const recordForCommit = (record: ChangeRecord): string => `Slipway-Record: ${packRecord(record)}`;

/** Outcomes that are too large are stored without their amendments' diffs, then without the amendments, and then with short causes. */
export function outcomesForComment(outcomes: ItemOutcomes): string {
  const cuts: ((outcome: Outcome) => Partial<Outcome>)[] = [
    () => ({}),
    ({ amendment }) => ({ amendment: amendment && { ...amendment, patch: "" } }),
    () => ({ amendment: undefined }),
    ({ cause }) => ({ amendment: undefined, cause: cause?.slice(0, 80) }),
  ];
  const isBatch = outcomes.length > 1;
  const alternatives = cuts.map((cut) => outcomes.map((outcome) => outcome && { ...outcome, ...cut(outcome) }));
  const packed = packFirstThatFits(alternatives.map((items) => (isBatch ? { items } : items[0]!)));
  return `<!-- slipway-outcome ${isBatch ? "v2" : "v1"} ${packed} -->`;
}

export function withRecord(body: string, record: ChangeRecord): string {
  return `${body.replace(bodyPattern, "").trimEnd()}\n\n${recordForBody(record)}`;
}

/** A pull request's branch cannot be edited, so this keeps an edited record from pointing at another resource. */
function ifOnBranch(branch: string, record: ChangeRecord | undefined): ChangeRecord | undefined {
  return record && parseBranch(branch)?.prefix === branchPrefixOf(record.items.map(addressOf)) && record.digest === digestOf(record.items)
    ? record
    : undefined;
}

export function recordInBody(body: string, branch: string): ChangeRecord | undefined {
  return ifOnBranch(branch, unpack(body, bodyPattern, recordVersions));
}

export function recordInCommit(message: string, branch: string): ChangeRecord | undefined {
  return ifOnBranch(branch, unpack(message, /^Slipway-Record: (v[12]) ([\w+/=]+)$/gm, recordVersions));
}

export function outcomesInComment(body: string): ItemOutcomes | undefined {
  return unpack(body, /<!-- slipway-outcome (v[12]) ([\w+/=]+) -->/g, outcomeVersions);
}

/** What the comment on an external change is about: a commit of its branch or, after the merge, the items that its outcomes belong to. */
export type ReviewMark = z.infer<typeof reviewMarkSchema>;

const reviewMarkSchema = z.object({ commit: z.string(), items: z.string().optional() });

export const reviewMarkForComment = (mark: ReviewMark): string => `<!-- slipway-review v1 ${pack(mark)} -->`;

export function reviewMarkInComment(body: string): ReviewMark | undefined {
  return unpack(body, /<!-- slipway-review (v1) ([\w+/=]+) -->/g, { v1: reviewMarkSchema });
}

const closurePattern = /\n*<!-- slipway-closed (v1) ([\w+/=]+) -->/g;

export function withClosure(body: string, closure: ClosureRecord | undefined): string {
  return body.replace(closurePattern, "") + (closure ? `\n\n<!-- slipway-closed v1 ${pack(closure)} -->` : "");
}

export function closureInBody(body: string): ClosureRecord | undefined {
  return unpack(body, closurePattern, { v1: closureSchema });
}

/** Release 1 stored why it closed a pull request only as one of these two comments. */
export function closureInComment(body: string): ClosureRecord | undefined {
  const [, by, verb] = /^`+ ?(.*?) ?`+ (withdrew|replaced) this(?: with a newer change)?\.$/.exec(body.replaceAll("\u200b", "")) ?? [];
  return by === undefined ? undefined : { reason: verb === "withdrew" ? "withdrawn" : "replaced", by };
}
