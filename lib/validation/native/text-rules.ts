// The rules for names and other text that many native fields share.
import { exceedsBytes } from "@/lib/cel/go/print";
import { asPrefix, dns1035Label, dnsLabel, dnsSubdomain, labelValue, nameRule, qualifiedName, type NameProblem } from "@/lib/cel/names";
import { pathSegmentNaming, type Naming } from "../metadata";
import { plainNames } from "../plain-messages";
import type { TextRule } from "./field";

export const label: TextRule = { problems: dnsLabel, plain: plainNames.label };
export const letterFirstLabel: TextRule = { problems: dns1035Label, plain: plainNames.letterFirstLabel };
export const subdomain: TextRule = { problems: dnsSubdomain, plain: plainNames.subdomain };
export const labelText: TextRule = { problems: labelValue, plain: plainNames.labelValue };
export const pathSegment: TextRule = { problems: pathSegmentNaming.name, plain: pathSegmentNaming.plain as string };

/** Some kinds have stricter names than a subdomain, because a name ends up in a host name. */
export function namingOf({ problems, plain }: TextRule): Naming {
  return { name: problems, prefix: asPrefix(problems), plain };
}

export const qualified: TextRule = {
  problems: qualifiedName,
  plain: 'Use only letters, digits, hyphens, underscores and dots, after an optional lowercase prefix such as "example.com/".',
};

function problemsAmong(candidates: [isBroken: boolean, message: string, maxLength?: number][]): NameProblem[] {
  return candidates.filter(([isBroken]) => isBroken).map(([, message, maxLength]) => ({ message, maxLength }));
}

export const portName: TextRule = {
  problems: (name) =>
    problemsAmong([
      [exceedsBytes(name, 15), "must be no more than 15 characters", 15],
      [!/^[-a-z0-9]+$/.test(name), "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)"],
      [!/[a-z]/.test(name), "must contain at least one letter (a-z)"],
      [name.includes("--"), "must not contain consecutive hyphens"],
      [name.startsWith("-") || name.endsWith("-"), "must not begin or end with a hyphen"],
    ]),
  plain: "A port's name has lowercase letters, and may have digits and single hyphens inside. A port's number takes no quotes.",
};

const keyCharacters = nameRule(253, "[-._a-zA-Z0-9]+", "a valid config key must consist of alphanumeric characters, '-', '_' or '.'", [
  "key.name",
  "KEY_NAME",
  "key-name",
]);

export const configKey: TextRule = {
  problems: (key) => [
    ...keyCharacters(key),
    ...problemsAmong([
      [key === "." || key === "..", `must not be '${key}'`],
      [key !== ".." && key.startsWith(".."), "must not start with '..'"],
    ]),
  ],
  plain: "A key may have only letters, digits, hyphens, underscores and dots, and must not start with two dots.",
};

export const variableName: TextRule = {
  problems: (name) =>
    /^[ -<>-~]*$/.test(name)
      ? []
      : [{ message: "a valid environment variable name must consist only of printable ASCII characters other than '='" }],
  plain: 'Use only printable ASCII characters, and no "=".',
};

export const headerName: TextRule = {
  problems: nameRule(Infinity, "[-A-Za-z0-9]+", "a valid HTTP header must consist of alphanumeric characters or '-'", ["X-Header-Name"]),
  plain: "Use only letters, digits and hyphens.",
};

export const percentage: TextRule = {
  problems: nameRule(Infinity, "[0-9]+%", "a valid percent string must be a numeric string followed by an ending '%'", ["1%", "93%"]),
  plain: 'Must be a whole number without quotes, or a percentage such as "25%".',
};

export const noBacksteps: TextRule = {
  problems: (path) => (path.split("/").includes("..") ? [{ message: "must not contain '..'" }] : []),
  plain: 'Must not step up with "..".',
};

export const relativePath: TextRule = {
  problems: (path) => [...(path.startsWith("/") ? [{ message: "must be a relative path" }] : []), ...noBacksteps.problems(path)],
  plain: 'Must be a path inside the volume: it must not start with "/", nor step up with "..".',
};

/** Kubernetes keeps the names that start with two dots for itself. */
export const filePath: TextRule = {
  problems: (path) => [
    ...relativePath.problems(path),
    ...(path.startsWith("..") && !path.startsWith("../") ? [{ message: "must not start with '..'" }] : []),
  ],
  plain: 'Must be a path inside the volume: it must not start with "/" or "..", nor step up with "..".',
};
