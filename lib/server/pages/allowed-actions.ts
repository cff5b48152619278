import { withTimeout } from "@/lib/model/with-timeout";
import type { OfferedKind, Catalog } from "@/lib/catalog/contract";
import { everyNamespaceOf, promotionNamespaces } from "@/lib/changes/rights";
import type { Environment } from "@/lib/config/platform-config";
import type { ResourceAddress } from "@/lib/model/links";
import type { User } from "@/lib/model/user";
import type { Portal } from "../contract";

/**
 * Reviewing thousands of namespaces takes seconds. After this time the button is shown anyway, and the page that it opens checks for
 * certain.
 */
const timeoutMs = 500;

function destinationsIn({ name }: Environment, namespaces: string[]): { environment: string; namespace: string }[] {
  return namespaces.map((namespace) => ({ environment: name, namespace }));
}

function mayProposeInAny(
  catalog: Catalog,
  user: User,
  { group, kind }: { group: string; kind: string },
  destinations: { environment: string; namespace: string }[],
): Promise<boolean> {
  const deadline = Date.now() + timeoutMs;
  async function ask(): Promise<boolean> {
    for (const destination of destinations) {
      // If a cluster cannot review access, the page is shown without the button.
      if (Date.now() > deadline || (await catalog.allows(user, "propose", { ...destination, group, kind }).catch(() => false))) return true;
    }
    return false;
  }
  return withTimeout(timeoutMs, ask(), true);
}

/** The kinds that the user may create in at least one namespace. */
export async function kindsToCreate({ catalog }: Portal, user: User, kinds = catalog.kinds()): Promise<OfferedKind[]> {
  const destinations = catalog
    .config()
    .environments.flatMap((environment) => destinationsIn(environment, everyNamespaceOf(catalog, environment)));
  const allowed = await Promise.all(kinds.map((kind) => mayProposeInAny(catalog, user, kind, destinations)));
  return kinds.filter((_kind, index) => allowed[index]);
}

/** The next environment, if the user may change the resource's counterpart there, or create one. */
export async function promotionTarget({ catalog, repository }: Portal, user: User, address: ResourceAddress): Promise<string | undefined> {
  const { environments } = catalog.config();
  const next = environments[environments.findIndex(({ name }) => name === address.environment) + 1];
  if (!next || !repository) return undefined;
  const destinations = destinationsIn(next, promotionNamespaces(catalog, repository.declarations, address, next));
  return (await mayProposeInAny(catalog, user, address, destinations)) ? next.name : undefined;
}
