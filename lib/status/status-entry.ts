import type { WatchState } from "@/lib/cluster/contract";
import { driftBetween, leftoversIn } from "@/lib/health/drift";
import { allConditionsOf, type Assessment } from "@/lib/health/health";
import { objectsIn } from "@/lib/health/conditions";
import { mainImageIn } from "@/lib/model/helm-images";
import { helmValuesKind, helmValuesPathOf } from "@/lib/model/helm-values";
import { pathsOfHint } from "@/lib/model/hint-paths";
import { parseImageReference } from "@/lib/model/image-reference";
import type { ResourceAddress } from "@/lib/model/links";
import type { FieldChange } from "@/lib/model/merge-patch";
import { groupOf, ownerLabel, valueAt, type Json, type JsonObject, type Resource } from "@/lib/model/resource";
import { healths, type Health, type ResourceItem } from "@/lib/model/status";
import type { Declared } from "@/lib/render/contract";
import { decode } from "@/lib/validation/decode";
import { compileNativeValidator } from "@/lib/validation/native/validator";
import type { ValidateSchema } from "@/lib/validation/validator";
import { isStale, stateOf, whyUnwatched, type EnvironmentKind } from "./environment-kinds";

/** What a cluster has of a Helm release. */
export interface LiveRelease {
  workloads: Resource[];
  /** For a HelmValues, where the portal sees it. */
  application?: Resource;
  assessment: Assessment;
  /** How the workloads differ from what the chart makes. */
  drift: FieldChange[];
}

/** One resource in one environment. Entries are replaced rather than changed, so each is a snapshot. */
export interface StatusEntry {
  /** The key starts with the name, so that sorting by key sorts by name. */
  key: string;
  envKind: EnvironmentKind;
  item: ResourceItem;
  object?: Resource;
  declared?: Declared;
  release?: LiveRelease;
  assessment: Assessment;
  drift: FieldChange[];
  /** It is part of a resource that has its own row, so it is listed only when its kind is asked for. */
  isFolded: boolean;
  /** The index of its health in `healths`. */
  rank: number;
  /** The text that a search looks through, in lower case. */
  searchText: string;
  /** The item, serialised once for all streams. */
  json?: string;
}

export interface EntryInputs {
  envKind: EnvironmentKind;
  namespace: string;
  name: string;
  object?: Resource;
  declared?: Declared;
  release?: LiveRelease;
  /** The health of what the cluster has, if it has anything. */
  assessment?: Assessment;
  isOffered(kind: { group: string; kind: string }): boolean;
  /** What Git declared before, as far as it is known. */
  earlier: Resource[];
  /** Whether Git has been read in full for this environment. Only then does a missing declaration mean that Git has none. */
  indexed: boolean;
  lastHealth?: Health;
}

export function entryKey(envKind: EnvironmentKind, namespace: string, name: string): string {
  return `${name} ${namespace} ${envKind.id}`;
}

export function addressOfItem({ environment, group, kind, namespace, name }: ResourceAddress): ResourceAddress {
  return { environment, group, kind, namespace, name };
}

/** The health of a resource that has no live object. It is `missing` only if the cluster has answered that it has none. */
export function assessAbsence(envKind: EnvironmentKind, state: WatchState | undefined, lastHealth?: Health): Assessment {
  const unobserved = (health: Health, message: string): Assessment => ({ health, observed: false, message });
  if (state === "live" || (state === "stale" && lastHealth === "missing"))
    return unobserved("missing", "It is in Git but not in the cluster.");
  const silence = state ? "The cluster has not answered." : `No cluster is connected for ${envKind.environment.name}.`;
  return unobserved("unknown", whyUnwatched(envKind, state) ?? silence);
}

const nativeValidators = new WeakMap<EnvironmentKind["kind"], ValidateSchema>();

/** The resource with the API server's defaults. Most of a native kind's are in its rules, and not in its schema. */
function storedAs(kind: EnvironmentKind["kind"], resource: Resource): Resource {
  if (kind.openApi) {
    if (!nativeValidators.has(kind)) nativeValidators.set(kind, compileNativeValidator(kind));
    return nativeValidators.get(kind)!(resource, undefined).verdict.object;
  }
  const schema = kind.version.schema?.openAPIV3Schema;
  return schema ? (decode(resource as JsonObject, schema).object as Resource) : resource;
}

