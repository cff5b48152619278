import { createHash } from "node:crypto";
import type { OfferedKind } from "@/lib/catalog/contract";
import { summaryOf } from "@/lib/fields/wording";
import type { CrdVersion } from "@/lib/model/crd";
import { portal } from "../current";

/** Takes `Kind`, `Kind.group` or the CRD's name, in any case. */
export function kindNamed(name: string): OfferedKind | undefined {
  const namesOf = ({ kind, group, plural }: OfferedKind): string[] =>
    [kind, `${kind}.${group}`, `${plural}.${group}`].map((each) => each.toLowerCase());
  return portal()
    .catalog.kinds()
    .find((kind) => namesOf(kind).includes(name.trim().toLowerCase()));
}

/** The shortest name that `kindNamed` takes for this kind. */
export function nameOf(kind: OfferedKind): string {
  return kindNamed(kind.kind) === kind ? kind.kind : `${kind.kind}.${kind.group}`;
}

export function versionNamed({ crd }: OfferedKind, name: string | undefined): CrdVersion | undefined {
  return crd.spec.versions.find((version) => version.served && version.name === name);
}

export function descriptionOf({ kind, hints, version }: OfferedKind): string {
  return hints.description ?? summaryOf({ key: kind, schema: version.schema?.openAPIV3Schema ?? {} });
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
  const parts = [config, ...catalog.kinds(), ...config.environments.map((environment) => catalog.admission(environment))];
  return digestOf([isIndexing(), ...parts.map(digestOf)]);
}
