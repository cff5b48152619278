// The labels with which a namespace chooses its Pod Security levels.
import type { FieldError } from "@/lib/model/verdict";

const prefix = "pod-security.kubernetes.io/";
const levels = ["privileged", "baseline", "restricted"] as const;
const versionPattern = /^(?:latest|v1\.(0|[1-9]\d*))$/;

export interface Standard {
  level: (typeof levels)[number];
  /** As it is written, such as `latest` or `v1.30`. */
  version: string;
  minor: number;
}

/** As in the API server, a level that is misspelt enforces the strictest standard, and warns of nothing. */
export function standardOf(labels: Record<string, string> | undefined, mode: "enforce" | "warn"): Standard {
  const written = labels?.[prefix + mode] ?? "privileged";
  const [version = "latest", minor] = versionPattern.exec(labels?.[`${prefix}${mode}-version`] ?? "") ?? [];
  const level = levels.find((known) => known === written) ?? (mode === "enforce" ? "restricted" : "privileged");
  return { level, version, minor: minor === undefined ? Infinity : Number(minor) };
}

/** The API server refuses a Namespace whose levels or versions it cannot read. */
export function labelErrors(labels: Record<string, string> | undefined): FieldError[] {
  return Object.entries(labels ?? {}).flatMap(([key, value]) => {
    const [isOurs, isVersion] = /^pod-security\.kubernetes\.io\/(?:enforce|warn|audit)(-version)?$/.exec(key) ?? [];
    if (!isOurs || (isVersion ? versionPattern.test(value) : levels.some((level) => level === value))) return [];
    return {
      field: `metadata.labels[${key}]`,
      path: ["metadata", "labels", key],
      reason: "FieldValueInvalid",
      message: `Invalid value: ${JSON.stringify(value)}: ${isVersion ? 'must be "latest" or "v1.x"' : `must be one of ${levels.join(", ")}`}`,
      plain: isVersion ? 'Must be "latest", or a version such as "v1.34".' : 'Must be "privileged", "baseline" or "restricted".',
    };
  });
}
