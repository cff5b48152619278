// Flux writes a resource as YAML, substitutes in that text and parses it again. Here each field goes through the same steps by itself,
// which leaves the other fields untouched and lets an error name its field. A quote or brace that is left open is
// therefore refused, even where Flux would run on into the next field and find it closed there.
import { wellFormed } from "@/lib/cel/go/print";
import { readManifests } from "@/lib/manifests/read";
import { isPortalError, PortalError } from "@/lib/model/errors";
import { formatPath, isJsonObject, valueAt, type Json, type JsonObject, type Path, type Resource } from "@/lib/model/resource";
import { optsOutOfSubstitution } from "./variables";
import { compareKeys, goYamlKey, goYamlString, indentOfEntries, positionOfField, type Position } from "../go-yaml";
import { evaluateParts, parseEnvsubst, type LookUp } from "./envsubst";

export interface Variables {
  values: Record<string, string>;
  /** A Secret or an object outside Git may define others. "optional": only an optional one may. */
  others: "none" | "optional" | "unknown";
}

const substitutable = /\$[${]/;

export function hasUnresolvedVariable(value: Json | undefined): boolean {
  return typeof value === "string" && value.includes("${") && value.includes("}", value.indexOf("${"));
}

/** Without a single variable Flux skips substitution, so defaults and `$$` stay as written. An optional source counts as absent. */
export function runsSubstitution({ values, others }: Variables): boolean {
  return others === "unknown" || Object.keys(values).length > 0;
}

export function lookUpIn({ values, others }: Variables): LookUp {
  return ({ name, operator }) => {
    if (Object.hasOwn(values, name)) return values[name]!.replaceAll("\n", "");
    return others === "none" || (others === "optional" && operator === "default") ? "" : undefined;
  };
}

/** The one entry that a line of YAML holds, or undefined if it does not parse as that. */
function entryOf(yaml: string): [string, Json] | undefined {
  // Offsets count bytes, so they can cut a character in two.
  if (wellFormed(yaml) !== yaml) return undefined;
  const { documents, errors } = readManifests(`${yaml}\n`);
  const entries = errors.length === 0 && documents.length === 1 ? documents[0]!.value : undefined;
  const [entry, ...more] = typeof entries === "object" && entries !== null ? Object.entries(entries) : [];
  return more.length === 0 ? (entry as [string, Json] | undefined) : undefined;
}

/** Undefined when the YAML is broken but a variable is not known, whose value might have mended it. */
function substituteEntry(before: string, yaml: string, after: string, lookUp: LookUp): [string, Json] | undefined {
  const { text, isComplete } = evaluateParts(parseEnvsubst(yaml), lookUp);
  const entry = entryOf(before + text + after);
  if (entry || !isComplete) return entry;
  // The text is not shown, since a caller may have taken a value from a Secret.
  throw new PortalError("refused", {
    message: "With the values filled in, it is not valid YAML.",
    remedy: "Flux adds no quotes around a value, so put them in the variable's own value.",
  });
}

export function substituteText(text: string, lookUp: LookUp, position: Position, holder: "field" | "item"): Json {
  if (!substitutable.test(text)) return text;
  const start = " ".repeat(position.indent) + (holder === "field" ? "key: " : "- ");
  const entry = substituteEntry(start, goYamlString(text, position), "", lookUp);
  return entry ? entry[1] : text;
}

function needsSubstitution(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return typeof value === "string" && substitutable.test(value);
  return Object.entries(value).some(([key, field]) => substitutable.test(key) || needsSubstitution(field));
}

/** The path is kept up to date, so that after an error it names the field. */
function substituteEntries(value: Json[] | JsonObject, lookUp: LookUp, indent: number, path: Path): Json {
  const child = (step: string | number, field: Json | undefined): Json | undefined => {
    if (!needsSubstitution(field)) return field;
    const holder = typeof step === "string" ? "field" : "item";
    const position = typeof step === "string" ? positionOfField(step, indent) : { indent, column: indent + 2 };
    path.push(step);
    const result =
      typeof field === "string"
        ? substituteText(field, lookUp, position, holder)
        : substituteEntries(field as JsonObject, lookUp, indentOfEntries(field!, holder, indent), path);
    path.pop();
    return result;
  };
  const keyOf = (key: string): string => {
    if (!substitutable.test(key)) return key;
    path.push(key);
    const [result = key] = substituteEntry(" ".repeat(indent), goYamlKey(key), ": 0", lookUp) ?? [];
    path.pop();
    return result;
  };
  if (Array.isArray(value)) return value.map((item, index) => child(index, item)!);
  const keys = Object.keys(value);
  // Of two keys that come out the same, the one that Flux wrote last wins.
  if (keys.some((key) => substitutable.test(key))) keys.sort(compareKeys);
  return Object.fromEntries(keys.map((key) => [keyOf(key), child(key, value[key])]));
}

/** Flux adds its own labels afterwards, which turns the others back into text. Annotations keep their new types. */
function withTextLabels(resource: Resource): Resource {
  const labels = valueAt(resource, ["metadata", "labels"]);
  if (!isJsonObject(labels) || Object.values(labels).every((label) => typeof label === "string")) return resource;
  const texts = Object.entries(labels).map(([key, label]) => [key, label && typeof label === "object" ? "" : String(label)]);
  return { ...resource, metadata: { ...resource.metadata, labels: Object.fromEntries(texts) } };
}

/** Callers pass the same variables for every resource of a build, and there may be hundreds. */
const checkedNames = new WeakSet<Variables["values"]>();

function checkNames({ values }: Variables): void {
  if (checkedNames.has(values)) return;
  const name = Object.keys(values).find((each) => !/^[A-Za-z_]\w*$/.test(each));
  if (name !== undefined)
    throw new PortalError("refused", {
      message: `Flux does not accept "${name}" as the name of a variable.`,
      remedy: "Use only letters, digits and underscores, and do not start with a digit.",
    });
  checkedNames.add(values);
}

/** Returns the same object when there is nothing to replace, and refuses where Flux fails the build. */
export function substitute(resource: Resource, variables: Variables): Resource {
  if (optsOutOfSubstitution(resource)) return resource;
  checkNames(variables);
  if (!needsSubstitution(resource) || !runsSubstitution(variables)) return resource;
  const path: Path = [];
  const refuse = (cause: string, remedy: string): never => {
    const subject = `${formatPath(path)} of ${resource.kind} "${resource.metadata.name}"`;
    throw new PortalError("refused", { message: `Flux cannot substitute the variables in ${subject}. ${cause}`, remedy });
  };
  let result: Resource;
  try {
    result = substituteEntries(resource as JsonObject, lookUpIn(variables), 0, path) as Resource;
  } catch (error) {
    if (!isPortalError(error)) throw error;
    return refuse(error.message, error.facts.remedy ?? "Mend it, or write $${ if it is not meant for Flux.");
  }
  for (const field of [["apiVersion"], ["kind"], ["metadata", "name"]]) {
    const value = valueAt(result, field);
    if (value === valueAt(resource, field) || (typeof value === "string" && value)) continue;
    path.push(...field);
    refuse("It comes out empty or not as text, so Flux would not apply the resource.", "Give the variable a value that is a name.");
  }
  return withTextLabels(result);
}
