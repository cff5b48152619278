import { createHash } from "node:crypto";
import type { ItemSummary } from "@/lib/model/change";
import type { Action, ChangeRequest } from "@/lib/model/change-request";
import type { ResourceAddress } from "@/lib/model/links";
import { fieldChanges, mergePatchBetween, type FieldChange } from "@/lib/model/merge-patch";
import { isJsonObject, keyOf } from "@/lib/model/resource";
import type { User } from "@/lib/model/user";
import type { PlanItem } from "@/lib/plan/contract";

/** One resource in one environment, and what a change asks for it. */
export interface ChangeItem extends PlanItem {
  action: Action;
  /** The environment promoted from, or the revision rolled back to. */
  origin?: string;
  /** Only an external change has items that the portal does not watch. */
  unwatched?: {
    why: string;
    /** What rights to the kind are asked by. A directory of unknown content has none. */
    plural?: string;
    /** Its directory does not render with the change, so Git alone shows that it fails. */
    isBroken?: boolean;
  };
  /** It follows from another resource's change, as a chart's Deployment does from its values. */
  isDerived?: boolean;
}

/** What was asked for, and by whom. It is stored in the change's commit and in its pull request. */
export interface ChangeRecord {
  /** Tells this submission from an identical earlier one. */
  id: string;
  digest: string;
  requester: Pick<User, "name" | "displayName" | "login">;
  reason?: string;
  /** The id of the change that it undoes. */
  reverts?: number;
  items: ChangeItem[];
  patch: string;
  /** The portal did not open it. Its record is stored nowhere, and is worked out from Git. */
  isExternal?: boolean;
}

/** An item's values and diff as they were, or would be, merged, where those are not the ones that were asked for. */
export interface Amendment extends Pick<PlanItem, "before" | "after"> {
  patch: string;
}

/** Why the portal closed a pull request. It is stored in the description. */
export interface ClosureRecord {
  reason: "withdrawn" | "replaced";
  by: string;
  /** The `id` of the record that took its place. */
  successor?: string;
}

/** How one item of a merged change ended. It is stored in a comment on the pull request. */
export interface Outcome {
  stage: "ready" | "failed" | "superseded";
  mergeCommit: string;
  cause?: string;
  /** The last step that was reached on the way. */
  reached: "merged" | "synced" | "observed";
  at?: string;
  syncedAt?: string;
  observedAt?: string;
  amendment?: Amendment;
}

/** In the order of the change's items. An item that has not ended has none. */
export type ItemOutcomes = (Outcome | undefined)[];

type Values = Pick<PlanItem, "before" | "after">;

export function addressOf({ environment, target }: Pick<PlanItem, "environment" | "target">): ResourceAddress {
  return { environment, ...target };
}

export function addressKey(address: ResourceAddress): string {
  return `${address.environment}/${keyOf(address)}`;
}

export function itemKey(item: Pick<PlanItem, "environment" | "target">): string {
  return addressKey(addressOf(item));
}

export function shareResource(one: Pick<ChangeRecord, "items">, other: Pick<ChangeRecord, "items">): boolean {
  const keys = new Set(one.items.map(itemKey));
  return other.items.some((item) => keys.has(itemKey(item)));
}

/** Asks for the item's own values. A promotion's source, or a ref, may have other values by now. */
export function requestFor({ environment, target, before, after }: PlanItem): ChangeRequest {
  if (!after) return { action: "delete", environment, target };
  return before
    ? { action: "update", environment, target, patch: mergePatchBetween(before, after) }
    : { action: "create", environment, resource: after };
}

const identityFields = new Set(["apiVersion", "kind", "metadata.name", "metadata.namespace"]);

/** What was asked for, without the fields that only say which resource it is. */
export function fieldsOf({ before, after }: Values): FieldChange[] {
  return fieldChanges(before, after).filter(({ path }) => !identityFields.has(path.join(".")));
}

export function summaryOf(item: ChangeItem): ItemSummary {
  return { action: item.action, environment: item.environment, target: item.target, fields: fieldsOf(item) };
}

export const sha256 = (text: string): string => createHash("sha256").update(text).digest("hex");

function withSortedKeys(_key: string, value: unknown): unknown {
  return isJsonObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

/** A digest of the resolved values, so it is the same whoever asks for them, and with whichever action or reason. */
export function digestOf(items: PlanItem[]): string {
  const describe = (item: PlanItem): string => {
    const fields = fieldsOf(item).map((field) => JSON.stringify(field, withSortedKeys));
    return [itemKey(item), ...fields.sort()].join("\n");
  };
  return sha256(items.map(describe).sort().join("\n\n"));
}

export function amended(item: ChangeItem, amendment: Amendment | undefined): ChangeItem {
  return amendment ? { ...item, before: amendment.before, after: amendment.after } : item;
}
