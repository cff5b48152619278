import type { NameRule } from "@/lib/cel/names";
import type { Path } from "@/lib/model/resource";
import type { FieldError, Findings } from "@/lib/model/verdict";
import { forbidden, invalid, printBadValue, required, tooLong, tooMany, unsupported } from "../errors";
import { asSentence, closestMatch, plainEnum, preview } from "../plain-messages";

/** One of Kubernetes' rules for text, with the sentence that explains it. */
export interface TextRule {
  problems: NameRule;
  plain: string;
}

type Step = string | number;

function plainOf(detail: string): string {
  return asSentence(detail.replaceAll("`", ""));
}

/**
 * A place in a native resource, at which its rules report. The API server often names a field differently from how it is written,
 * so a place has both the server's name and the real path. Neither is built until something is reported.
 */
export class Field {
  constructor(
    private readonly findings: Findings,
    private readonly parent?: Field,
    private readonly step?: Step,
    private readonly serverStep = step,
  ) {}

  to(step: Step, next?: Step): Field {
    const child = new Field(this.findings, this, step);
    return next === undefined ? child : child.to(next);
  }

  /** An entry of a map, which the API server writes in brackets. */
  key(key: string): Field {
    return new Field(this.findings, this, key, `[${key}]`);
  }

  /** Steps that the API server leaves out of the field's name. */
  unnamed(...steps: Step[]): Field {
    return steps.reduce<Field>((parent, step) => new Field(this.findings, parent, step, ""), this);
  }

  /** A step that the API server calls `name`, and that is written as `steps`. */
  alias(name: Step, ...steps: Step[]): Field {
    return new Field(this.findings, this.unnamed(...steps), undefined, name);
  }

  get root(): Field {
    return this.parent?.root ?? this;
  }

  get name(): string {
    const [start, step = ""] = [this.parent?.name ?? "", this.serverStep];
    if (typeof step === "number") return `${start}[${step}]`;
    return start && step && !step.startsWith("[") ? `${start}.${step}` : start + step;
  }

  get path(): Path {
    return [...(this.parent?.path ?? []), ...(this.step === undefined ? [] : [this.step])];
  }

  /** Whether the check reports no error. */
  passes(check: () => void): boolean {
    const before = this.findings.errors.length;
    check();
    return this.findings.errors.length === before;
  }

  /** Takes over errors whose paths start here. */
  adopt(errors: FieldError[]): void {
    for (const error of errors) this.findings.errors.push({ ...error, field: this.name, path: [...this.path, ...error.path] });
  }

  private refuse(reason: string, message: string, plain: string): void {
    this.adopt([{ field: "", path: [], reason: `FieldValue${reason}`, message, plain }]);
  }

  invalid(value: unknown, detail: string, plain = plainOf(detail)): void {
    this.adopt([invalid(undefined, value ?? null, detail, plain)]);
  }

  required(detail?: string, plain?: string): void {
    this.adopt([required(undefined, detail, plain)]);
  }

  forbidden(detail: string, plain = plainOf(detail)): void {
    this.adopt([forbidden(undefined, detail, plain)]);
  }

  duplicate(value: unknown, plain = `${preview(value)} is used twice. Change or remove one of them.`): void {
    this.refuse("Duplicate", `Duplicate value: ${printBadValue(value)}`, plain);
  }

  /** For a name that should be one of `known`. */
  notFound(name: string, plain: string, known: Iterable<string>): void {
    const suggestion = closestMatch(name, [...known]);
    this.refuse("NotFound", `Not found: ${printBadValue(name)}`, suggestion ? `${plain} Did you mean ${preview(suggestion)}?` : plain);
  }

  tooLong(limit: number): void {
    this.adopt([tooLong(undefined, limit, `Must be ${limit.toLocaleString("en")} bytes or less.`)]);
  }

  tooMany(count: number, limit: number): void {
    this.adopt([tooMany(undefined, count, limit, `Must have ${limit} items or fewer.`)]);
  }

  /** Slipway's own warning, about what the API server accepts. */
  warn(plain: string): void {
    this.findings.warnings.push({ field: this.name, path: this.path, reason: "Warning", message: plain, plain });
  }

  /** For a rule whose answer depends on the state of the cluster. */
  undecided(rule: string, why: string): void {
    this.findings.unchecked.push({ field: this.name, rule, why });
  }

  /** Refuses a value that is absent or empty, and returns whether it is there. */
  needs<Value>(value: Value | undefined, detail?: string): value is Value {
    if (!value) this.required(detail);
    return Boolean(value);
  }

  unsupported(value: string, allowed: readonly string[], plain = plainEnum(value, [...allowed])): void {
    this.adopt([unsupported(undefined, value, [...allowed], plain)]);
  }

  /** An absent value passes this check and those below. */
  oneOf(value: string | undefined, allowed: readonly string[]): void {
    if (value !== undefined && !allowed.includes(value)) this.unsupported(value, allowed);
  }

  matches(value: string | undefined, { problems, plain }: TextRule): void {
    if (value === undefined) return;
    for (const { message, maxLength } of problems(value))
      this.invalid(value, message, maxLength ? `Must be ${maxLength} characters or fewer.` : plain);
  }

  notNegative(value: number | undefined): void {
    if (value !== undefined && value < 0) this.invalid(value, "must be greater than or equal to 0", "Must be 0 or more.");
  }

  between(value: number | undefined, least: number, most: number): void {
    if (value !== undefined && (value < least || value > most))
      this.invalid(value, `must be between ${least} and ${most}, inclusive`, `Must be from ${least} to ${most}.`);
  }

  /** Refuses a value that `seen` already has, and adds it. */
  unique(value: string, seen: Set<string>): void {
    if (seen.has(value)) this.duplicate(value);
    seen.add(value);
  }

  /** The API server takes a repeated key from a plain write, so it is no error. */
  warnOfRepeat(key: string, seen: Set<string>): void {
    if (seen.has(key)) this.warn(`${preview(key)} is listed twice. Server-side apply, which Flux always uses, refuses that. Remove one.`);
    seen.add(key);
  }

  each<Item>(key: string, items: Item[] | undefined, check: (item: Item, at: Field) => void): void {
    items?.forEach((item, index) => check(item, this.to(key, index)));
  }
}
