// The two steps of a request to the API server: the kind's schema, and then the admission policies.
import type { KindSchema } from "@/lib/model/kind-schema";
import type { Resource } from "@/lib/model/resource";
import { noFindings, type Admission, type Validate, type Verdict } from "@/lib/model/verdict";
import { compilePolicies } from "@/lib/policy/engines";
import type { AdmissionRequest, Admit } from "@/lib/policy/engine";
import { compileCrdValidator } from "./custom-resource";
import { withRatchetNotes } from "./ratchet-notes";

export interface SchemaResult {
  verdict: Verdict;
  /** The new and old object as policies see them. Absent when the resource cannot be decoded. */
  request?: { resource: Resource; previous?: Resource; lacksDefaults?: boolean };
}

export type ValidateSchema = (resource: unknown, previous?: unknown) => SchemaResult;

export type AdmitKind = (objects: Pick<AdmissionRequest, "resource" | "previous" | "lacksDefaults">) => ReturnType<Admit>;

function withoutSchema({ kind }: KindSchema): ValidateSchema {
  const unchecked = [{ field: "", rule: "schema", why: `There is no schema for ${kind}, so a misspelt or wrong field goes unnoticed.` }];
  return (resource, previous) => {
    const request = { resource: resource as Resource, previous: previous as Resource | undefined };
    return { verdict: { errors: [], warnings: [], unchecked, object: request.resource }, request };
  };
}

/** The code for native kinds loads on demand, so that a form for a custom resource does not download it. */
export async function compileSchema(kind: KindSchema): Promise<ValidateSchema> {
  if (!kind.crd && !kind.openApi) return withoutSchema(kind);
  return kind.crd
    ? withRatchetNotes(await compileCrdValidator(kind.crd))
    : (await import("./native/validator")).compileNativeValidator(kind);
}

export async function compilePoliciesFor(kind: KindSchema, admission: Admission | undefined): Promise<AdmitKind> {
  const { plural, namespaced, crd } = kind;
  if (!admission || !plural) return noFindings;
  const admit = await compilePolicies(admission, kind);
  const versions = crd?.spec.versions.map(({ name }) => name);
  return (objects) => admit({ lacksDefaults: !crd, ...objects, plural, namespaced, versions });
}

/** As in the API server, policies see only a resource that the schema accepts. */
export function schemaThenPolicies(validateSchema: ValidateSchema, admit: AdmitKind): Validate {
  return (resource, previous) => {
    const { verdict, request } = validateSchema(resource, previous);
    if (!request || verdict.errors.length > 0) return verdict;
    const { errors, warnings, unchecked } = admit(request);
    return {
      errors,
      warnings: [...verdict.warnings, ...warnings],
      unchecked: [...verdict.unchecked, ...unchecked],
      object: verdict.object,
    };
  };
}

/** Gives the verdict on creating or updating a resource of this kind. Without `admission`, only the schema is checked. */
export async function compileValidator(kind: KindSchema, admission?: Admission): Promise<Validate> {
  return schemaThenPolicies(...(await Promise.all([compileSchema(kind), compilePoliciesFor(kind, admission)])));
}
