import { LRUCache } from "lru-cache";
import { staggered } from "@/lib/auth/access";
import { isPortalError } from "@/lib/model/errors";
import type { ResourceFilter } from "@/lib/model/status";
import type { User } from "@/lib/model/user";
import type { StatusEntry } from "./status-entry";
import type { Inventory } from "./inventory";
import { withTimeout } from "@/lib/model/with-timeout";
import type { Catalog } from "@/lib/catalog/contract";
import { isStale, stateOf, whyUnwatched, type EnvironmentKind } from "./environment-kinds";
import { matchesEnvironmentAndKind } from "./filter";
import { createAccessReviewCache } from "@/lib/auth/access-review-cache";

/** What one user may list, of the environments and kinds that a filter asks for. */
export interface AccessView {
  sees(entry: StatusEntry): boolean;
  /** Two views that show the same entries have the same signature. */
  signature: string;
  /** The environments whose rows are out of date, or are hidden because the cluster cannot review access. */
  staleEnvironments: Set<string>;
  /** The kinds that their clusters do not let the portal watch. */
  unwatched: { environment: string; why: string }[];
  loading: boolean;
  /** The entries may be out of date or too few, for any of these reasons or because Git is still being read. */
  incomplete: boolean;
}

export type AccessViewOf = (user: User, filter: ResourceFilter) => Promise<AccessView>;

interface ListAccess {
  namespaces: "all" | "undecided" | Set<string>;
  signature: string;
}

interface AccessCheck {
  askedAt: number;
  freshUntil: number;
  reviewedNamespaces: readonly string[];
  access: Promise<ListAccess>;
  /** This is set once the cluster has answered. */
  answer?: ListAccess;
}

const all: ListAccess = { namespaces: "all", signature: "*" };
const undecided: ListAccess = { namespaces: "undecided", signature: "?" };
/** Streams check access before every event, so an answer is reused for up to this long. */
const freshMs = 3_000;
/** A busy stream asks again just after that, and its event does not wait for the new answer. */
const aheadMs = 2 * freshMs;
/** Reviewing thousands of namespaces takes seconds. Meanwhile the previous answer is used, if it is no older than this. */
const fallbackMs = 15_000;
/** A cluster that does not answer must not hold up the rows of the others. */
const timeoutMs = { usual: 5_000, stale: 250, withFallback: 100 };

export function createAccessViews(catalog: Catalog, { envKinds, table, isReadingGit }: Inventory): AccessViewOf {
  const checks = new LRUCache<string, AccessCheck>({ max: 10_000, ttl: fallbackMs });
  const reviewNamespaces = createAccessReviewCache();

  async function review(key: string, user: User, envKind: EnvironmentKind, namespaces: readonly string[]): Promise<ListAccess> {
    const { environment, kind } = envKind;
    const mayList = (namespace: string): Promise<boolean> => {
      return catalog.allows(user, "list", { environment: environment.name, group: kind.group, kind: kind.kind, namespace });
    };
    try {
      const everywhere = await withTimeout(stateOf(envKind) === "stale" ? timeoutMs.stale : timeoutMs.usual, mayList(""), undefined);
      if (everywhere !== false) return everywhere ? all : undecided;
      const allowed = await reviewNamespaces(key, namespaces, mayList);
      return { namespaces: new Set(allowed), signature: JSON.stringify(allowed) };
    } catch (error) {
      if (isPortalError(error, "unavailable")) return undecided;
      throw error;
    }
  }

  function accessFor(user: User, envKind: EnvironmentKind): Promise<ListAccess> {
    const key = JSON.stringify([user.name, user.groups, user.local, envKind.id, envKind.cluster?.name]);
    const namespaces = table.namespacesIn(envKind.id);
    const last = checks.get(key);
    const lastApplies = last && (last.reviewedNamespaces === namespaces || typeof last.answer?.namespaces === "string");
    if (lastApplies && !last.answer) return last.access;
    if (lastApplies && last.answer && Date.now() < last.freshUntil) return Promise.resolve(last.answer);
    const reviewed = review(key, user, envKind, namespaces).then((answer) => (check.answer = answer));
    const waitMs = last && Date.now() - last.askedAt < aheadMs ? 0 : timeoutMs.withFallback;
    const access = lastApplies && last.answer ? withTimeout(waitMs, reviewed, last.answer) : reviewed;
    const check: AccessCheck = { askedAt: Date.now(), freshUntil: Date.now() + staggered(freshMs), reviewedNamespaces: namespaces, access };
    checks.set(key, check);
    return access;
  }

  return async (user, filter) => {
    const chosen = envKinds.all().filter((envKind) => matchesEnvironmentAndKind(envKind, filter));
    const accesses = await Promise.all(chosen.map((envKind) => accessFor(user, envKind)));
    const byEnvKind = new Map(chosen.map(({ id }, index) => [id, accesses[index]!.namespaces]));
    const everything = envKinds.all().every(({ id }) => byEnvKind.get(id) === "all");
    const stale = chosen.filter((envKind) => isStale(stateOf(envKind)) || byEnvKind.get(envKind.id) === "undecided");
    const unwatched = chosen.flatMap((envKind) => {
      const why = whyUnwatched(envKind, stateOf(envKind));
      return why ? [{ environment: envKind.environment.name, why }] : [];
    });
    const loading = chosen.some((envKind) => stateOf(envKind) === "loading") || (!catalog.isComplete() && catalog.loading());
    return {
      sees(entry) {
        if (everything) return true;
        const namespaces = byEnvKind.get(entry.envKind.id);
        return namespaces === "all" || (typeof namespaces === "object" && namespaces.has(entry.item.namespace));
      },
      signature: chosen.map(({ id }, index) => `${id}=${accesses[index]!.signature}`).join(" "),
      staleEnvironments: new Set(stale.map(({ environment }) => environment.name)),
      unwatched,
      loading,
      incomplete: loading || isReadingGit() || stale.length + unwatched.length > 0,
    };
  };
}