function driftOf({ envKind, declared, object, earlier, release }: EntryInputs): FieldChange[] {
  if (!declared || !object) return release?.drift ?? [];
  const { resource } = declared;
  const { apiVersion, kind, metadata } = resource;
  // Another version of the kind may name its fields differently, and only the cluster can convert.
  if (apiVersion !== object.apiVersion) return driftBetween({ apiVersion, kind, metadata }, object);
  const withDefaults = (version: Resource): Resource => storedAs(envKind.kind, version);
  return [...driftBetween(resource, object), ...leftoversIn(object, resource, earlier, withDefaults)];
}

/** The version that runs, which the values may leave to the chart, or the cluster may not have yet. */
function imageOfRelease(values: Json | undefined, workloads: Resource[]): string | undefined {
  const main = mainImageIn(values);
  const containers = workloads.flatMap(({ spec }) => objectsIn(valueAt(spec, ["template", "spec"]), "containers"));
  const running = containers.map(({ image }) => String(image));
  const candidates = running.filter((image) => !main?.name || `/${parseImageReference(image).reference?.name}`.endsWith(`/${main.name}`));
  if (main?.reference && (!main.name || candidates.some((image) => image.endsWith(main.reference!)))) return main.reference;
  return candidates[0] ?? main?.reference;
}

function imageOf({ envKind: { kind }, release }: EntryInputs, resource: Resource): string | undefined {
  const values = kind.hints.images ? undefined : helmValuesPathOf(resource);
  if (values) return imageOfRelease(valueAt(resource, values), release?.workloads ?? []);
  const paths = (kind.hints.images ?? ["spec.image"]).flatMap((hint) => pathsOfHint(hint, [resource]));
  return paths.map((path) => valueAt(resource, path)).find((value) => typeof value === "string");
}

function versionOf(image: string): string | undefined {
  const { reference } = parseImageReference(image);
  return reference && (reference.tag ?? reference.digest?.split(":")[1]?.slice(0, 12) ?? "latest");
}

/** The release that renders it or, if Git does not declare it, the resource on offer whose controller made it. */
function wholeOf({ declared, object, isOffered }: EntryInputs): ResourceItem["partOf"] {
  if (declared) return declared.releaseName ? { ...helmValuesKind, name: declared.releaseName } : undefined;
  const owner = object?.metadata.ownerReferences?.find(({ controller }) => controller);
  const whole = owner && { group: groupOf(owner.apiVersion), kind: owner.kind, name: owner.name };
  return whole && isOffered(whole) ? whole : undefined;
}

/** Undefined when neither Git nor the cluster has the resource. */
export function createEntry(inputs: EntryInputs): StatusEntry | undefined {
  const { envKind, namespace, name, object, declared, release, indexed, lastHealth } = inputs;
  const resource = object ?? declared?.resource;
  if (!resource) return undefined;
  const state = stateOf(envKind, namespace);
  const assessment = inputs.assessment ?? assessAbsence(envKind, state, lastHealth);
  const { health, message } = assessment;
  const partOf = wholeOf(inputs);
  // A HelmValues has no metadata of its own.
  const label = [resource, ...(declared?.release?.workloads ?? [])].map(({ metadata }) => metadata.labels?.[ownerLabel]).find(Boolean);
  const owner = typeof label === "string" ? label : undefined;
  const image = imageOf(inputs, resource);
  const drift = driftOf(inputs);
  const item: ResourceItem = {
    environment: envKind.environment.name,
    group: envKind.kind.group,
    kind: envKind.kind.kind,
    namespace,
    name,
    owner,
    health,
    conditions: object ? allConditionsOf(object) : [],
    message,
    version: image && versionOf(image),
    createdAt: (object ?? (declared?.release?.workloads && release?.workloads[0]))?.metadata.creationTimestamp,
    columns: envKind.columnsOf(resource),
    drifted: drift.length > 0,
    unmanaged: indexed && !declared && !partOf,
    partOf,
    stale: isStale(state),
  };
  const searchText = [name, namespace, owner, image].join(" ").toLowerCase();
  return {
    key: entryKey(envKind, namespace, name),
    envKind,
    item,
    object,
    declared,
    release,
    assessment,
    drift,
    isFolded: partOf !== undefined && inputs.isOffered(partOf),
    rank: healths.indexOf(health),
    searchText,
    json: undefined,
  };
}
