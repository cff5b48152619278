// Converts JSON to the values that a CRD's rules see, where the schema decides each value's type.
import { deepEqual } from "fast-equals";
import type { Schema } from "@/lib/model/crd";
import { isJsonObject, type Json, type JsonObject } from "@/lib/model/resource";
import { spend } from "./cost";
import { escapeProperty, needsEscape, unescapeProperty } from "./field-names";
import { goTypeOf, isInt64, printJson } from "./go/print";
import { parseDate, parseDateTimeField, parseDurationField, type Instant } from "./go/time";
import { JsonMap, fromJson, intOf } from "./json";
import { CelError, CelList, CelMap, CelObject, Duration, Optional, Timestamp, NoSuchOverload, noSuchOverload } from "./values";
import { equalSlots, fail, read, type Slot, type Value } from "./values";

const text: Schema = { type: "string" };
const resourceProperties = { apiVersion: text, kind: text, metadata: { type: "object", properties: { name: text, generateName: text } } };

/** Rules see only `name` and `generateName` in a resource's metadata, unless the schema declares those two, `apiVersion` and `kind`. */
export function asResourceSchema(schema: Schema): Schema {
  const { apiVersion, kind, metadata } = schema.properties ?? {};
  const { name, generateName } = metadata?.properties ?? {};
  const declares = [apiVersion, kind, name, generateName].every((part) => part?.type === "string");
  const properties = declares ? schema.properties : { ...schema.properties, ...resourceProperties };
  return { ...schema, "x-kubernetes-embedded-resource": false, properties };
}

/** Comparing a list or an object with null or with another type is an error. For any other left side, the two are just unequal. */
function equalMembers(ours: Slot, theirs: Slot | undefined): boolean {
  const isContainer = ours instanceof CelList || ours instanceof CelMap;
  if (isContainer && theirs !== undefined && read(theirs) === null) noSuchOverload();
  return equalSlots(ours, theirs);
}

class AtomicList extends CelList {
  override equals(other: Value): boolean {
    if (!(other instanceof CelList) || other.slots.length !== this.slots.length) return false;
    spend(this.slots.length / 10);
    return this.slots.every((slot, index) => equalMembers(slot, other.slots[index]));
  }
}

class TypedMap extends JsonMap {
  private escaped?: string[];

  constructor(
    json: JsonObject,
    private readonly schema: Schema,
  ) {
    super(json);
  }

  private schemaOf(key: string): Schema | undefined {
    const { properties, additionalProperties } = this.schema;
    if (properties) return Object.hasOwn(properties, key) ? properties[key] : undefined;
    return typeof additionalProperties === "object" ? additionalProperties : undefined;
  }

  override keys(): string[] {
    return this.schema.properties ? (this.escaped ??= super.keys().map(escapeProperty)) : super.keys();
  }

  override find(name: Value): Slot | undefined {
    if (typeof name !== "string") return new NoSuchOverload();
    if (this.converted.has(name)) return this.converted.get(name);
    const key = this.schema.properties ? unescapeProperty(name) : name;
    const schema = this.schemaOf(key);
    // In an object, though not in a map, a null counts as absent.
    if (!schema || !Object.hasOwn(this.json, key) || (this.schema.properties && this.json[key] === null)) return undefined;
    const slot = fromTypedJson(this.json[key] as Json, schema);
    this.converted.set(name, slot);
    return slot;
  }

  /** The server compares the sizes and then only the fields of the left side, so two objects may differ in what is null or unknown. */
  override equals(other: Value): boolean {
    if (!(other instanceof CelMap)) return noSuchOverload();
    const keys = super.keys();
    if (other.keys().length !== keys.length) return false;
    spend(keys.length / 10);
    return keys.every((key) => {
      const ours = this.find(key);
      if (this.schemaOf(key)) return ours === undefined ? other.find(key) === undefined : equalMembers(ours, other.find(key));
      if (!(other instanceof TypedMap)) return noSuchOverload();
      return !Object.hasOwn(other.json, key) || deepEqual(this.json[key], other.json[key]);
    });
  }
}

/** The API server uses these values as keys of a Go map. A list or an object makes Go panic, and the panic becomes the error. */
function checkHashable(json: unknown): void {
  if (typeof json === "object" && json !== null) fail(`internal error: runtime error: hash of unhashable type ${goTypeOf(json)}`);
}

/**
 * Order does not count in `==`, and `+` is a union. The server looks the right side's items up among the left side's JSON,
 * so a date, or a whole number in a list of numbers, is never found.
 */
class SetList extends CelList {
  constructor(
    slots: Slot[],
    private readonly json: Json[],
    private readonly added: Slot[] = [],
  ) {
    super(slots);
  }

  private members(): Set<Slot> {
    spend(this.slots.length / 10);
    this.json.forEach(checkHashable);
    return new Set([...this.json.map(fromJson), ...this.added]);
  }

  override equals(other: Value): boolean {
    if (!(other instanceof CelList) || other.slots.length !== this.slots.length) return false;
    const members = this.members();
    return other.slots.every((slot) => members.has(slot));
  }

  override concat(other: CelList): CelList {
    const members = this.members();
    const added = [...new Set(other.slots)].filter((slot) => !members.has(slot));
    return new SetList([...this.slots, ...added], this.json, [...this.added, ...added]);
  }
}

/** Order does not count in `==`, and `+` merges by key. */
class MapList extends CelList {
  constructor(
    slots: Slot[],
    private readonly mapKeys: string[],
  ) {
    super(slots);
  }

  private identityOf(item: Slot): string {
    spend(0.1);
    const values = item instanceof JsonMap ? this.mapKeys.map((key) => item.json[key] ?? null) : [];
    values.forEach(checkHashable);
    return printJson(values);
  }

