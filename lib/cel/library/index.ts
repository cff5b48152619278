// The functions of Kubernetes 1.34's CEL environment.
import type { Regexes } from "../regex";
import { typeOf, noSuchOverload, type Value } from "../values";
import { conversions } from "./conversions";
import { lists } from "./lists";
import { namedFormats } from "./named-formats";
import { network } from "./network";
import type { Library } from "./overloads";
import { printf } from "./printf";
import { quantities } from "./quantity";
import { semvers } from "./semver";
import { regexFunctions, strings } from "./strings";
import { times } from "./times";

interface Overload {
  types: string[];
  run: (...values: Value[]) => Value;
}

const typeAliases: Record<string, string> = {
  duration: "google.protobuf.Duration",
  timestamp: "google.protobuf.Timestamp",
  optional: "optional_type",
};

function index(library: Library): Map<string, Overload[]> {
  const overloads = new Map<string, Overload[]>();
  for (const [signature, run] of Object.entries(library)) {
    const [, receiver, name, parameters] = /^(?:(\S+) )?([\w.]+)\((.*)\)$/.exec(signature)!;
    const types = [receiver, ...parameters!.split(", ")].flatMap((type) => (type ? (typeAliases[type] ?? type) : []));
    const key = `${receiver ? "." : ""}${name}/${types.length}`;
    overloads.set(key, [...(overloads.get(key) ?? []), { types, run: run as Overload["run"] }]);
  }
  return overloads;
}

const fixed = index({ ...conversions, ...strings, ...printf, ...lists, ...times, ...network, ...quantities, ...semvers, ...namedFormats });

/** The server's message for arguments of the wrong type depends on how the function happens to be bound. */
function mismatch(name: string, values: Value[]): never {
  if (name === "size") return noSuchOverload("size");
  if (/^(contains|startsWith|endsWith|matches|find|findAll)$/.test(name)) return noSuchOverload();
  return noSuchOverload(`${name}(${values.map(typeOf).join(", ")})`);
}

/** A method's receiver counts as its first argument. */
export function findFunction(
  name: string,
  isMethod: boolean,
  count: number,
  regexes: Regexes,
  added: Library = {},
): ((values: Value[]) => Value) | undefined {
  const key = `${isMethod ? "." : ""}${name}/${count}`;
  const overloads = fixed.get(key) ?? index({ ...regexFunctions(regexes), ...added }).get(key);
  if (!overloads) return undefined;
  return (values) => {
    const overload = overloads.find(({ types }) => types.every((type, at) => type === "dyn" || type === typeOf(values[at]!)));
    return overload ? overload.run(...values) : mismatch(name, values);
  };
}
