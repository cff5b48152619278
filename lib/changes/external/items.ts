// An external change has no stored record, so it gets one from its review.
import { builtInIndex } from "@/lib/config/built-in-kinds";
import { coversNamespace, environmentNamed } from "@/lib/config/platform-config";
import type { Pull } from "@/lib/forge/contract";
import type { Finding } from "@/lib/model/change";
import { distinctBy } from "@/lib/model/grouped-by";
import { findKindSchema, guessPlural, kindSchemaOfCrd } from "@/lib/model/kind-schema";
import { refOf, type Resource } from "@/lib/model/resource";
import type { PlanItem } from "@/lib/plan/contract";
import { isSecret } from "@/lib/render/secrets";
import type { Parts } from "../parts";
import { digestOf, itemKey, type ChangeItem, type ChangeRecord } from "../record/record";
import type { TreeReview, UncomparedDirectory } from "../review/contract";

/** A resource that is only shown is kept up to this size. CRDs are often a hundred times larger. */
const mostShownCharacters = 20_000;

function unwatchedOf({ catalog, declarations }: Parts, { environment, target, before, after }: PlanItem): ChangeItem["unwatched"] {
  const offered = catalog.findKind(target.kind, target.group);
  if (offered && !isSecret((after ?? before)!)) {
    const isCovered = !target.namespace || coversNamespace(environmentNamed(catalog.config(), environment), target.namespace);
    return isCovered ? undefined : { why: `The portal does not watch namespace ${target.namespace}`, plural: offered.plural };
  }
  const known = findKindSchema([...(declarations.definitions()?.crds.map(kindSchemaOfCrd) ?? []), ...builtInIndex().kinds], target);
  return { why: `The portal does not watch ${target.kind} resources`, plural: known?.plural || guessPlural(target.kind) };
}

function itemFrom(parts: Parts, item: PlanItem, isDerived?: boolean): ChangeItem {
  const { before, after } = item;
  const unwatched = unwatchedOf(parts, item);
  const whole: ChangeItem = { ...item, action: !before ? "create" : after ? "update" : "delete", unwatched, isDerived };
  if (!unwatched || JSON.stringify([before, after]).length <= mostShownCharacters) return whole;
  const bare = (resource: Resource | undefined): Resource | undefined =>
    resource && { apiVersion: resource.apiVersion, kind: resource.kind, metadata: { name: item.target.name } };
  return { ...whole, before: bare(before), after: bare(after) };
}

function brokenItem(parts: Parts, planned: PlanItem): ChangeItem {
  const item = itemFrom(parts, planned);
  return { ...item, unwatched: item.unwatched && { ...item.unwatched, isBroken: true } };
}

function directoryItem({ environment, root, action, isBroken }: UncomparedDirectory): ChangeItem {
  const resource = { apiVersion: "v1", kind: "Directory", metadata: { name: root } };
  const unwatched = { why: "The portal does not know what this directory renders", isBroken };
  return { action, environment, root, target: refOf(resource), before: resource, after: resource, unwatched };
}

export interface ExternalItems {
  record: ChangeRecord;
  /** In the order of the record's items. */
  findings: Finding[][];
}

const unrendered: Finding = { severity: "error", message: "Its directory would no longer render." };
const uncompared = ({ isBroken }: UncomparedDirectory): Finding =>
  isBroken
    ? { severity: "error", message: "It would not render." }
    : { severity: "unchecked", message: "What changes in it is not known." };

/** Undefined where the pull request changes nothing that is deployed. */
export function externalItemsOf(parts: Parts, { number, author }: Pull, review: TreeReview): ExternalItems | undefined {
  const all = [
    ...review.changes.map(({ item, derived, findings }) => ({ item: itemFrom(parts, item, derived), findings })),
    ...review.broken.map((item) => ({ item: brokenItem(parts, item), findings: [unrendered] })),
    ...review.uncompared.map((directory) => ({ item: directoryItem(directory), findings: [uncompared(directory)] })),
  ];
  // What a chart makes of its values is an item only where it can be followed, or has something wrong.
  const isWorthListing = ({ item, findings }: (typeof all)[number]): boolean =>
    !item.isDerived || !item.unwatched || findings.some(({ severity }) => severity !== "unchecked");
  const listed = all.some(isWorthListing) ? all.filter(isWorthListing) : all;
  // A resource that goes to several clusters is one item.
  const distinct = distinctBy(listed, (each) => itemKey(each.item));
  const sorted = distinct.sort((one, other) => Number(Boolean(one.item.unwatched)) - Number(Boolean(other.item.unwatched)));
  if (sorted.length === 0) return undefined;
  const items = sorted.map(({ item }) => item);
  const record: ChangeRecord = {
    id: `pull-${number}`,
    digest: `${digestOf(items)} ${digestOf(items.filter(({ unwatched }) => !unwatched))}`,
    // The name is what the cluster knows a user by, which an account on the forge is not.
    requester: { name: "", displayName: author ?? "a deleted account", login: author },
    items,
    patch: "",
    isExternal: true,
  };
  return { record, findings: sorted.map(({ findings }) => findings) };
}
