import { spendOnText } from "../cost";
import { exceedsBytes, quote } from "../go/print";
import { cut } from "../go/url";
import { Scalar, attempt, compare, fail } from "../values";
import { comparisons, type Library } from "./overloads";

/** Two versions that differ only in build metadata are equal. */
class Semver extends Scalar<string> {
  readonly type = "kubernetes.Semver";

  constructor(
    readonly numbers: bigint[],
    readonly prerelease: (bigint | string)[],
  ) {
    super(`${numbers.join(".")}-${prerelease.join(".")}`);
  }
}

function firstThree(text: string): string[] {
  const parts = text.split(".");
  return parts.length > 3 ? [parts[0]!, parts[1]!, parts.slice(2).join(".")] : parts;
}

function unsigned(digits: string): bigint {
  const problem = !digits ? "invalid syntax" : digits.length > 20 || BigInt(digits) >= 2n ** 64n ? "value out of range" : undefined;
  return problem ? fail(`strconv.ParseUint: parsing ${quote(digits)}: ${problem}`) : BigInt(digits);
}

function versionNumber(text: string, name: string): bigint {
  if (/\D/.test(text)) fail(`Invalid character(s) found in ${name.toLowerCase()} number ${quote(text)}`);
  return /^0./.test(text) ? fail(`${name} number must not contain leading zeroes ${quote(text)}`) : unsigned(text);
}

function prereleasePart(text: string): bigint | string {
  if (!text) fail("Prerelease is empty");
  if (/[^a-z\d-]/i.test(text)) fail(`Invalid character(s) found in prerelease ${quote(text)}`);
  if (/\D/.test(text)) return text;
  return /^0./.test(text) ? fail(`Numeric PreRelease version must not contain leading zeroes ${quote(text)}`) : unsigned(text);
}

/** Drops a leading "v" and leading zeros, and fills in a missing minor and patch. */
function normalised(text: string): string {
  const parts = firstThree(text.replace(/^v/, "")).map((part) =>
    exceedsBytes(part, 1) ? part.replace(/^0*/, "").replace(/^(?!\d)/, "0") : part,
  );
  if (parts.length < 3 && /[+-]/.test(parts.at(-1)!)) fail("short version cannot contain PreRelease/Build meta data");
  return [...parts, "0", "0"].slice(0, 3).join(".");
}

function parse(written: string, normalise = false): Semver {
  spendOnText(written.length);
  const text = normalise ? normalised(written) : written;
  if (!text) fail("Version string empty");
  const [major, minor, rest] = firstThree(text);
  if (rest === undefined) return fail("No Major.Minor.Patch elements found");
  const [release, build] = cut(rest, "+");
  const [patch, prerelease] = cut(release, "-");
  const numbers = [versionNumber(major!, "Major"), versionNumber(minor!, "Minor"), versionNumber(patch, "Patch")];
  const version = new Semver(numbers, prerelease?.split(".").map(prereleasePart) ?? []);
  for (const part of build?.split(".") ?? []) {
    if (!part) fail("Build meta data is empty");
    if (/[^a-z\d-]/i.test(part)) fail(`Invalid character(s) found in build meta data ${quote(part)}`);
  }
  return version;
}

function compareParts(left: (bigint | string)[], right: (bigint | string)[]): number {
  for (const [index, ours] of left.slice(0, right.length).entries()) {
    const theirs = right[index]!;
    if (ours !== theirs) return typeof ours === typeof theirs ? compare(ours, theirs) : typeof ours === "bigint" ? -1 : 1;
  }
  return Math.sign(left.length - right.length);
}

function compareVersions(left: Semver, right: Semver): number {
  const releases = Number(left.prerelease.length === 0) - Number(right.prerelease.length === 0);
  return compareParts(left.numbers, right.numbers) || releases || compareParts(left.prerelease, right.prerelease);
}

const isSemver = (text: string, normalise = false): boolean => attempt(() => parse(text, normalise), undefined) instanceof Semver;
const numberAt = (index: number) => (version: Semver) => BigInt.asIntN(64, version.numbers[index]!);

export const semvers: Library = {
  "semver(string)": parse,
  "semver(string, bool)": parse,
  "isSemver(string)": isSemver,
  "isSemver(string, bool)": isSemver,
  "kubernetes.Semver major()": numberAt(0),
  "kubernetes.Semver minor()": numberAt(1),
  "kubernetes.Semver patch()": numberAt(2),
  ...comparisons("kubernetes.Semver", compareVersions),
};
