import type { Crd, CrdVersion } from "@/lib/model/crd";
import { findKindSchema, kindSchemaOfCrd, kindSchemasOfOpenApi, type KindNames, type KindSchema } from "@/lib/model/kind-schema";
import { definitionsUsedBy, type OpenApiDefinitions } from "@/lib/model/openapi";
import { apiVersionOf } from "@/lib/model/resource";

/** What one source of schemas knows of a kind. */
export type FoundKind = KindSchema & {
  /** The served versions. Only those of a CRD hold their schemas. */
  versions: CrdVersion[];
};

/** The first is the one that new resources are written in. */
export function inVersions(kind: KindSchema, names: string[]): FoundKind {
  return { ...kind, versions: names.map((name, position) => ({ name, served: true, storage: position === 0 })) };
}

/** A cluster's own metadata and status are left out, so that a write to them does not count as a new schema. */
export function foundInCrd({ apiVersion, kind, metadata: { name }, spec }: Crd): FoundKind {
  return { ...kindSchemaOfCrd({ apiVersion, kind, metadata: { name }, spec }), versions: spec.versions.filter(({ served }) => served) };
}

/** Keeps only the definitions that the kind uses, since its form sends them to the browser. */
export function foundInOpenApi(all: OpenApiDefinitions, wanted: Pick<KindNames, "group" | "kind">, version: string): FoundKind | undefined {
  const found = findKindSchema(kindSchemasOfOpenApi(all, apiVersionOf({ ...wanted, version })), wanted);
  if (!found?.plural) return undefined;
  const { definitionName } = found.openApi;
  const definitions = definitionsUsedBy([definitionName], (name) => all[name]);
  return inVersions({ ...found, openApi: { definitions, definitionName } }, [version]);
}
