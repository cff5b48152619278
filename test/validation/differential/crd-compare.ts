// Compares the verdict on a CRD with an answer of the API server, whether that answer is live or recorded.
import { readFileSync, writeFileSync } from "node:fs";
import { brotliCompressSync, brotliDecompressSync } from "node:zlib";
import type { JsonObject } from "@/lib/model/resource";
import { validateCrd } from "@/lib/validation/crd";
import type { Cause } from "../server-verdict";

export interface CrdCase {
  topic: string;
  crd: JsonObject;
  previous?: JsonObject;
  errors: Cause[];
}

const file = new URL("recorded-crds.json.br", import.meta.url);
export const readCrdCases = (): CrdCase[] => JSON.parse(brotliDecompressSync(readFileSync(file)).toString());
export const writeCrdCases = (cases: CrdCase[]) => writeFileSync(file, brotliCompressSync(JSON.stringify(cases)));

/** Slipway shortens these: a dump of a Go struct, a compiler's report, a secret, and a message that names a default by its own path. */
const isShortened = ({ field, message }: Cause) =>
  /^Invalid value: (\[?\{"[A-Z]|"…")/.test(message) || /\.default\b|\.url$|\.caBundle$/.test(field ?? "");

/** The server stops at a request that it cannot decode, and compiles no rule while a default or a list's items are wrong. */
const stopsEarly = (errors: Cause[]) =>
  errors.some(({ field, message }) => !field || /\.default\b/.test(field) || /cannot be nullable|must be atomic/.test(message));

/** Undefined when the verdicts are the same, and each of Slipway's errors is one of the server's. The server often says a thing twice. */
async function differenceOf({ crd, previous, errors: theirs }: CrdCase) {
  const { errors, unchecked } = await validateCrd(crd, previous);
  // A typo can make a name with a leading dot, which is documented as unchecked.
  if (unchecked.some(({ rule }) => /\W\s*\.self/.test(` ${rule}`))) return undefined;
  const isTheirs = (ours: Cause) =>
    theirs.some(
      (their) => their.field === ours.field && their.reason === ours.reason && (their.message === ours.message || isShortened(their)),
    );
  const isFounded = stopsEarly(theirs) || errors.every(isTheirs);
  if (errors.length > 0 === theirs.length > 0 && isFounded && unchecked.length === 0) return undefined;
  const lines = (causes: Cause[]) => causes.map(({ field, reason, message }) => `${field} | ${reason} | ${message}`);
  return { theirs: lines(theirs), ours: lines(errors), unchecked, spec: crd.spec, previous: previous?.spec };
}

/** Each disagreement as one line, with all that is needed to reproduce it. */
export async function crdDisagreementsIn(cases: CrdCase[]) {
  const differences = await Promise.all(cases.map(differenceOf));
  return differences.flatMap((difference) => (difference ? JSON.stringify(difference) : []));
}
