// CEL's values. An int is a bigint and a double is a number.
import { spend, spendOnText } from "./cost";
import { compareText, printFloat } from "./go/print";

export type Value = null | boolean | bigint | number | string | Uint8Array | CelObject;

/**
 * A CEL error, which `&&`, `||`, `all` and `exists` may absorb.
 * It is not an `Error`, because rules raise many and stack traces are slow.
 */
export class CelError {
  constructor(
    readonly message: string,
    /** The field or map key that the expression read, when the error is that it is absent. */
    readonly missingKey?: string,
  ) {}
}

/** A function or operator was given arguments of a type that it does not take. */
export class NoSuchOverload extends CelError {
  constructor(signature?: string) {
    super(signature ? `no such overload: ${signature}` : "no such overload");
  }
}

/** The result depends on something that only the cluster knows. */
export class Undecidable extends CelError {}

/** A list or a variable may hold an error, which counts only when it is read. */
export type Slot = Value | CelError;

export function read(slot: Slot): Value {
  if (slot instanceof CelError) throw slot;
  return slot;
}

export function fail(message: string): never {
  throw new CelError(message);
}

export function noSuchOverload(signature?: string): never {
  throw new NoSuchOverload(signature);
}

/** Runs a parser, and turns any Error that it throws into a CelError. */
export function orFail<Result>(parse: () => Result, explain = (problem: string): string => problem): Result {
  try {
    return parse();
  } catch (error) {
    return fail(explain((error as Error).message));
  }
}

export function attempt<Input>(evaluate: (input: Input) => Value, input: Input): Slot {
  try {
    return evaluate(input);
  } catch (error) {
    if (error instanceof CelError) return error;
    throw error;
  }
}

export abstract class CelObject {
  abstract readonly type: string;
  abstract equals(other: Value): boolean;

  /** The value as plain JSON would give it. */
  withoutSchema(): Value {
    return this;
  }
}

/** A value that is equal to another when both have the same type and identity. */
export abstract class Scalar<Identity> extends CelObject {
  constructor(readonly value: Identity) {
    super();
  }

  equals(other: Value): boolean {
    return other instanceof Scalar && other.type === this.type && other.value === this.value;
  }
}

export class CelType extends Scalar<string> {
  readonly type = "type";
}

export class Uint extends Scalar<bigint> {
  readonly type = "uint";
}

/** In nanoseconds. */
export class Duration extends Scalar<bigint> {
  readonly type = "google.protobuf.Duration";
}

/** In nanoseconds since 1970. The offset, in seconds, shows only when it is printed. */
export class Timestamp extends Scalar<bigint> {
  readonly type = "google.protobuf.Timestamp";

  constructor(
    sinceEpoch: bigint,
    readonly offset = 0,
  ) {
    super(sinceEpoch);
  }
}

export class Optional extends CelObject {
  static readonly none = new Optional(undefined);
  readonly type = "optional_type";

  constructor(readonly value: Value | undefined) {
    super();
  }

  equals(other: Value): boolean {
    if (!(other instanceof Optional)) return false;
    return this.value === undefined || other.value === undefined ? this.value === other.value : equals(this.value, other.value);
  }
}

export class CelList extends CelObject {
  readonly type = "list";
  /** The sum of the list when it is empty, which depends on the type of its items. */
  zero: Value = 0n;

  constructor(readonly slots: Slot[]) {
    super();
  }

  get items(): Value[] {
    return this.slots.map(read);
  }

  equals(other: Value): boolean {
    if (!(other instanceof CelList) || other.slots.length !== this.slots.length) return false;
    spend(this.slots.length / 10);
    return this.slots.every((slot, index) => equalSlots(slot, other.slots[index]));
  }

  concat(other: CelList): CelList {
    return new CelList([...this.slots, ...other.slots]);
  }
}

export abstract class CelMap extends CelObject {
  readonly type = "map";
  abstract keys(): Value[];
  /** Undefined when the key is absent. */
  abstract find(key: Value): Slot | undefined;

