import { withTimeout } from "@/lib/model/with-timeout";
import type { OfferedKind, Catalog } from "@/lib/catalog/contract";
import { everyNamespaceOf, promotionNamespaces } from "@/lib/changes/rights";
import type { Environment } from "@/lib/config/platform-config";
import type { ResourceAddress } from "@/lib/model/links";
import type { User } from "@/lib/model/user";
import type { Portal } from "../contract";

/** Thousands of namespaces take seconds to review. Past this the button is shown, and what it leads to finds out for certain. */
const patienceMs = 500;

function placesIn({ name }: Environment, namespaces: string[]): { environment: string; namespace: string }[] {
  return namespaces.map((namespace) => ({ environment: name, namespace }));
}

function mayProposeInAny(
  catalog: Catalog,
  user: User,
  { group, kind }: { group: string; kind: string },
  places: { environment: string; namespace: string }[],
): Promise<boolean> {
  const deadline = Date.now() + patienceMs;
  async function ask(): Promise<boolean> {
    for (const place of places) {
      // A button is an extra: the page still shows when a cluster cannot be asked.
      if (Date.now() > deadline || (await catalog.allows(user, "propose", { ...place, group, kind }).catch(() => false))) return true;
    }
    return false;
  }
  return withTimeout(patienceMs, ask(), true);
}

/** Those of the kinds that the user may create somewhere. */
export async function kindsToCreate({ catalog }: Portal, user: User, kinds = catalog.kinds()): Promise<OfferedKind[]> {
  const places = catalog.config().environments.flatMap((environment) => placesIn(environment, everyNamespaceOf(catalog, environment)));
  const allowed = await Promise.all(kinds.map((kind) => mayProposeInAny(catalog, user, kind, places)));
  return kinds.filter((_kind, index) => allowed[index]);
}

/** The next environment, if the user may change the resource's counterpart there, or create one. */
export async function promotionTarget({ catalog, repository }: Portal, user: User, address: ResourceAddress): Promise<string | undefined> {
  const { environments } = catalog.config();
  const next = environments[environments.findIndex(({ name }) => name === address.environment) + 1];
  if (!next || !repository) return undefined;
  const places = placesIn(next, promotionNamespaces(catalog, repository.declarations, address, next));
  return (await mayProposeInAny(catalog, user, address, places)) ? next.name : undefined;
}
