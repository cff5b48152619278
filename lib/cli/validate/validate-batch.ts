import { isCrdKind } from "@/lib/model/crd";
import { explain, isPortalError } from "@/lib/model/errors";
import type { KindSchema } from "@/lib/model/kind-schema";
import { isJsonObject, valueAt, type JsonObject } from "@/lib/model/resource";
import type { Admission, Verdict } from "@/lib/model/verdict";
import { isAddOnPolicy } from "@/lib/policy/add-ons/gather";
import { gatherAdmission } from "@/lib/policy/gather";
import { withUnknownFields } from "@/lib/validation/unknown-fields";
import { compileValidator } from "@/lib/validation/validator";
import type { SchemaSource } from "../schema/source";
import type { PendingReview } from "./add-on-findings";
import { crdChangeFindings, findCrdChange, type CrdChange } from "./crd-change";
import { findingAt, lenientRef, type Batch, type Finding, type FindingFacts, type InputResource } from "./findings";
import { KindLookup } from "./kind-lookup";
import { missingTypeFinding, verdictFindings } from "./verdict-findings";

/** How many resources ended in each way. */
export interface Summary {
  valid: number;
  invalid: number;
  unchecked: number;
  /** How many of the valid and invalid resources were checked only against OpenAPI. */
  structureOnly: number;
  /** CRDs, policies and what those read, which were used but have no schema themselves. */
  definitions: number;
}

/** One run of the command. Each batch adds to its findings and its summary. */
export interface ValidationRun {
  source?: SchemaSource;
  allowMissingSchemas?: boolean;
  findings: Finding[];
  summary: Summary;
  /** The resources that Gatekeeper's and Kyverno's policies have yet to see. */
  reviews: PendingReview[];
}

export type ValidateInput = (resource: unknown, previous?: unknown) => Verdict | Promise<Verdict>;

/** How the resources of one apiVersion and kind are checked, or why they cannot be. */
type KindCheck =
  | { validate: ValidateInput; schema: KindSchema; structureOnly: boolean; crdChange?: CrdChange }
  | { validate?: undefined; noSchema: FindingFacts };

const definitionKinds = /^(admissionregistration\.k8s\.io\/ValidatingAdmissionPolicy(Binding)?|\/Namespace)$/;
const encrypted: FindingFacts = { severity: "unchecked", reason: "Encrypted", plain: "This is encrypted with SOPS, so it is not checked." };

export function emptySummary(): Summary {
  return { valid: 0, invalid: 0, unchecked: 0, structureOnly: 0, definitions: 0 };
}

async function prepareKind(apiVersion: string, kind: string, batch: Batch, admission: Admission, run: ValidationRun): Promise<KindCheck> {
  try {
    const lookup = new KindLookup(batch.definitions, run.source);
    const schema = await lookup.find(apiVersion, kind);
    if (!schema) return { noSchema: await lookup.explainMissing(apiVersion, kind, run.allowMissingSchemas) };
    if (isCrdKind(apiVersion, kind)) {
      return { validate: await (await import("@/lib/validation/crd")).compileCrdKind(schema, admission), schema, structureOnly: false };
    }
    const validate = await compileValidator(schema, admission);
    const structureOnly = schema.openApi !== undefined && !(await import("@/lib/validation/native/validator")).hasRules(schema);
    return { validate, schema, structureOnly, crdChange: schema.crd && (await findCrdChange(schema.crd, batch)) };
  } catch (error) {
    if (!isPortalError(error, "invalid") && !(error instanceof TypeError)) throw error;
    const plain = `${kind} cannot be checked, since its CRD or a policy is malformed: ${explain(error)}`;
    return { noSchema: { severity: "error", reason: "NoSchema", plain } };
  }
}

async function checkResource(input: InputResource, validate: ValidateInput, crdChange: CrdChange | undefined): Promise<Finding[]> {
  const { resource, previous, unselected } = input;
  const verdict = unselected ? undefined : withUnknownFields(await validate(resource, previous), input.unknownFields);
  const findings = verdict ? await verdictFindings(input, verdict) : [];
  const broken = crdChange && previous ? await crdChangeFindings(input, crdChange, verdict?.errors ?? []) : [];
  // A value that this very change forbids is an error, so the warning that it may stay would contradict it.
  return [...findings.filter(({ severity, field }) => severity !== "warning" || !broken.some((each) => each.field === field)), ...broken];
}

export async function validateBatch(batch: Batch, run: ValidationRun): Promise<void> {
  if (batch.resources.length === 0) return;
  const { findings, summary } = run;
  const admission = gatherAdmission({ documents: batch.definitions });
  const params = new Set<unknown>(admission.params);
  const checks = new Map<string, KindCheck>();

  for (const input of batch.resources) {
    const { resource, unselected } = input;
    const { apiVersion, kind } = isJsonObject(resource) ? resource : ({} as JsonObject);
    if (typeof apiVersion !== "string" || typeof kind !== "string" || !apiVersion || !kind) {
      findings.push(await missingTypeFinding(input));
      summary.invalid++;
      continue;
    }
    const type = `${apiVersion} ${kind}`;
    if (!checks.has(type)) checks.set(type, await prepareKind(apiVersion, kind, batch, admission, run));
    const check = checks.get(type)!;
    const isEncrypted = valueAt(resource, ["sops", "mac"]) !== undefined;
    const isChecked = check.validate && !isEncrypted;
    if (unselected && !isChecked) continue;
    const isDefinition =
      !check.validate && (definitionKinds.test(`${lenientRef(resource).group}/${kind}`) || params.has(resource) || isAddOnPolicy(resource));

    const own: Finding[] = [];
    if (isEncrypted) own.push(await findingAt(input, encrypted));
    else if (check.validate) own.push(...(await checkResource(input, check.validate, check.crdChange)));
    else if (!isDefinition) own.push(await findingAt(input, check.noSchema, ["kind"]));
    for (const finding of own) findings.push(finding);

    const isInvalid = own.some(({ severity, reason }) => severity === "error" && reason !== "NoSchema");
    const countedAs = isInvalid ? "invalid" : isDefinition ? "definitions" : isChecked ? "valid" : "unchecked";
    if (isInvalid || !unselected) summary[countedAs]++;
    if (admission.addOns && !unselected && !isEncrypted) run.reviews.push({ ...check, input, admission, countedAs });
    if (isChecked && check.structureOnly && !unselected) summary.structureOnly++;
  }
}
