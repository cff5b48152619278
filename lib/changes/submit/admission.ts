import type { OfferedKind, Catalog } from "@/lib/catalog/contract";
import { environmentNamed } from "@/lib/config/platform-config";
import type { PlanOptions } from "@/lib/render/contract";
import { PortalError } from "@/lib/model/errors";
import type { Resource } from "@/lib/model/resource";
import type { Admission, Validate, Verdict } from "@/lib/model/verdict";
import { compileAdmission, compileWithAdmission } from "@/lib/validation";
import { offeredKind } from "../rights";

export type Resolved = Parameters<PlanOptions["judge"]>[0];

const validators = new WeakMap<OfferedKind, WeakMap<Admission, Promise<Validate>>>();

export function validatorFor(catalog: Catalog, environment: string, kind: OfferedKind): Promise<Validate> {
  const admission = catalog.admission(environmentNamed(catalog.config(), environment));
  const ofKind = validators.get(kind) ?? new WeakMap<Admission, Promise<Validate>>();
  validators.set(kind, ofKind);
  if (!ofKind.has(admission)) ofKind.set(admission, compileWithAdmission(kind.crd, admission));
  return ofKind.get(admission)!;
}

/** A deletion meets no schema, but a policy can forbid it. Policies see the stored object, with its defaults. */
async function judgeDeletion(catalog: Catalog, environment: string, kind: OfferedKind, object: Resource): Promise<Verdict> {
  const policies = await compileAdmission(catalog.admission(environmentNamed(catalog.config(), environment)));
  const versions = kind.crd.spec.versions.map(({ name }) => name);
  return { ...policies({ previous: object, plural: kind.plural, namespaced: kind.namespaced, versions }), object };
}

/** Throws what the API server would refuse. */
export async function admit(catalog: Catalog, environment: string, { target, before, after }: Resolved): Promise<Verdict> {
  const kind = offeredKind(catalog, target);
  const validate = await validatorFor(catalog, environment, kind);
  const verdict = after ? validate(after, before) : await judgeDeletion(catalog, environment, kind, validate(before).object);
  const { errors } = verdict;
  if (errors.length === 0) return verdict;
  const causes = errors.slice(0, 3).map(({ field, plain }) => (field ? `${field}: ${plain}` : plain));
  throw new PortalError("invalid", { message: `The cluster would refuse this. ${causes.join(" ")}`, errors });
}
