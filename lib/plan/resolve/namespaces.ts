import type { Resource } from "@/lib/model/resource";
import { environmentIn, resourcesIn } from "@/lib/render/index/render-index";
import type { PlanItem, Resolution } from "../contract";

const isNamespace = ({ apiVersion, kind }: Resource): boolean => apiVersion === "v1" && kind === "Namespace";

/**
 * The Namespaces of an environment, with those that the change itself writes first. It builds nothing more, so a lazy index gives only
 * those in plain files and in the directories that the change needed.
 */
export function namespacesIn({ index, items }: Pick<Resolution, "index"> & { items: PlanItem[] }, environment: string): Resource[] {
  const changed = items.flatMap((item) => (item.environment === environment && item.after && isNamespace(item.after) ? [item.after] : []));
  const rendered = resourcesIn(environmentIn(index, environment).roots.values(), ({ resource }) => isNamespace(resource));
  return [...changed, ...rendered.map(({ resource }) => resource)];
}
