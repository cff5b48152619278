import type { Catalog, Notice } from "@/lib/catalog/contract";
import type { Changes } from "@/lib/changes/contract";
import type { Clusters } from "@/lib/cluster/contract";
import { noRepository } from "./change-guards";
import type { IndexedSource, Repository } from "./repository";

interface NoticeSources {
  catalog: Catalog;
  changes: Changes;
  clusters: Clusters;
  source?: IndexedSource;
  repository?: Repository;
  hasSignIn: boolean;
}

function accessNotices(catalog: Catalog, clusters: Clusters): Notice[] {
  const found: Notice[] = [];
  if (catalog.config().environments.some(({ cluster }) => !clusters.get(cluster))) {
    found.push({ message: "Permissions come from the cluster, so nobody has any in an environment without one." });
  }
  const unreachable = catalog.unreachable().join(", ");
  if (unreachable) {
    const remedy = "Services and changes there are hidden, and none can be proposed, until it answers.";
    found.push({ message: `Permissions in ${unreachable} cannot be checked, because the cluster does not answer.`, remedy });
  }
  return found;
}

/** The banners that say what is missing or wrong in the set-up. */
export function noticesOf({ catalog, changes, clusters, source, repository, hasSignIn }: NoticeSources): Notice[] {
  const trouble = changes.trouble();
  const ofRepository = source?.notices() ?? [noRepository];
  const ofForge =
    trouble && !repository?.mirror.trouble() ? [{ message: "Pull requests cannot be followed at the moment.", remedy: trouble }] : [];
  return [...ofRepository, ...ofForge, ...catalog.notices(), ...(hasSignIn ? accessNotices(catalog, clusters) : [])];
}
