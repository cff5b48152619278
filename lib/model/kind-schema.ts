import type { Crd } from "./crd";
import { definitionNamesByKind, type OpenApiDefinitions } from "./openapi";
import { groupOf, type ResourceRef } from "./resource";

/** How the API server names a kind. */
export interface KindNames {
  group: string;
  kind: string;
  /** Empty for a kind that has no collection of its own to create it in, such as Scale. */
  plural: string;
  namespaced: boolean;
}

/** A kind that a CustomResourceDefinition describes, in all its versions and with all its rules. */
export interface CrdKindSchema extends KindNames {
  crd: Crd;
}

/** One version of a kind as OpenAPI describes it, which is by its structure. The further rules of native kinds are in lib/validation. */
export interface OpenApiKindSchema extends KindNames {
  crd?: undefined;
  openApi: { definitions: OpenApiDefinitions; definitionName: string };
}

/** What forms, the planner and validation know about a kind, wherever its schema came from. */
export type KindSchema = CrdKindSchema | OpenApiKindSchema;

export function kindSchemaOfCrd(crd: Crd): CrdKindSchema {
  const { group, names, scope } = crd.spec;
  return { group, kind: names.kind, plural: names.plural, namespaced: scope !== "Cluster", crd };
}

/** The kinds that the OpenAPI definitions of one group and version describe. */
export function kindSchemasOfOpenApi(definitions: OpenApiDefinitions, apiVersion: string): OpenApiKindSchema[] {
  return [...definitionNamesByKind(definitions, apiVersion)].map(([kind, definitionName]) => {
    const { plural = "", namespaced = false } = definitions[definitionName]!["x-slipway-resource"] ?? {};
    return { group: groupOf(apiVersion), kind, plural, namespaced, openApi: { definitions, definitionName } };
  });
}

export function findKindSchema<Kind extends KindNames>(
  kinds: Kind[],
  { group, kind }: Pick<ResourceRef, "group" | "kind">,
): Kind | undefined {
  return kinds.find((each) => each.group === group && each.kind === kind);
}
