import { printJson } from "@/lib/cel/go/print";
import { isJsonObject, valueAt, type Json } from "@/lib/model/resource";
import { matchesSelector, type Selector } from "@/lib/policy/match";
import { listAt, textAt } from "../spec";
import { clusterNamedBy, clusterParameters, clustersSelectedBy, selectsClustersByLabel } from "./cluster-generator";
import { gitParameters } from "./git-generator";
import { mergeMaps } from "./go-template/functions";
import { parseYaml } from "./go-template/text-functions";
import { jsonOf, printed } from "./go-template/values";
import { checkCount, fail } from "./limits";
import {
  childOf,
  failAsAnotherApplication,
  flattened,
  interpolated,
  parameterSet,
  parametersOf,
  type GeneratorContext,
  type ParameterSet,
  type Written,
} from "./parameter-set";
import type { Parameters } from "./templates";

/** Argo CD allows a matrix or a merge inside another, but no third. */
const maxDepth = 2;

export function itemsOf(list: Written): Written[] {
  return listAt(list.value).map((_, index) => childOf(list, index));
}

/** The name of the generator's one field that is not its `selector`. */
export function typeOf(generator: Json | undefined): string {
  const [type, ...more] = Object.keys(isJsonObject(generator) ? generator : {}).filter(
    (key) => key !== "selector" && isJsonObject(valueAt(generator, [key])),
  );
  return type !== undefined && more.length === 0 ? type : fail("a generator must have exactly one type, such as list or git");
}

function asElement(element: Json | undefined): Parameters {
  return isJsonObject(element) ? element : fail("an element of its list is not an object");
}

function plainElement(element: Parameters): Parameters {
  const fields = Object.entries(element).flatMap(([key, value]) =>
    key === "values" ? Object.entries(asElement(value as Json)).map(([name, each]) => [`values.${name}`, each]) : [[key, value]],
  );
  const notText = fields.find(([, value]) => typeof value !== "string");
  return notText ? fail(`"${String(notText[0])}" in its list is not text, which needs goTemplate: true`) : Object.fromEntries(fields);
}

function listParameters(generator: Written, context: GeneratorContext): ParameterSet[] {
  const listed = itemsOf(childOf(generator, "elements")).map((element) => {
    const derive = (edit?: Written): Parameters => {
      const parameters = asElement(interpolated(element, context, edit));
      return context.templates.isGo ? parameters : plainElement(parameters);
    };
    return parameterSet(derive, { own: [element] });
  });
  const yaml = childOf(generator, "elementsYaml");
  if (typeof yaml.value !== "string") return listed;
  const elementsAfter = (edit?: Written): Json[] => {
    const elements = parseYaml(interpolated(yaml, context, edit) as string, "its elementsYaml") ?? [];
    return Array.isArray(elements) ? elements : fail("its elementsYaml is not a list");
  };
  const parsed = elementsAfter().map((element, index) =>
    parameterSet((edit) => asElement(edit ? elementsAfter(edit)[index] : element), { shared: [yaml] }),
  );
  return [...listed, ...parsed];
}

/** The sets come in order of precedence when an edit is looked for. */
function combined(sets: ParameterSet[], generatedFor: string | undefined, derive: (edit?: Written) => Parameters): ParameterSet {
  const [own, shared] = [sets.flatMap((set) => set.own), sets.flatMap((set) => set.shared)];
  return parameterSet(derive, { own, shared, isAssumed: sets.some((set) => set.isAssumed), generatedFor });
}

function plainUnion(outer: Parameters, inner: Parameters): Parameters {
  const union = { ...outer, ...inner };
  for (const [key, value] of Object.entries(union)) {
    union[key] = printed(value);
    if (Object.hasOwn(outer, key) && printed(outer[key]) !== union[key])
      fail(
        `the two generators of its matrix give different values for "${key}"${key.startsWith("path") ? ", so one needs a pathParamPrefix" : ""}`,
      );
  }
  return union;
}

async function matrixParameters(matrix: Written, context: GeneratorContext, depth: number): Promise<ParameterSet[]> {
  const [first, second, ...more] = itemsOf(childOf(matrix, "generators"));
  if (!first || !second || more.length > 0) fail("a matrix must have exactly two generators");
  const union = context.templates.isGo ? (outer: Parameters, inner: Parameters): Parameters => mergeMaps(inner, outer) : plainUnion;
  const sets: ParameterSet[] = [];
  for (const outer of await generateParameters(first, context, depth + 1)) {
    const inners = await generateParameters(second, { ...context, outer: [...context.outer, outer] }, depth + 1);
    checkCount(sets.length + inners.length);
    for (const inner of inners) {
      const derive = (edit?: Written): Parameters => union(parametersOf(outer, edit), parametersOf(inner, edit));
      sets.push(combined([inner, outer], inner.generatedFor ?? outer.generatedFor, derive));
    }
  }
  return sets;
}

