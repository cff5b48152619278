import type { WatchState } from "@/lib/cluster/contract";
import type { Declared } from "@/lib/render/contract";
import { driftBetween } from "@/lib/health/drift";
import { assess, conditionsOf, type Assessment } from "@/lib/health/health";
import { parseImageReference } from "@/lib/model/image-reference";
import type { ResourceAddress } from "@/lib/model/links";
import type { FieldChange } from "@/lib/model/merge-patch";
import { ownerLabel, valueAt, type Resource } from "@/lib/model/resource";
import { healths, type Health, type ResourceFilter, type ResourceItem } from "@/lib/model/status";
import { isStale, type Scope } from "./scopes";
import { termsOf } from "./search";

/** One resource in one environment. A change makes a new entry, so whoever holds one holds a snapshot. */
export interface StatusEntry {
  /** Sorts by name first. */
  key: string;
  scope: Scope;
  item: ResourceItem;
  object?: Resource;
  declared?: Declared;
  /** Its health's place in `healths`. */
  rank: number;
  /** What a search looks through, in lower case. */
  words: string;
  /** The item, serialised once for all streams. */
  json?: string;
}

export interface EntryFacts {
  scope: Scope;
  namespace: string;
  name: string;
  object?: Resource;
  declared?: Declared;
  /** Git has been read in full for this environment, so what is not declared is really not there. */
  indexed: boolean;
  lastHealth?: Health;
}

export function entryKey(scope: Scope, namespace: string, name: string): string {
  return `${name} ${namespace} ${scope.id}`;
}

export function addressOfItem({ environment, group, kind, namespace, name }: ResourceAddress): ResourceAddress {
  return { environment, group, kind, namespace, name };
}

/** Only a cluster that answers can show that something is missing. */
export function assessAbsence({ kind, environment }: Scope, state: WatchState | undefined, lastHealth?: Health): Assessment {
  const said = (health: Health, message: string): Assessment => ({ health, observed: false, message });
  if (state === "live" || (state === "stale" && lastHealth === "missing")) return said("missing", "It is in Git but not in the cluster.");
  if (state === "absent") return said("missing", `The cluster does not serve ${kind.kind} in ${kind.group}/${kind.version.name}.`);
  if (state === "forbidden") return said("unknown", `The portal may not list and watch ${kind.plural} here.`);
  return said("unknown", state ? "The cluster has not answered." : `No cluster is connected for ${environment.name}.`);
}

export function driftOf(declared: Declared | undefined, object: Resource | undefined): FieldChange[] {
  if (!declared || !object) return [];
  const { apiVersion, kind, metadata } = declared.resource;
  // Another version of the kind may name its fields differently, and only the cluster can convert.
  return driftBetween(apiVersion === object.apiVersion ? declared.resource : { apiVersion, kind, metadata }, object);
}

function imageOf({ kind }: Scope, resource: Resource): string | undefined {
  const values = (kind.hints.images ?? ["spec.image"]).map((field) => valueAt(resource, field.split(".")));
  return values.find((value) => typeof value === "string");
}

function versionOf(image: string): string | undefined {
  const { reference } = parseImageReference(image);
  return reference && (reference.tag ?? reference.digest?.split(":")[1]?.slice(0, 12) ?? "latest");
}

/** Undefined when neither Git nor the cluster has the resource. */
export function createEntry({ scope, namespace, name, object, declared, indexed, lastHealth }: EntryFacts): StatusEntry | undefined {
  const resource = object ?? declared?.resource;
  if (!resource) return undefined;
  const state = scope.watch?.stateIn(namespace);
  const { health, message } = object ? assess(object, scope.healthRule) : assessAbsence(scope, state, lastHealth);
  const label = resource.metadata.labels?.[ownerLabel];
  const owner = typeof label === "string" ? label : undefined;
  const image = imageOf(scope, resource);
  const item: ResourceItem = {
    environment: scope.environment.name,
    group: scope.kind.group,
    kind: scope.kind.kind,
    namespace,
    name,
    owner,
    health,
    conditions: object ? conditionsOf(object) : [],
    message,
    version: image && versionOf(image),
    createdAt: object?.metadata.creationTimestamp,
    columns: scope.columnsOf(resource),
    drifted: driftOf(declared, object).length > 0,
    unmanaged: indexed && !declared,
    stale: isStale(state),
  };
  const words = [name, namespace, owner, image].join(" ").toLowerCase();
  return { key: entryKey(scope, namespace, name), scope, item, object, declared, rank: healths.indexOf(health), words, json: undefined };
}

/** Tests what a scope does not settle: every filter but `environment` and `kind`. */
export function entryTest({ namespace, owner, health, q }: ResourceFilter): (entry: StatusEntry) => boolean {
  const terms = termsOf(q);
  return (entry) => {
    for (const term of terms) if (!entry.words.includes(term)) return false;
    if (namespace !== undefined && entry.item.namespace !== namespace) return false;
    return (owner === undefined || entry.item.owner === owner) && (health === undefined || entry.item.health === health);
  };
}
