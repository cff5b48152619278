// Kubernetes' rules for names, shared by the metadata checks and CEL's format library.
import { exceedsBytes } from "./go/print";

export interface NameProblem {
  /** In the API server's words. */
  message: string;
  /** The limit, when the problem is that the name is too long. */
  maxLength?: number;
}

export type NameRule = (name: string) => NameProblem[];

const label = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const qualified = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]";
const alphanumericEnds = "and must start and end with an alphanumeric character";
const qualifiedCharacters = `alphanumeric characters, '-', '_' or '.', ${alphanumericEnds}`;

function withExamples(requirement: string, source: string, examples: string[]): string {
  return `${requirement} (e.g. ${examples.map((example) => `'${example}', `).join(" or ")}regex used for validation is '${source}')`;
}

export function nameRule(maxLength: number, source: string, requirement: string, examples: string[]): NameRule {
  const pattern = new RegExp(`^${source}$`);
  return (name) => {
    const problems: NameProblem[] = exceedsBytes(name, maxLength)
      ? [{ message: `must be no more than ${maxLength} characters`, maxLength }]
      : [];
    if (!pattern.test(name)) problems.push({ message: withExamples(requirement, source, examples) });
    return problems;
  };
}

export const dnsSubdomain = nameRule(
  253,
  `${label}(\\.${label})*`,
  `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', ${alphanumericEnds}`,
  ["example.com"],
);

const plainLabel = nameRule(
  63,
  label,
  `a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', ${alphanumericEnds}`,
  ["my-name", "123-abc"],
);

export function dnsLabel(name: string): NameProblem[] {
  const problems = plainLabel(name);
  const onlyDotsAreWrong = name.includes(".") && dnsSubdomain(name).every(({ maxLength }) => maxLength !== undefined);
  return onlyDotsAreWrong ? problems.with(-1, { message: "must not contain dots" }) : problems;
}

export const dns1035Label = nameRule(
  63,
  "[a-z]([-a-z0-9]*[a-z0-9])?",
  "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, " +
    "and end with an alphanumeric character",
  ["my-name", "abc-123"],
);

export const labelValue = nameRule(63, `(${qualified})?`, `a valid label must be an empty string or consist of ${qualifiedCharacters}`, [
  "MyValue",
  "my_value",
  "12345",
]);

const qualifiedExamples = ["MyName", "my.name", "123-abc"];
const namePart = nameRule(63, qualified, `must consist of ${qualifiedCharacters}`, qualifiedExamples);

export function qualifiedName(text: string): NameProblem[] {
  const parts = text.split("/");
  if (parts.length > 2) {
    const requirement = withExamples(`a qualified name must consist of ${qualifiedCharacters}`, qualified, qualifiedExamples);
    return [{ message: `${requirement} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')` }];
  }
  const name = parts.pop()!;
  const [prefix] = parts;
  const empty = { message: "must be non-empty" };
  const inPart = (part: string, problems: NameProblem[]): NameProblem[] =>
    problems.map((problem) => ({ ...problem, message: `${part} part ${problem.message}` }));
  const ofPrefix = prefix === undefined ? [] : prefix ? dnsSubdomain(prefix) : [empty];
  return [...inPart("prefix", ofPrefix), ...inPart("name", name ? namePart(name) : [empty, ...namePart(name)])];
}

/** A prefix may end in a dash. The API server masks the dash together with the character before it, so that character is not checked. */
export function asPrefix(rule: NameRule): NameRule {
  return (name) => rule(name.length > 1 && name.endsWith("-") ? `${name.slice(0, -2)}a` : name);
}
