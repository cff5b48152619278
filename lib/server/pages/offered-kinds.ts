import { createHash } from "node:crypto";
import type { OfferedKind } from "@/lib/catalog/contract";
import { schemaOfKind } from "@/lib/fields/kind-version";
import { summaryOf } from "@/lib/fields/wording";
import { isHelmValues } from "@/lib/model/helm-values";
import { microserviceCrdName, type CrdVersion } from "@/lib/model/crd";
import { apiVersionOf, withGroup } from "@/lib/model/resource";
import { portal } from "../current";

/** Takes `Kind`, `Kind.group` or the CRD's name, in any case. */
export function kindNamed(name: string): OfferedKind | undefined {
  const namesOf = ({ kind, group, plural }: OfferedKind): string[] =>
    [kind, withGroup(kind, group), withGroup(plural, group)].map((each) => each.toLowerCase());
  const matching = portal()
    .catalog.kinds()
    .filter((kind) => namesOf(kind).includes(name.trim().toLowerCase()));
  // A core kind has no longer name to go by.
  return matching.find(({ group }) => !group) ?? matching[0];
}

/** The shortest name that `kindNamed` takes for this kind. */
export function nameOf(kind: OfferedKind): string {
  return kindNamed(kind.kind) === kind ? kind.kind : `${kind.kind}.${kind.group}`;
}

export function versionNamed({ versions }: OfferedKind, name: string | undefined): CrdVersion | undefined {
  return versions.find((version) => version.name === name);
}

export function apiVersionIn({ group }: OfferedKind, { name }: CrdVersion): string {
  return apiVersionOf({ group, version: name });
}

/** The kind as a role names it. */
export function resourceNameOf({ plural, group }: OfferedKind): string {
  return withGroup(plural, group);
}

export function descriptionOf(kind: OfferedKind): string {
  if (isHelmValues(kind))
    return kind.hints.description ?? "The values of a chart that Argo CD renders. Each release has a form of its own.";
  return kind.hints.description ?? summaryOf({ key: kind.kind, schema: schemaOfKind(kind, kind.version.name) });
}

const digests = new WeakMap<object, string>();

function digestOf(part: object): string {
  if (!digests.has(part)) digests.set(part, createHash("sha256").update(JSON.stringify(part)).digest("base64url"));
  return digests.get(part)!;
}

/** Until the first index is complete, nothing is known of what Git declares. */
export function isIndexing(): boolean {
  const { repository } = portal();
  return repository !== undefined && repository.declarations.state().commit === undefined;
}

/** A digest of everything that forms are built from. It is the same on every replica. */
export function catalogRevision(): string {
  const { catalog } = portal();
  const config = catalog.config();
  const hasServices = catalog.kinds().some(({ crd }) => crd?.metadata.name === microserviceCrdName);
  const platforms = hasServices ? config.environments.map((environment) => catalog.servicePlatform(environment)) : [];
  const parts = [config, ...catalog.kinds(), ...config.environments.map((environment) => catalog.admission(environment)), ...platforms];
  return digestOf([isIndexing(), ...parts.map(digestOf)]);
}
