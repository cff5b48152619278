// Warns when a pull request takes a version to an environment, and that version has failed in an earlier one.
import { overlaps } from "@/lib/manifests/value-changes";
import type { ResourceAddress } from "@/lib/model/links";
import { keyOf, refOf } from "@/lib/model/resource";
import { promotedPaths } from "@/lib/plan/resolve/promotion";
import type { Declared } from "@/lib/render/contract";
import type { Parts } from "../parts";
import { addressKey, fieldsOf, itemKey } from "../record/record";
import type { ReviewedChange } from "../review/contract";
import type { Tracker } from "../track/tracker";
import { readVersionStatus } from "../version-history";
import type { Version } from "../versions";

interface Counterpart {
  address: ResourceAddress;
  version: Version;
}

/** A new resource has no counterparts yet, so it goes by its kind and name. */
function namesakesOf({ declarations }: Parts, changes: ReviewedChange[]): Declared[] {
  const created = new Set(changes.flatMap(({ item }) => (item.before ? [] : [item.target.name])));
  return created.size > 0 ? [...declarations.all()].filter(({ resource }) => created.has(resource.metadata.name)) : [];
}

function earlierCounterparts({ catalog, declarations }: Parts, { item }: ReviewedChange, namesakes: Declared[]): Counterpart[] {
  const { environment, target, before, after } = item;
  const [kind, declared] = [catalog.findKind(target.kind, target.group), declarations.get(environment, target)];
  if (!kind || !after) return [];
  const paths = promotedPaths(catalog.config(), kind, after, before ?? after);
  if (paths.length === 0) return [];
  if (before && !fieldsOf(item).some((field) => paths.some((path) => overlaps(path, field.path)))) return [];
  const isNamesake = ({ resource }: Declared): boolean => keyOf({ ...refOf(resource), namespace: target.namespace }) === keyOf(target);
  const names = catalog.config().environments.map(({ name }) => name);
  return names.slice(0, names.indexOf(environment)).flatMap((name) => {
    const counterpart = declared
      ? declarations.counterpart(declared, name)
      : namesakes.find((each) => each.environment === name && isNamesake(each));
    return counterpart ? [{ address: { environment: name, ...refOf(counterpart.resource) }, version: { resource: after, paths } }] : [];
  });
}

/** Returns a function that says, from memory alone, what has failed at an address. It is empty where nothing has. */
export function failuresAt({ status }: Parts, tracker: Tracker): (address: ResourceAddress) => string {
  const recorded = new Map<string, string>();
  for (const { pull, record, items } of tracker.all()) {
    for (const [position, { outcome }] of items.entries()) {
      const key = outcome?.stage === "failed" && itemKey(record.items[position]!);
      if (key) recorded.set(key, `${recorded.get(key) ?? ""} #${pull.number}`);
    }
  }
  return (address) => {
    const { health, object } = status.observe(address);
    return `${health === "failed" ? `generation ${object?.metadata.generation}` : ""}${recorded.get(addressKey(address)) ?? ""}`;
  };
}

/** What the warnings rest on. They stand for as long as `failuresAt` says the same. */
export type FailureEvidence = [address: ResourceAddress, failures: string][];

/** Adds the warnings to the changes. A warning names no cause, since its reader may have no rights in the other environment. */
export async function warnOfFailedVersions(parts: Parts, tracker: Tracker, changes: ReviewedChange[]): Promise<FailureEvidence> {
  const failures = failuresAt(parts, tracker);
  const namesakes = namesakesOf(parts, changes);
  const evidence: FailureEvidence = [];
  for (const change of changes) {
    for (const { address, version } of earlierCounterparts(parts, change, namesakes)) {
      evidence.push([address, failures(address)]);
      // A version's history costs builds, which a resource that has never failed is spared.
      if (failures(address) && (await readVersionStatus(parts, tracker, address, version)).state === "failed")
        change.findings.push({ severity: "warning", message: `This version failed in ${address.environment}.` });
    }
  }
  return evidence;
}
