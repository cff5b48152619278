import { checkLength, fail, type Budget } from "../limits";
import { functions, lookups, variadic } from "./functions";
import { parseGoTemplate, type Block, type Node, type Pipeline, type Term } from "./syntax";
import { asList, entryOf, holdsOnlyText, isMap, isTrue, printed, sizeOf, sortedEntries, type Value } from "./values";

export type MissingKey = "default" | "zero" | "error";

type Jump = "break" | "continue" | undefined;

const isFunction = (name: string): boolean => name === "and" || name === "or" || Object.hasOwn(functions, name);

function isFreshMap(term: Term | undefined): boolean {
  const maker = term?.type === "group" && term.fields.length === 0 ? term.pipeline.commands.at(-1)![0] : term;
  return maker?.type === "function" && (maker.name === "dict" || maker.name === "deepCopy");
}

class Execution {
  output = "";
  private readonly variables: { name: string; value: Value }[];

  constructor(
    data: Value,
    private readonly missingKey: MissingKey,
    private readonly budget: Budget,
  ) {
    this.variables = [{ name: "$", value: data }];
  }

  run(nodes: Node[], dot: Value): Jump {
    for (const node of nodes) {
      if (typeof node === "string") {
        this.write(node);
      } else if (node.type === "action") {
        const value = this.pipeline(node.pipeline, dot);
        if (node.pipeline.variables.length === 0) this.write(value === undefined ? "<no value>" : printed(value));
      } else {
        const jump = "body" in node ? this.block(node, dot) : node.type;
        if (jump) return jump;
      }
    }
    return undefined;
  }

  private write(text: string): void {
    this.budget.spendOnText(text.length);
    checkLength((this.output += text).length);
  }

  private variable(name: string): { value: Value } {
    this.budget.spend(this.variables.length / 8);
    return this.variables.findLast((each) => each.name === name) ?? fail(`the template variable ${name} is not defined`);
  }

  private block(block: Block, dot: Value): Jump {
    const outside = this.variables.length;
    const value = this.pipeline(block.pipeline, dot);
    let jump: Jump;
    if (block.type === "range") jump = this.range(block, value, dot);
    else jump = isTrue(value) ? this.run(block.body, block.type === "with" ? value : dot) : this.run(block.otherwise, dot);
    this.variables.length = outside;
    return jump;
  }

  private range({ pipeline, body, otherwise }: Block, value: Value, dot: Value): Jump {
    const items = typeof value === "bigint" ? functions.until!(value > 0n ? value : 0n) : value;
    const entries = isMap(items) ? sortedEntries(items) : undefined;
    const members = entries?.map(([, member]) => member) ?? asList(items ?? []);
    this.budget.spend(members.length * (typeof value === "bigint" || entries ? 8 : 1));
    const [memberName, keyName] = pipeline.variables.toReversed();
    const outside = this.variables.length;
    for (const [index, member] of members.entries()) {
      if (memberName) this.variable(memberName).value = member;
      if (keyName) this.variable(keyName).value = entries?.[index]![0] ?? BigInt(index);
      const jump = this.run(body, member);
      this.variables.splice(outside);
      if (jump === "break") break;
    }
    return members.length === 0 ? this.run(otherwise, dot) : undefined;
  }

  private pipeline({ commands, variables, isAssignment }: Pipeline, dot: Value): Value {
    let value: Value;
    for (const [index, [first, ...terms]] of commands.entries()) {
      if (first!.type === "function") value = this.call(first!.name, terms, index > 0 ? [value] : [], dot);
      else if (index > 0 || terms.length > 0) fail("a template gives arguments to something that is not a function");
      else value = this.term(first!, dot);
      // Go forgets here that a nil was present, so a field of it is no longer an error.
      value ??= undefined;
    }
    for (const name of variables) {
      if (isAssignment) this.variable(name).value = value;
      else this.variables.push({ name, value });
    }
    return value;
  }

  private call(name: string, terms: Term[], piped: Value[], dot: Value): Value {
    this.budget.spend(1);
    if (name === "and" || name === "or") return this.shortCircuit(name === "or", terms, piped, dot);
    // Values never change here, so a merge is right only if nothing else can see the map that Sprig would change.
    if (name === "mergeOverwrite" && !isFreshMap(terms[0]))
      fail("Slipway has mergeOverwrite only with dict or deepCopy as its first argument");
    const values = [...terms.map((term) => this.term(term, dot)), ...piped];
    const run = functions[name]!;
    if (values.length < run.length || (values.length > run.length && !variadic.has(name)))
      fail(`a template gives ${name} the wrong number of arguments`);
    if (Object.hasOwn(lookups, name)) return run(...values);
    this.budget.spendOnText(sizeOf(values));
    const result = run(...values);
    this.budget.spendOnText(sizeOf(result));
    return result;
  }

  private shortCircuit(stopsAt: boolean, terms: Term[], piped: Value[], dot: Value): Value {
    if (terms.length + piped.length === 0) fail("a template has an `and` or `or` without arguments");
    let value: Value;
    for (const term of terms) {
      value = this.term(term, dot);
      if (isTrue(value) === stopsAt) return value;
    }
    return piped.length > 0 ? piped[0] : value;
  }

  private term(term: Term, dot: Value): Value {
    this.budget.spend(1);
    if (term.type === "constant") return term.value;
    if (term.type === "function") return this.call(term.name, [], [], dot);
    const start = term.type === "group" ? this.pipeline(term.pipeline, dot) : term.name === "." ? dot : this.variable(term.name).value;
    return term.fields.reduce<Value>((holder, name) => this.field(holder, name), start);
  }

  private field(holder: Value, name: string): Value {
    if (holder !== undefined && !isMap(holder)) fail(`a template reads .${name} of something that is not a map`);
    const value = holder && entryOf(holder, name);
    if (value !== undefined) return value;
    if (this.missingKey === "error") fail(`a template reads the parameter .${name}, which is not there`);
    if (this.missingKey === "default" || !holder) return undefined;
    return holder[holdsOnlyText] ? "" : null;
  }
}

export function compileGoTemplate(source: string): (data: Value, missingKey: MissingKey, budget: Budget) => string {
  const nodes = parseGoTemplate(source, isFunction);
  return (data, missingKey, budget) => {
    const execution = new Execution(data, missingKey, budget);
    execution.run(nodes, data);
    return execution.output;
  };
}
