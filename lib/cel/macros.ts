// Comprehensions, with one variable or two. Their costs are those of the loops that the server expands them to.
import { spend } from "./cost";
import { sortedBy } from "./library/lists";
import {
  BuiltMap,
  CelError,
  CelList,
  CelMap,
  Optional,
  Undecidable,
  attempt,
  fail,
  printKey,
  read,
  typeOf,
  NoSuchOverload,
  noSuchOverload,
  type Slot,
  type Value,
} from "./values";

/** The variables in scope, by position. */
export type Frame = Slot[];
export type Step = (frame: Frame) => Value;

export interface Loop {
  range: Step;
  /** The position of the first variable in the frame. */
  position: number;
  variables: number;
  filter?: Step;
  body: Step;
}

/** The first error is reported, unless the second is Undecidable: the unknown value might have decided the result without any error. */
export function decidingError(first: CelError | undefined, second: CelError): CelError {
  return !first || (second instanceof Undecidable && !(first instanceof Undecidable)) ? second : first;
}

export function attemptBool(step: Step, frame: Frame): boolean | CelError {
  const result = attempt(step, frame);
  return typeof result === "boolean" || result instanceof CelError ? result : new NoSuchOverload();
}

/** Binds the variables for each element in turn, until `visit` answers true. */
function iterate({ range, position, variables }: Loop, frame: Frame, visit: () => boolean | void): void {
  const collection = range(frame);
  const isList = collection instanceof CelList;
  if (!isList && !(collection instanceof CelMap)) fail(`got 'types.${goNameOf(collection)}', expected iterable type`);
  const elements = isList ? collection.slots : collection.keys();
  for (let index = 0; index < elements.length; index++) {
    const element = elements[index]!;
    frame[position] = isList && variables === 2 ? BigInt(index) : element;
    if (variables === 2) frame[position + 1] = isList ? element : collection.find(element as Value)!;
    if (visit()) return;
  }
}

function goNameOf(value: Value): string {
  const name = typeOf(value).replace("_type", "");
  return name[0]!.toUpperCase() + name.slice(1);
}

function quantifier(decisive: boolean): (loop: Loop) => Step {
  return (loop) => (frame) => {
    let [decided, error] = [false, undefined as CelError | undefined];
    iterate(loop, frame, () => {
      spend(decisive ? 4 : 3);
      const result = attemptBool(loop.body, frame);
      if (result instanceof CelError) error = decidingError(error, result);
      return (decided = result === decisive);
    });
    return decided ? decisive : read(error ?? !decisive);
  };
}

/** As in the API server, the loop continues after an error. A later error in the filter replaces it, but the body is not run again. */
function gather(loop: Loop, frame: Frame, cost: number, collect: (value: Value) => void): void {
  let error: CelError | undefined;
  const step = (): null => (collect(loop.body(frame)), null);
  iterate(loop, frame, () => {
    const kept = loop.filter ? attemptBool(loop.filter, frame) : true;
    // The API server charges nothing for a skipped element. A small cost here ensures that a huge loop still ends.
    spend(kept === true ? cost : 0.1);
    const result = kept === true && !error ? attempt(step, undefined) : kept;
    if (result instanceof CelError) error = result;
  });
  if (error) throw error;
}

const transformList =
  (loop: Loop): Step =>
  (frame) => {
    const items: Value[] = [];
    gather(loop, frame, 12, (value) => items.push(value));
    return new CelList(items);
  };

const firstVariable =
  ({ position }: Loop): Step =>
  (frame) =>
    read(frame[position]!);

function existsOne(loop: Loop): Step {
  const counting: Loop = { ...loop, filter: loop.body, body: () => null };
  return (frame) => {
    let count = 0;
    gather(counting, frame, 2, () => count++);
    return count === 1;
  };
}

const transformMap =
  (loop: Loop): Step =>
  (frame) => {
    const map = new BuiltMap();
    gather(loop, frame, 3, (value) => map.set(read(frame[loop.position]!), value));
    return map;
  };

const transformMapEntry =
  (loop: Loop): Step =>
  (frame) => {
    const map = new BuiltMap();
    gather(loop, frame, 2, (entries) => {
      if (!(entries instanceof CelMap)) return noSuchOverload();
      for (const key of entries.keys()) {
        if (map.find(key) !== undefined) fail(`insert failed: key ${printKey(key)} already exists`);
        map.set(key, read(entries.find(key)!));
      }
    });
    return map;
  };

const sortBy =
  (loop: Loop): Step =>
  (frame) => {
    const pairs: [Value, Value][] = [];
    gather(loop, frame, 12, (key) => pairs.push([key, read(frame[loop.position]!)]));
    return sortedBy(pairs);
  };

function onOptional(wrap: (result: Value) => Value): (loop: Loop) => Step {
  return ({ range, position, body }) =>
    (frame) => {
      const optional = range(frame);
      if (!(optional instanceof Optional)) return noSuchOverload(`hasValue(${typeOf(optional)})`);
      if (optional.value === undefined) return optional;
      frame[position] = optional.value;
      return wrap(body(frame));
    };
}

/** Maps a name and a number of arguments to how many of them are variables, and how to build the loop. A spare argument is a filter. */
export const macros = new Map<string, [variables: number, build: (loop: Loop) => Step]>([
  ["all/2", [1, quantifier(false)]],
  ["all/3", [2, quantifier(false)]],
  ["exists/2", [1, quantifier(true)]],
  ["exists/3", [2, quantifier(true)]],
  ["exists_one/2", [1, existsOne]],
  ["exists_one/3", [2, existsOne]],
  ["existsOne/3", [2, existsOne]],
  ["filter/2", [1, (loop) => transformList({ ...loop, filter: loop.body, body: firstVariable(loop) })]],
  ["map/2", [1, transformList]],
  ["map/3", [1, transformList]],
  ["transformList/3", [2, transformList]],
  ["transformList/4", [2, transformList]],
  ["transformMap/3", [2, transformMap]],
  ["transformMap/4", [2, transformMap]],
  ["transformMapEntry/3", [2, transformMapEntry]],
  ["transformMapEntry/4", [2, transformMapEntry]],
  ["sortBy/2", [1, sortBy]],
  ["optMap/2", [1, onOptional((result) => new Optional(result))]],
  ["optFlatMap/2", [1, onOptional((result) => result)]],
]);
