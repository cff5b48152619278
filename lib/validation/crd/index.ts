// The API server's verdict on a CustomResourceDefinition itself. Import it on demand: it brings the CEL type checker and RE2.
import { deepEqual } from "fast-equals";
import type { KindSchema } from "@/lib/model/kind-schema";
import { isJsonObject, type JsonObject, type Resource } from "@/lib/model/resource";
import { noFindings, type Admission, type Verdict } from "@/lib/model/verdict";
import { invalid } from "../errors";
import { childPath, formatField, toFieldPath, type FieldPath } from "../field-path";
import { compilePoliciesFor, schemaThenPolicies } from "../validator";
import type { CrdError, CrdVerdict, DecodedCrd, DecodedVersion } from "./contract";
import { conversionErrors } from "./conversion";
import { decodeCrd } from "./decode";
import { renamed } from "./errors";
import { identityErrors } from "./names";
import { checkSchema } from "./schema";
import { updateErrors } from "./update";
import { columnErrors, selectableFieldErrors, subresourceErrors, versionListErrors, versionsPath } from "./versions";

type CheckPart = (version: DecodedVersion, at: FieldPath) => CrdError[] | Promise<CrdError[]>;

function isShared(versions: DecodedVersion[], part: keyof DecodedVersion): boolean {
  return versions.length > 0 && versions.every((version) => deepEqual(version[part], versions[0]![part]));
}

/** The server looks for the schema only where it keeps the selectable fields: with `spec` if they are shared, and otherwise with the version. */
function checkSelectableFields(versions: DecodedVersion[]): CheckPart {
  const hasOneSchema = isShared(versions, "schema");
  if (hasOneSchema === isShared(versions, "selectableFields")) return selectableFieldErrors;
  const [detail, plain] = hasOneSchema
    ? [
        "may only be set when `version.schema.openAPIV3Schema` is not included",
        "Versions with one schema must have the same selectableFields.",
      ]
    : [
        "may only be set when validations.schema is included",
        "Kubernetes refuses the same selectableFields in all versions unless their schemas are the same too. Leave them out of one version.",
      ];
  return ({ selectableFields }, at) => (selectableFields ? [invalid(at, "", detail, plain)] : []);
}

/** A part that is the same in every version is checked once, and the server then names it as a field of `spec`. */
async function partErrors(versions: DecodedVersion[], part: keyof DecodedVersion, check: CheckPart): Promise<CrdError[]> {
  const pathIn = (index: number): FieldPath => childPath(childPath(versionsPath, index), part);
  if (!isShared(versions, part)) {
    return (await Promise.all(versions.map(async (version, index) => check(version, pathIn(index))))).flat();
  }
  const withStatus = versions.find(({ subresources }) => subresources?.status && part === "schema");
  return renamed(
    await check(withStatus ?? versions[0]!, pathIn(0)),
    formatField(pathIn(0)),
    `spec.${part === "schema" ? "validation" : part}`,
  );
}

function pruningErrors({ spec }: DecodedCrd): CrdError[] {
  if (!spec.preserveUnknownFields) return [];
  const detail = "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead";
  const plain = "Remove this, and put x-kubernetes-preserve-unknown-fields: true where the schema should keep unknown fields.";
  return [{ ...invalid(toFieldPath(["spec", "preserveUnknownFields"]), true, detail, plain), waiver: "no pruning" }];
}

async function check(resource: JsonObject, existing?: DecodedCrd): Promise<CrdVerdict & { crd: DecodedCrd }> {
  const verdict: CrdVerdict = noFindings();
  const crd = decodeCrd(verdict, resource);
  if (verdict.errors.length > 0) return { ...verdict, crd };
  const { versions = [], conversion } = crd.spec;
  const schemaErrors: CheckPart = async ({ schema, subresources }, at) => {
    if (!schema?.openAPIV3Schema) return [];
    const { errors, unchecked } = await checkSchema(
      schema.openAPIV3Schema,
      childPath(at, "openAPIV3Schema"),
      Boolean(subresources?.status),
    );
    verdict.unchecked.push(...unchecked);
    return errors;
  };
  const errors = [
    ...identityErrors(crd, existing !== undefined),
    ...versionListErrors(versions),
    ...(await partErrors(versions, "schema", schemaErrors)),
    ...(await partErrors(versions, "subresources", subresourceErrors)),
    ...(await partErrors(versions, "additionalPrinterColumns", columnErrors)),
    ...(await partErrors(versions, "selectableFields", checkSelectableFields(versions))),
    ...conversionErrors(conversion, existing?.spec),
    ...pruningErrors(crd),
    ...(existing ? updateErrors(crd, existing) : []),
  ];
  return { ...verdict, errors, crd };
}

/** `previous` is the CRD as it was. If no cluster could have held that, the new one is checked as a creation. */
export async function validateCrd(resource: JsonObject, previous?: JsonObject): Promise<CrdVerdict> {
  const before = previous && (await check(previous));
  const existing = before?.errors.every(({ waiver }) => waiver) ? before : undefined;
  const { errors, warnings, unchecked } = await check(resource, existing?.crd);
  const waivers = new Set(existing?.errors.map(({ waiver }) => waiver));
  const waived = errors
    .filter(({ waiver }) => waivers.has(waiver))
    .map((error) => ({ ...error, plain: `Only a cluster that already has this CRD accepts this. ${error.plain}` }));
  return { errors: errors.filter(({ waiver }) => !waivers.has(waiver)), warnings: [...warnings, ...waived], unchecked };
}

/** Like `compileValidator`, for the kind CustomResourceDefinition. The verdict is a promise, because defaults may have rules to compile. */
export async function compileCrdKind(
  kind: KindSchema,
  admission?: Admission,
): Promise<(crd: unknown, previous?: unknown) => Promise<Verdict>> {
  const admit = await compilePoliciesFor(kind, admission);
  return async (crd, previous) => {
    const verdict = { ...(await validateCrd(crd as JsonObject, isJsonObject(previous) ? previous : undefined)), object: crd as Resource };
    const request = { resource: verdict.object, previous: previous as Resource | undefined };
    return schemaThenPolicies(() => ({ verdict, request }), admit)(crd, previous);
  };
}