  private positions(): Map<string, number> {
    return new Map(this.slots.map((slot, index) => [this.identityOf(slot), index]));
  }

  override equals(other: Value): boolean {
    if (!(other instanceof CelList) || other.slots.length !== this.slots.length) return false;
    const positions = this.positions();
    return other.slots.every((slot) => {
      const position = slot instanceof JsonMap ? positions.get(this.identityOf(slot)) : undefined;
      return position !== undefined && equalSlots(this.slots[position]!, slot);
    });
  }

  override concat(other: CelList): CelList {
    const [slots, positions] = [[...this.slots], this.positions()];
    for (const slot of other.slots) slots[positions.get(this.identityOf(slot)) ?? slots.length] = slot;
    return new MapList(slots, this.mapKeys);
  }
}

/** A preserved field without a type supports no operation but comparison. */
class Preserved extends CelObject {
  readonly type = "unknown";

  constructor(readonly json: Json) {
    super();
  }

  equals(other: Value): boolean {
    return other instanceof Preserved || other instanceof JsonMap
      ? deepEqual(this.json, other.json)
      : equalSlots(fromJson(this.json), other);
  }
}

/** The server decodes with the URL-safe alphabet, though the `byte` format demands the standard one. */
function decodeBase64(encoded: string): Uint8Array {
  const body = encoded.replace(/[\r\n]/g, "");
  const [{ length: matched }, digits = "", padding = ""] = /^([\w-]*)(={0,2})/.exec(body)!;
  const missing = (4 - (digits.length % 4)) % 4;
  if (missing > 2 || padding.length !== missing || matched < body.length) {
    const isPadded = missing < 3 && padding.length >= missing;
    const ending = padding && missing === 2 ? body.length : digits.length - (padding ? 0 : digits.length % 4);
    const position = isPadded ? digits.length + missing : matched < body.length ? digits.length : ending;
    throw new Error(`illegal base64 data at input byte ${position}`);
  }
  return Uint8Array.from(atob(body.replaceAll("-", "+").replaceAll("_", "/")), (character) => character.charCodeAt(0));
}

const timestampOf = ({ sinceEpoch, offset }: Instant): Timestamp => new Timestamp(sinceEpoch, offset);

const typedFormats = new Map<string | undefined, [noun: string, parse: (text: string) => Value]>([
  ["duration", ["duration", (text) => new Duration(parseDurationField(text))]],
  ["date", ["date formatted string", (text) => timestampOf(parseDate(text))]],
  ["date-time", ["date-time formatted string", (text) => timestampOf(parseDateTimeField(text))]],
  ["byte", ["byte formatted string", decodeBase64]],
]);

function fromString(json: string, { format }: Schema): Slot {
  const typed = typedFormats.get(format);
  try {
    return typed ? typed[1](json) : json;
  } catch (error) {
    return new CelError(`Invalid ${typed![0]} ${json}: ${(error as Error).message}`);
  }
}

function zeroOf(schema: Schema | undefined): Value {
  return schema?.format === "duration" ? new Duration(0n) : schema?.type === "number" ? 0 : 0n;
}

function fromList(json: Json[], schema: Schema): CelList {
  const slots = json.map((item) => fromTypedJson(item, schema.items ?? {}));
  const type = schema["x-kubernetes-list-type"];
  if (type === "set") return new SetList(slots, json);
  // The API server looks each key up under its escaped name, so it misses a key that needs escaping, such as `namespace`.
  return type === "map"
    ? new MapList(slots, schema["x-kubernetes-list-map-keys"]?.filter((key) => !needsEscape.test(key)) ?? [])
    : new AtomicList(slots);
}

/** Ratcheting lets values of the wrong type reach a rule. They are errors only if the rule reads them. */
export function fromTypedJson(json: Json, schema: Schema): Slot {
  const mistyped = (expected: string): CelError => new CelError(`invalid data, expected ${expected}`);
  const mistypedScalar = (expected: string): CelError => mistyped(`${expected}, got ${goTypeOf(json)}`);
  if (json === null) return schema.nullable ? null : new CelError("invalid data, got null for schema with nullable=false");
  if (schema["x-kubernetes-int-or-string"]) {
    return typeof json === "string"
      ? json
      : isInt64(json)
        ? intOf(json as number)
        : mistyped("XIntOrString value to be either a string or integer");
  }
  switch (schema.type) {
    case "object":
      if (!isJsonObject(json)) return mistyped("a map for the provided schema with type=object");
      return new TypedMap(json, schema["x-kubernetes-embedded-resource"] ? asResourceSchema(schema) : schema);
    case "array":
      if (!Array.isArray(json)) return mistyped("an array for the provided schema with type=array");
      return Object.assign(fromList(json, schema), { zero: zeroOf(schema.items) });
    case "string":
      return typeof json === "string" ? fromString(json, schema) : mistypedScalar("string");
    case "number":
      return typeof json === "number" ? json : mistypedScalar("float");
    case "integer":
      return isInt64(json) ? intOf(json as number) : mistypedScalar("int");
    case "boolean":
      return typeof json === "boolean" ? json : mistypedScalar("bool");
    default:
      return new Preserved(json);
  }
}

/**
 * `oldSelf` for `optionalOldSelf`.
 * The API server forgets the schema of a list or object there: names are not escaped, and dates are text.
 */
export function optionalOf(typed: Slot | undefined, json: Json | undefined): Slot {
  if (typed instanceof CelError) return new CelError(`unsupported conversion to ref.Val: (*errors.errorString)${typed.message}`);
  return new Optional(typed instanceof CelList || typed instanceof CelMap ? (fromJson(json) as Value) : typed);
}
