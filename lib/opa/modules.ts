// Gatekeeper compiles each template alone. Here they share one run of opa, so each gets packages of its own.
import type { RegoProgram } from "@/lib/policy/add-ons/contract";

/** What only the cluster knows. A query that reads one of these prints its name, and its answer is then not used. */
export const unknowns = {
  inventory: "It looks up other objects in the cluster.",
  requester: "It depends on who applies the change, which is the syncer and not you.",
  service: "It calls another service.",
};

export const markPattern = /^slipway-unknown (\d+) (inventory|requester|service)$/gm;

const reads = (name: keyof typeof unknowns): string => `input.undefined if print("slipway-unknown", data.query, "${name}")`;

/** These are Rego v1. */
export const sharedModules = {
  inventory: `package inventory\ncluster := ${reads("inventory")}\nnamespace := ${reads("inventory")}\n`,
  unknown: `package unknown\nuserInfo := ${reads("requester")}\ncall(_) := ${reads("service")}\n`,
};

const comment = "#.*";
const text = String.raw`"(?:\\.|[^"\\\n])*"|` + "`[^`]*`";
const packageLine = String.raw`^[ \t]*package[ \t]+[^\s#]+`;
const reference = String.raw`(?<![\w.])(?:data\.lib\b|data\["lib"\]|input\.review\.userInfo\b|(?:http\.send|net\.lookup_ip_addr|external_data)(?=\())`;
const tokens = new RegExp([comment, text, packageLine, reference].join("|"), "gm");

function rewrite(source: string, root: string, isLibrary: boolean): string {
  return source.replace(/^\uFEFF/, "").replace(tokens, (token) => {
    if (/^[#"`]/.test(token)) return token.startsWith("#") ? "" : token;
    if (token.startsWith("data")) return `data.${root}.lib`;
    if (token.startsWith("input")) return "data.unknown.userInfo";
    const name = /package\s+(.*)/.exec(token)?.[1];
    return name ? `package ${root}.${isLibrary ? name : "template"}` : "data.unknown.call";
  });
}

/** The template's modules under `data.ROOT`, with their lines where they were. Undefined if it reads the requester in a way that is not followed. */
export function modulesOf({ rego, libs }: RegoProgram, root: string): string[] | undefined {
  const modules = [rewrite(rego, root, false), ...libs.map((lib) => rewrite(lib, root, true))];
  return modules.some((module) => /(?<!data\.unknown)\.userInfo\b|"userInfo"/.test(module)) ? undefined : modules;
}

/** Gives `[query, message]` for each violation of the template's queries, which are `[query, review, parameters]` in `input.queries`. */
export function driverOf(root: string): string {
  return `package driver
violations contains [query, violation.msg] if {
  some [query, review, parameters] in input.queries.${root}
  given := {"review": input.reviews[review], "parameters": input.parameters[parameters]}
  data.${root}.template.violation[violation] with input as given with data.query as query
}
`;
}
