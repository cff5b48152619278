import { LRUCache } from "lru-cache";
import { isPortalError } from "@/lib/model/errors";
import type { ResourceFilter } from "@/lib/model/status";
import type { User } from "@/lib/model/user";
import type { StatusEntry } from "./entry";
import type { Inventory } from "./inventory";
import { withTimeout } from "@/lib/model/with-timeout";
import type { Catalog } from "@/lib/catalog/contract";
import { isStale, passesScope, type Scope } from "./scopes";
import { createAccessReviewCache } from "@/lib/auth/access-review-cache";

/** What one user may list, of the environments and kinds that a filter asks for. */
export interface View {
  sees(entry: StatusEntry): boolean;
  /** Equal for views that see the same. */
  signature: string;
  /** Environments whose rows are the last known ones, or are hidden because the cluster cannot say who may see them. */
  staleEnvironments: Set<string>;
  loading: boolean;
}

export type ViewOf = (user: User, filter: ResourceFilter) => Promise<View>;

interface Grant {
  namespaces: "all" | "undecided" | Set<string>;
  signature: string;
}

interface Inquiry {
  askedAt: number;
  about: readonly string[];
  grant: Promise<Grant>;
  /** Set once the cluster has answered. */
  answer?: Grant;
}

const all: Grant = { namespaces: "all", signature: "*" };
const undecided: Grant = { namespaces: "undecided", signature: "?" };
/** Streams ask for every event, so answers are reused for a moment. */
const freshMs = 3_000;
/** Thousands of namespaces take seconds to review, and meanwhile an answer this young stands in. */
const standInMs = 15_000;
/** A cluster that does not answer must not hold up the rows of the others. */
const patienceMs = { usual: 5_000, stale: 250, withStandIn: 100 };

export function createViews(catalog: Catalog, { scopes, table }: Inventory): ViewOf {
  const inquiries = new LRUCache<string, Inquiry>({ max: 10_000, ttl: standInMs });
  const sweep = createAccessReviewCache();

  async function review(key: string, user: User, { environment, kind, watch }: Scope, about: readonly string[]): Promise<Grant> {
    const mayList = (namespace: string): Promise<boolean> => {
      return catalog.allows(user, "list", { environment: environment.name, group: kind.group, kind: kind.kind, namespace });
    };
    try {
      const everywhere = await withTimeout(watch?.state() === "stale" ? patienceMs.stale : patienceMs.usual, mayList(""), undefined);
      if (everywhere !== false) return everywhere ? all : undecided;
      const allowed = await sweep(key, about, mayList);
      return { namespaces: new Set(allowed), signature: JSON.stringify(allowed) };
    } catch (error) {
      if (isPortalError(error, "unavailable")) return undecided;
      throw error;
    }
  }

  function grantFor(user: User, scope: Scope): Promise<Grant> {
    const key = JSON.stringify([user.name, user.groups, user.local, scope.id, scope.cluster?.name]);
    const about = table.namespacesIn(scope.id);
    const last = inquiries.get(key);
    const lastApplies = last && (last.about === about || typeof last.answer?.namespaces === "string");
    if (lastApplies && !last.answer) return last.grant;
    if (lastApplies && last.answer && Date.now() - last.askedAt < freshMs) return Promise.resolve(last.answer);
    const reviewed = review(key, user, scope, about).then((answer) => (inquiry.answer = answer));
    const grant = lastApplies && last.answer ? withTimeout(patienceMs.withStandIn, reviewed, last.answer) : reviewed;
    const inquiry: Inquiry = { askedAt: Date.now(), about, grant };
    inquiries.set(key, inquiry);
    return grant;
  }

  return async (user, filter) => {
    const chosen = scopes.all().filter((scope) => passesScope(scope, filter));
    const grants = await Promise.all(chosen.map((scope) => grantFor(user, scope)));
    const byScope = new Map(chosen.map(({ id }, index) => [id, grants[index]!.namespaces]));
    const everything = scopes.all().every(({ id }) => byScope.get(id) === "all");
    const stale = chosen.filter(({ id, watch }) => isStale(watch?.state()) || byScope.get(id) === "undecided");
    return {
      sees(entry) {
        if (everything) return true;
        const namespaces = byScope.get(entry.scope.id);
        return namespaces === "all" || (typeof namespaces === "object" && namespaces.has(entry.item.namespace));
      },
      signature: chosen.map(({ id }, index) => `${id}=${grants[index]!.signature}`).join(" "),
      staleEnvironments: new Set(stale.map(({ environment }) => environment.name)),
      loading: chosen.some(({ watch }) => watch?.state() === "loading"),
    };
  };
}
