// With --base, finds the existing resources that a change to their CRD makes invalid.
import { deepEqual } from "fast-equals";
import { isCrd, type Crd } from "@/lib/model/crd";
import type { FieldError, Validate } from "@/lib/model/verdict";
import { compile, isRulesSkippedNotice } from "@/lib/validation";
import type { Batch, Finding, InputResource } from "./findings";
import { fieldFinding } from "./verdict-findings";

/** Validators without policies, for the new CRD and for the old one if it existed. */
export interface CrdChange {
  now: Validate;
  before?: Validate;
}

/** Undefined when the CRD is the same as at --base, or is not among the batch's own definitions. */
export async function findCrdChange(crd: Crd, { definitions, earlierDefinitions }: Batch): Promise<CrdChange | undefined> {
  if (!earlierDefinitions) return undefined;
  const earlier = (earlierDefinitions as unknown[])
    .filter(isCrd)
    .filter(({ spec }) => spec.group === crd.spec.group && spec.names.kind === crd.spec.names.kind);
  if (earlier.some(({ spec }) => deepEqual(spec, crd.spec)) || !(definitions as unknown[]).includes(crd)) return undefined;
  return { now: await compile(crd), before: earlier[0] && (await compile(earlier[0]).catch(() => undefined)) };
}

/** Ratcheting lets an unchanged resource stay in the cluster, but it could not be created again, for example in a new cluster. */
export async function crdChangeFindings(
  input: InputResource,
  { now, before }: CrdChange,
  alreadyReported: FieldError[],
): Promise<Finding[]> {
  const keyOf = ({ field, reason, message }: FieldError): string => `${field}\n${reason}\n${message}`;
  const known = new Set([...alreadyReported, ...(before?.(input.resource).errors ?? [])].map(keyOf));
  const findings = now(input.resource)
    .errors.filter((error) => !known.has(keyOf(error)) && !isRulesSkippedNotice(error))
    .map((error) => fieldFinding(input, "error", error));
  return (await Promise.all(findings)).map((finding) => ({
    ...finding,
    plain: `The change to its CRD makes this existing resource invalid. ${finding.plain}`,
  }));
}
