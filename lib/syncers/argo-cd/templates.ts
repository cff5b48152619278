// An ApplicationSet's two template dialects: plain `{{name}}` placeholders, and Go templates.
import { isJsonObject, valueAt, type Json, type JsonObject, type Resource } from "@/lib/model/resource";
import { listAt } from "../spec";
import { compileGoTemplate, type MissingKey } from "./go-template/execute";
import { failOnClusterMetadata, isIncomplete, type GoMap } from "./go-template/values";
import { Budget, checkLength } from "./limits";

/** Nested for Go templates. For plain placeholders it is flat, with keys such as `path.basename`. */
export type Parameters = GoMap;

type Compiled = (parameters: Parameters, missingKey: MissingKey, budget: Budget) => string;

function compilePlaceholders(source: string): Compiled {
  const [start, ...rest] = source.split("{{");
  const pieces = rest.map((piece) => {
    const end = piece.indexOf("}}");
    return { name: end < 0 ? "" : piece.slice(0, end).trim(), after: piece.slice(end + 2), unfilled: `{{${piece}` };
  });
  return (parameters, _missingKey, budget) => {
    let text = start!;
    for (const { name, after, unfilled } of pieces) {
      const value = name ? parameters[name] : undefined;
      if (value === undefined && parameters[isIncomplete] && /^metadata\.(labels|annotations)\./.test(name)) failOnClusterMetadata();
      // Argo CD leaves a placeholder that it has no text for as it is.
      checkLength((text += typeof value === "string" ? value + after : unfilled).length);
    }
    budget.spendOnText(text.length);
    return text;
  };
}

export function isTemplated(value: Json | undefined): boolean {
  return JSON.stringify(value ?? null).includes("{{");
}

/** Fills in the templates of one ApplicationSet. */
export class Templates {
  readonly isGo: boolean;
  readonly budget = new Budget();
  private readonly missingKey: MissingKey;
  private readonly compiled = new Map<string, Compiled>();
  /** Whether an object or list comes out as it is. Applications share those parts of their template. */
  private readonly constants = new WeakSet<object>();

  constructor({ spec }: Resource) {
    this.isGo = valueAt(spec, ["goTemplate"]) === true;
    const options = listAt(spec, "goTemplateOptions").map(String);
    const missingKey = options.findLast((option) => option.startsWith("missingkey="))?.split("=")[1];
    this.missingKey = missingKey === "zero" || missingKey === "error" ? missingKey : "default";
  }

  fillText(text: string, parameters: Parameters, missingKey = this.missingKey): string {
    if (!text.includes("{{")) return text;
    if (!this.compiled.has(text)) this.compiled.set(text, this.isGo ? compileGoTemplate(text) : compilePlaceholders(text));
    return this.compiled.get(text)!(parameters, missingKey, this.budget);
  }

  /** Fills in every key and string. Like Argo CD, it drops null fields, and does nothing at all without parameters. */
  fill<Filled extends Json | undefined>(value: Filled, parameters: Parameters): Filled {
    return Object.keys(parameters).length === 0 ? value : (this.filled(value, parameters) as Filled);
  }

  private filled(value: Json | undefined, parameters: Parameters): Json | undefined {
    this.budget.spend(1);
    if (typeof value === "string") return this.fillText(value, parameters);
    if (typeof value !== "object" || value === null || this.constants.has(value)) return value;
    let isConstant = true;
    const member = (each: Json | undefined): Json => {
      const result = this.filled(each, parameters)!;
      isConstant &&= result === each && !(typeof each === "string" && each.includes("{{"));
      return result;
    };
    const fields = (object: JsonObject): [string, Json][] => {
      const present = Object.entries(object).filter(([, field]) => field !== null);
      isConstant &&= present.length === Object.keys(object).length;
      return present.map(([key, field]) => [member(key) as string, member(field)]);
    };
    const result = isJsonObject(value) ? Object.fromEntries(fields(value)) : value.map(member);
    if (!isConstant) return result;
    this.constants.add(value);
    return value;
  }
}
