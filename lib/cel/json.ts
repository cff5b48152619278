// JSON without a schema, as admission policies and health expressions see it.
import { spend } from "./cost";
import { isInt64 } from "./go/print";
import { textOf } from "./library/conversions";
import { CelError, CelList, CelMap, Optional, Uint, printKey, read, typeOf, type Slot, type Value } from "./values";

export class JsonMap extends CelMap {
  protected readonly converted = new Map<string, Slot>();
  private names?: string[];

  constructor(readonly json: Record<string, unknown>) {
    super();
  }

  keys(): string[] {
    return (this.names ??= Object.keys(this.json).filter((key) => this.json[key] !== undefined));
  }

  find(key: Value): Slot | undefined {
    if (typeof key !== "string" || !Object.hasOwn(this.json, key) || this.json[key] === undefined) return undefined;
    if (!this.converted.has(key)) this.converted.set(key, fromJson(this.json[key]));
    return this.converted.get(key);
  }

  override withoutSchema(): Value {
    return new JsonMap(this.json);
  }
}

/** A number beyond 2^53 is converted by the digits that JSON would send to the API server. */
export function intOf(value: number): bigint {
  return BigInt(Number.isSafeInteger(value) ? value : String(value));
}

/** A CelError anywhere in the JSON is raised when an expression reads that part. */
export function fromJson(json: unknown): Slot {
  if (typeof json === "number") return isInt64(json) ? intOf(json) : json;
  if (typeof json !== "object" || json === null || json instanceof CelError) return (json ?? null) as Slot;
  return Array.isArray(json) ? new CelList(json.map(fromJson)) : new JsonMap(json as Record<string, unknown>);
}

export function toJson(value: Value): unknown {
  spend(1);
  if (typeof value === "bigint" || value instanceof Uint) return Number(printKey(value));
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Optional) return toJson(value.value ?? null);
  if (value instanceof CelList) return value.items.map(toJson);
  if (value instanceof CelMap) return Object.fromEntries(value.keys().map((key) => [printKey(key), toJson(read(value.find(key)!))]));
  return textOf(value) ?? typeOf(value);
}
