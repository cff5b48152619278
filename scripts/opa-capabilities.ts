// Writes lib/opa/capabilities.json: what the opa on PATH can do, less everything that reaches outside it.
import { writeFileSync } from "node:fs";
import { execa } from "execa";

/** The two schema functions fetch what a `$ref` names. */
const withheld = ["http.send", "net.lookup_ip_addr", "opa.runtime", "json.match_schema", "json.verify_schema"];

const { stdout } = await execa`opa capabilities --current`;
const isProse = (key: string): boolean => key === "description" || key === "categories";
const { builtins, features, future_keywords } = JSON.parse(stdout, (key, value: unknown) => (isProse(key) ? undefined : value)) as {
  builtins: { name: string; decl: object }[];
  features: string[];
  future_keywords: string[];
};
const lines = builtins
  .filter(({ name }) => !withheld.includes(name))
  .map((builtin) => JSON.stringify(builtin, (key, value: unknown) => (key === "name" && value !== builtin.name ? undefined : value)));
// Without the feature `rego_v1_import` and these keywords, opa refuses Rego v0.
const rest = {
  allow_net: [],
  features: [...features, "rego_v1_import", "rule_head_ref_string_prefixes", "rule_head_refs"],
  future_keywords: [...future_keywords, "contains", "every", "if", "in"],
};
writeFileSync("lib/opa/capabilities.json", `${JSON.stringify(rest).slice(0, -1)},"builtins":[\n${lines.join(",\n")}\n]}\n`);
