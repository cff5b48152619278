// Compares the validator's verdict with an answer of the API server, whether that answer is live or recorded.
import { deepEqual } from "fast-equals";
import type { Crd } from "@/lib/model/crd";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import type { Resource } from "@/lib/model/resource";
import type { Admission, Verdict } from "@/lib/model/verdict";
import { compileChangeValidator } from "@/lib/validation/change";
import type { Cause } from "../server-verdict";

export interface Answer {
  errors: Cause[];
  warnings: string[];
  /** What the server would store, without its metadata. Absent when it refused, and for a deletion. */
  stored?: unknown;
}

export interface Case {
  before?: Resource;
  after?: Resource;
  answer: Answer;
}

/** The cases for one CRD and one set of policies. */
export interface Suite {
  topic: string;
  crd: Crd;
  admission?: Admission;
  cases: Case[];
}

export const validatorFor = ({ crd, admission }: Pick<Suite, "crd" | "admission">) =>
  compileChangeValidator(kindSchemaOfCrd(crd), admission);

export const withoutMetadata = (object: Resource): unknown => JSON.parse(JSON.stringify({ ...object, metadata: undefined }));

const isDenial = ({ message }: Cause) => message.startsWith("ValidatingAdmissionPolicy");
const lineOf = (cause: Cause) => (isDenial(cause) ? cause.message : `${cause.field} | ${cause.reason} | ${cause.message}`);

/** Undefined when they agree. The server stops at unknown fields and at the first policy that denies, so the validator may then say more. */
export function differenceOf(answer: Answer, verdict: Verdict) {
  const stopsEarly = answer.errors[0]?.reason === "UnknownField";
  const errors = verdict.errors.filter(({ reason }) => !stopsEarly || reason === "UnknownField");
  // The notes on values that the schema excused are Slipway's own.
  const warnings = verdict.warnings
    .filter(({ ratcheted, rule }) => !ratcheted || rule)
    .map(({ field, message }) => (/^(Validation failed|\.metadata)| is deprecated/.test(message) ? message : `${field}: ${message}`));
  const accepted = answer.errors.length === 0;
  const theirs = [...answer.errors.map(lineOf), ...(accepted ? answer.warnings : [])];
  const ours = [...errors.map(lineOf), ...(accepted ? warnings : []), ...verdict.unchecked.map(({ why }) => why)];
  const onlyTheirs = theirs.filter((line) => !ours.includes(line));
  const onlyOurs = answer.errors.some(isDenial) ? [] : ours.filter((line) => !theirs.includes(line));
  const stored = [answer.stored, withoutMetadata(verdict.object)];
  const storedDiffers = answer.stored !== undefined && !deepEqual(stored[0], stored[1]);
  return onlyTheirs.length + onlyOurs.length > 0 || storedDiffers ? { onlyTheirs, onlyOurs, ...(storedDiffers && { stored }) } : undefined;
}

/** The first few disagreements, each as one line with all that is needed to reproduce it. */
export async function disagreementsIn(suites: Suite[]): Promise<string[]> {
  const found: string[] = [];
  for (const { crd, admission, cases } of suites) {
    const validate = await validatorFor({ crd, admission });
    for (const { before, after, answer } of cases) {
      const difference = differenceOf(answer, validate(before, after));
      if (difference && found.length < 3) found.push(JSON.stringify({ ...difference, before, after, admission, crd }));
    }
  }
  return found;
}
