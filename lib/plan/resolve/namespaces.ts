import { applyMergePatch, mergePatchBetween } from "@/lib/model/merge-patch";
import type { Resource } from "@/lib/model/resource";
import type { Admission } from "@/lib/model/verdict";
import { environmentIn, resourcesIn } from "@/lib/render/index/render-index";
import type { PlanItem, Resolution } from "../contract";

const isNamespace = ({ apiVersion, kind }: Resource): boolean => apiVersion === "v1" && kind === "Namespace";

function changedNamespaces(items: PlanItem[], environment: string): PlanItem[] {
  return items.filter((item) => item.environment === environment && item.after && isNamespace(item.after));
}

/**
 * The Namespaces of an environment, with those that the change itself writes first. It builds nothing more, so a lazy index gives only
 * those in plain files and in the directories that the change needed.
 */
export function namespacesIn({ index, items }: Pick<Resolution, "index"> & { items: PlanItem[] }, environment: string): Resource[] {
  const changed = changedNamespaces(items, environment).map(({ after }) => after!);
  const rendered = resourcesIn(environmentIn(index, environment).roots.values(), ({ resource }) => isNamespace(resource));
  return [...changed, ...rendered.map(({ resource }) => resource)];
}

/** The admission once the change's Namespaces are applied. A label that only the cluster has stays. */
export function withChangedNamespaces(admission: Admission, items: PlanItem[], environment: string): Admission {
  const changed = changedNamespaces(items, environment);
  if (changed.length === 0) return admission;
  const byName = new Map(admission.namespaces.map((namespace) => [namespace.metadata.name, namespace]));
  for (const { target, before, after } of changed) {
    const live = byName.get(target.name);
    byName.set(target.name, live ? applyMergePatch(live, mergePatchBetween(before, after)) : after!);
  }
  return { ...admission, namespaces: [...byName.values()] };
}
