// What an update may not do to a CRD that the cluster already serves.
import { valueAt } from "@/lib/model/resource";
import type { FieldError } from "@/lib/model/verdict";
import { invalid } from "../errors";
import { toFieldPath } from "../field-path";
import type { DecodedCrd, DecodedSpec } from "./contract";

const immutableFields = [["scope"], ["group"], ["names", "kind"], ["names", "plural"]].map((steps) => ["spec", ...steps]);

/** The cluster also remembers the storage versions before this one, but Git does not show whether those were migrated. */
function storedVersionErrors({ versions = [] }: DecodedSpec, existing: DecodedSpec): FieldError[] {
  const stored = existing.versions?.find(({ storage }) => storage)?.name;
  if (!stored || versions.some(({ name }) => name === stored)) return [];
  const detail =
    `missing from spec.versions; ${stored} was previously a storage version, and must remain in spec.versions until a storage ` +
    `migration ensures no data remains persisted in ${stored} and removes ${stored} from status.storedVersions`;
  const plain = `The cluster stores resources as ${stored}. Keep that version, with storage: false, until they have been migrated.`;
  return [{ ...invalid(toFieldPath(["status", "storedVersions", 0]), stored, detail, plain), path: ["spec", "versions"] }];
}

export function updateErrors(crd: DecodedCrd, existing: DecodedCrd): FieldError[] {
  const changed = immutableFields.flatMap((path) => {
    const [value = "", earlier = ""] = [valueAt(crd, path), valueAt(existing, path)];
    const plain = `Cannot be changed once the CRD exists. Keep ${JSON.stringify(earlier)}, or add a CRD with another name.`;
    return value === earlier ? [] : invalid(toFieldPath(path), value, "field is immutable", plain);
  });
  return [...changed, ...storedVersionErrors(crd.spec, existing.spec)];
}
