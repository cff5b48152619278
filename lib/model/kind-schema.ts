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
  openApi?: undefined;
}

/** One version of a kind as OpenAPI describes it, which is by its structure. The further rules of native kinds are in lib/validation. */
export interface OpenApiKindSchema extends KindNames {
  crd?: undefined;
  openApi: { definitions: OpenApiDefinitions; definitionName: string };
}

/** A kind whose schema is nowhere to be found. Any value is let through, and is reported as unchecked. */
export interface SchemalessKind extends KindNames {
  crd?: undefined;
  openApi?: undefined;
}

/** What forms, the planner and validation know about a kind, wherever its schema came from. */
export type KindSchema = CrdKindSchema | OpenApiKindSchema | SchemalessKind;

export function kindSchemaOfCrd(crd: Crd): CrdKindSchema {
  const { group, names, scope } = crd.spec;
  return { group, kind: names.kind, plural: names.plural, namespaced: scope !== "Cluster", crd };
}

/** The plural that the usual CRD generators give a kind. Only its CRD or a cluster can confirm it. */
export function guessPlural(kind: string): string {
  const name = kind.toLowerCase();
  if (/(ss|us|x|ch|sh)$/.test(name)) return `${name}es`;
  return name.endsWith("s") ? name : `${name.replace(/(?<=[^aeiou])y$/, "ie")}s`;
}

export function kindWithoutSchema({ group, kind }: Pick<KindNames, "group" | "kind">, namespaced = true): SchemalessKind {
  return { group, kind, plural: guessPlural(kind), namespaced };
}

export function hasSchema({ crd, openApi }: KindSchema): boolean {
  return Boolean(crd ?? openApi);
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
