// An entry of `kinds` in slipway.yaml names its kind as `Kind.group`, or by its CRD's name, which is `plural.group`.
import { z } from "zod";
import { helmValuesKind } from "@/lib/model/helm-values";
import { guessPlural, type KindNames } from "@/lib/model/kind-schema";
import { withGroup } from "@/lib/model/resource";

export interface KindEntry {
  kind?: string;
  crd?: string;
}

export const qualifiedKind = z
  .string()
  .trim()
  .regex(/^[A-Z][A-Za-z\d-]*(\.[a-z\d]([a-z\d-]*[a-z\d])?)*$/, "write it as Kind.group with no version, such as Deployment.apps")
  .refine(
    (kind) => !/^secrets?$/i.test(kind),
    "Secret cannot be offered, since pull requests would show its values; offer a SealedSecret or an ExternalSecret",
  );

export function nameOfEntry({ kind, crd = "" }: KindEntry): string {
  return kind ?? crd;
}

/** Blank for a core kind. HelmValues is Slipway's own, and goes by its name alone. */
export function groupOfEntry(entry: KindEntry): string {
  if (entry.kind === helmValuesKind.kind) return helmValuesKind.group;
  return nameOfEntry(entry).split(".").slice(1).join(".");
}

/** Undefined for an entry that names a CRD, since only the CRD knows its kind. */
export function kindOfEntry({ kind }: KindEntry): string | undefined {
  return kind?.split(".")[0];
}

export function isEntryFor(entry: KindEntry, { group, kind, plural }: Omit<KindNames, "namespaced">): boolean {
  return entry.kind ? kindOfEntry(entry) === kind && groupOfEntry(entry) === group : entry.crd === `${plural}.${group}`;
}

/** The kind as RBAC names it, such as `deployments.apps`. The plural of a kind that is not among `known` is a guess. */
export function resourceOfEntry(entry: KindEntry, known: KindNames[]): string {
  if (entry.crd) return entry.crd;
  const plural = known.find((each) => isEntryFor(entry, each))?.plural ?? guessPlural(kindOfEntry(entry)!);
  return withGroup(plural, groupOfEntry(entry));
}