async function mergeParameters(merge: Written, context: GeneratorContext, depth: number): Promise<ParameterSet[]> {
  const [base, ...others] = itemsOf(childOf(merge, "generators"));
  const keys = listAt(merge.value, "mergeKeys").map(String);
  if (!base || others.length === 0 || keys.length === 0) fail("a merge must have mergeKeys and at least two generators");
  const keyOf = (parameters: Parameters): string => printJson(keys.map((key) => jsonOf(valueAt(parameters, [key]))));
  const byKey = (sets: ParameterSet[]): Map<string, ParameterSet> => {
    const found = new Map(sets.map((set) => [keyOf(set.parameters), set]));
    return found.size === sets.length ? found : fail(`a generator of its merge gives the same ${keys.join(" and ")} twice`);
  };
  const overrides: Map<string, ParameterSet>[] = [];
  // An assumed cluster is taken to lack the labels that an override asks for, as Argo CD's own cluster does.
  for (const other of others.filter(({ value }) => !selectsClustersByLabel(value)))
    overrides.push(byKey(await generateParameters(other, context, depth + 1)));
  const named =
    typeOf(base.value) === "clusters"
      ? overrides.flatMap((sets) => [...sets.values()]).flatMap((set) => clusterNamedBy(set.parameters, keys))
      : [];
  const bases = byKey(await generateParameters(base, { ...context, namedClusters: [...context.namedClusters, ...named] }, depth + 1));
  const override = context.templates.isGo ? mergeMaps : (under: Parameters, over: Parameters): Parameters => ({ ...under, ...over });
  return [...bases].map(([key, set]) => {
    const layers = [set, ...overrides.flatMap((sets) => sets.get(key) ?? [])];
    return combined(layers.toReversed(), set.generatedFor, (edit?: Written) => {
      const parameters = layers.map((layer) => parametersOf(layer, edit));
      return edit && parameters.some((each) => keyOf(each) !== key) ? failAsAnotherApplication() : parameters.reduce(override);
    });
  });
}

function selected(sets: ParameterSet[], selector: Written, context: GeneratorContext): ParameterSet[] {
  // Argo CD does not fill a matrix's parameters into its second generator's selector.
  const value = interpolated(selector, { ...context, outer: context.outer.slice(0, -1) });
  const matchExpressions = listAt(value, "matchExpressions").map((each) => {
    const operator = textAt(each, "operator") ?? "";
    if (!["In", "NotIn", "Exists", "DoesNotExist"].includes(operator)) fail(`its selector has the unknown operator "${operator}"`);
    return { key: textAt(each, "key") ?? "", operator, values: listAt(each, "values").map(String) };
  });
  const matchLabels = valueAt(value, ["matchLabels"]) as Selector["matchLabels"];
  const matches = (parameters: Parameters): boolean => matchesSelector({ matchLabels, matchExpressions }, flattened(parameters));
  return sets
    .filter((set) => matches(set.parameters))
    .map((set) => ({ ...set, after: (edit) => (matches(set.after(edit)) ? set.after(edit) : failAsAnotherApplication()) }));
}

function parametersByType(
  type: string,
  generator: Written,
  context: GeneratorContext,
  depth: number,
): ParameterSet[] | Promise<ParameterSet[]> {
  if (type === "list") return listParameters(generator, context);
  if (type === "git") return gitParameters(generator, context);
  if (type === "clusters") return clusterParameters(generator, context);
  if (type !== "matrix" && type !== "merge") fail(`what a ${type} generator gives is not in Git`);
  if (depth === maxDepth) fail("Argo CD allows a matrix or a merge to be nested only once");
  return (type === "matrix" ? matrixParameters : mergeParameters)(generator, context, depth);
}

/** What one item of a `generators` list gives, after its `selector`. */
export async function generateParameters(generator: Written, context: GeneratorContext, depth = 0): Promise<ParameterSet[]> {
  const type = typeOf(generator.value);
  const selector = childOf(generator, "selector");
  // In a matrix, a selector's `name` may well be that of something other than a cluster.
  const namedClusters = type === "matrix" ? [] : [...context.namedClusters, ...clustersSelectedBy(selector.value)];
  const sets = await parametersByType(type, childOf(generator, type), { ...context, namedClusters }, depth);
  checkCount(sets.length);
  context.templates.budget.spend(20 * (sets.length + 1));
  return isJsonObject(selector.value) ? selected(sets, selector, context) : sets;
}
