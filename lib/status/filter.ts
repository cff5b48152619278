import type { ResourceFilter } from "@/lib/model/status";
import type { EnvironmentKind } from "./environment-kinds";
import { termsOf } from "./search";
import type { StatusEntry } from "./status-entry";

export function matchesEnvironmentAndKind({ environment, kind }: EnvironmentKind, filter: ResourceFilter): boolean {
  if (filter.environment !== undefined && filter.environment !== environment.name) return false;
  return filter.kind === undefined || filter.kind === kind.kind || filter.kind === `${kind.kind}.${kind.group}`;
}

/** Tests every filter except `environment` and `kind`, which `matchesEnvironmentAndKind` tests. */
export function entryMatcher({ kind, namespace, owner, health, q }: ResourceFilter): (entry: StatusEntry) => boolean {
  const terms = termsOf(q);
  return (entry) => {
    if (entry.isFolded && kind === undefined) return false;
    for (const term of terms) if (!entry.searchText.includes(term)) return false;
    if (namespace !== undefined && entry.item.namespace !== namespace) return false;
    return (owner === undefined || entry.item.owner === owner) && (health === undefined || entry.item.health === health);
  };
}