  equals(other: Value): boolean {
    const keys = this.keys();
    if (!(other instanceof CelMap) || other.keys().length !== keys.length) return false;
    spend(keys.length / 10);
    return keys.every((key) => equalSlots(this.find(key)!, other.find(key)));
  }
}

/** Equal numbers of different types, such as 1 and 1.0, are the same key. */
function identityOf(key: Value): unknown {
  if (key instanceof Scalar) return key.value;
  return typeof key === "number" && Number.isInteger(key) ? BigInt(key) : key;
}

export class BuiltMap extends CelMap {
  private readonly entries = new Map<unknown, [Value, Value]>();

  set(key: Value, value: Value): void {
    this.entries.set(identityOf(key), [key, value]);
  }

  keys(): Value[] {
    return Array.from(this.entries.values(), ([key]) => key);
  }

  find(key: Value): Value | undefined {
    return this.entries.get(identityOf(key))?.[1];
  }
}

const primitiveTypes: Record<string, string> = { boolean: "bool", bigint: "int", number: "double", string: "string" };

export function typeOf(value: Value): string {
  if (typeof value !== "object") return primitiveTypes[typeof value]!;
  return value === null ? "null_type" : value instanceof Uint8Array ? "bytes" : value.type;
}

function numberIn(value: Value): bigint | number | undefined {
  return typeof value === "bigint" || typeof value === "number" ? value : value instanceof Uint ? value.value : undefined;
}

function order<Kind>(left: Kind, right: Kind): number {
  return left < right ? -1 : left > right ? 1 : left === right ? 0 : NaN;
}

/** Gives NaN when either is NaN. An int is converted to a double to compare it with one. */
function compareNumbers(left: bigint | number, right: bigint | number): number {
  return typeof left === typeof right ? order(left, right) : order(Number(left), Number(right));
}

function compareBytes(left: Uint8Array, right: Uint8Array): number {
  spendOnText(Math.min(left.length, right.length));
  const index = left.findIndex((byte, at) => byte !== right[at]);
  return index < 0 ? order(left.length, right.length) : order(left[index]!, right[index] ?? -1);
}

export function equals(left: Value, right: Value): boolean {
  if (typeof left === "string") {
    if (typeof right === "string") spendOnText(Math.min(left.length, right.length));
    return left === right;
  }
  if (left === null || right === null || typeof left === "boolean") return left === right;
  const [leftNumber, rightNumber] = [numberIn(left), numberIn(right)];
  if (leftNumber !== undefined) return rightNumber !== undefined && compareNumbers(leftNumber, rightNumber) === 0;
  if (left instanceof Uint8Array) return right instanceof Uint8Array && compareBytes(left, right) === 0;
  return (left as CelObject).equals(right);
}

/** An error on the left is raised, but an error on the right only makes the two unequal. */
export function equalSlots(ours: Slot, theirs: Slot | undefined): boolean {
  if (theirs === undefined) return false;
  const value = read(ours);
  return !(theirs instanceof CelError) && equals(value, theirs);
}

export function isOrdered(value: Value): boolean {
  if (typeof value !== "object") return true;
  return value instanceof Uint8Array || value instanceof Uint || value instanceof Duration || value instanceof Timestamp;
}

export function compare(left: Value, right: Value): number {
  const [leftNumber, rightNumber] = [numberIn(left), numberIn(right)];
  if (leftNumber !== undefined && rightNumber !== undefined) {
    const result = compareNumbers(leftNumber, rightNumber);
    return Number.isNaN(result) ? fail("NaN values cannot be ordered") : result;
  }
  if (typeOf(left) !== typeOf(right) || !isOrdered(left)) return noSuchOverload();
  if (left instanceof Uint8Array) return compareBytes(left, right as Uint8Array);
  if (typeof left !== "string") return left instanceof Scalar ? order(left.value, (right as typeof left).value) : order(left, right);
  spendOnText(Math.min(left.length, (right as string).length));
  return compareText(left, right as string);
}

/** A key or an index, as an error message shows it. */
export function printKey(key: Value): string {
  return typeof key === "number" ? printFloat(key) : String(key instanceof Scalar ? key.value : key);
}
