import type { Crd } from "./crd";
import type { ResourceRef } from "./resource";

/** What forms, the planner and validation know about a kind, wherever its schema came from. */
export interface KindSchema {
  group: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  crd: Crd;
}

export function kindSchemaOfCrd(crd: Crd): KindSchema {
  const { group, names, scope } = crd.spec;
  return { group, kind: names.kind, plural: names.plural, namespaced: scope !== "Cluster", crd };
}

export function findKindSchema<Kind extends KindSchema>(
  kinds: Kind[],
  { group, kind }: Pick<ResourceRef, "group" | "kind">,
): Kind | undefined {
  return kinds.find((each) => each.group === group && each.kind === kind);
}
