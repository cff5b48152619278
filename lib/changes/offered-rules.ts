// What the items of one change are checked against, where their kinds are on offer.
import type { Catalog } from "@/lib/catalog/contract";
import type { Environment } from "@/lib/config/platform-config";
import type { KindSchema } from "@/lib/model/kind-schema";
import type { Admission } from "@/lib/model/verdict";
import type { PlanItem } from "@/lib/plan/contract";
import { withChangedNamespaces } from "@/lib/plan/resolve/namespaces";
import type { Rules } from "./review/contract";

export type OfferedRules = (environment: Environment, kind: KindSchema, isService: boolean) => Promise<Rules>;

/** A Namespace in the change is applied with it, so its labels already decide for the other items. */
export function offeredRules(catalog: Catalog, items: PlanItem[]): OfferedRules {
  // Validators are cached by an admission's identity.
  const known = new Map<Admission, Admission>();
  function afterChange(admission: Admission, { name }: Environment): Admission {
    if (!known.has(admission)) known.set(admission, withChangedNamespaces(admission, items, name));
    return known.get(admission)!;
  }

  return async (environment, kind, isService) => {
    const admission = afterChange(catalog.admission(environment), environment);
    const platform = isService ? catalog.servicePlatform(environment) : undefined;
    return {
      kind,
      admission,
      platform: platform && { ...platform, admission: afterChange(platform.admission, environment) },
      validate: await catalog.validator(environment, kind, admission),
    };
  };
}
