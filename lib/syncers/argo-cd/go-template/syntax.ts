// Parses Go's text/template, without named templates.
import { fail, maxNesting } from "../limits";

export type Term =
  | { type: "constant"; value: null | boolean | number | bigint | string }
  | { type: "function"; name: string }
  /** The dot is the variable ".". */
  | { type: "variable"; name: string; fields: string[] }
  | { type: "group"; pipeline: Pipeline; fields: string[] };

export interface Pipeline {
  variables: string[];
  /** `=` rather than `:=`. */
  isAssignment: boolean;
  commands: Term[][];
}

export interface Block {
  type: "if" | "with" | "range";
  pipeline: Pipeline;
  body: Node[];
  otherwise: Node[];
}

export type Node = string | Block | { type: "action"; pipeline: Pipeline } | { type: "break" | "continue" };

const word = String.raw`[\p{L}_][\p{L}\p{N}_]*`;
const variable = String.raw`\$[\p{L}\p{N}_]*`;
const sticky = (source: string): RegExp => new RegExp(source, "uy");
const tokens = {
  space: /[ \t\r\n]*/y,
  close: /[ \t\r\n]+-\}\}[ \t\r\n]*|[ \t\r\n]*\}\}/y,
  comment: /\/\*.*?\*\//sy,
  keyword: /(if|else|end|with|range|break|continue|define|template|block)\b/y,
  declaration: sticky(String.raw`${variable}\s*(,\s*${variable}\s*)?:?=`),
  number: /[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?/y,
  text: /"(?:[^"\\\n]|\\.)*"|`[^`]*`/y,
  variable: sticky(variable),
  field: sticky(String.raw`\.${word}`),
  word: sticky(word),
  afterTerm: /(?=[ \t\r\n|)]|\}\})/y,
};
const constants: Record<string, null | boolean> = { nil: null, true: true, false: false };

function withoutTrailingSpace(text: string): string {
  let end = text.length;
  while (end > 0 && " \t\r\n".includes(text[end - 1]!)) end--;
  return text.slice(0, end);
}

class Parser {
  private at = 0;
  private actionStart = 0;
  private depth = 0;
  private loops = 0;
  private readonly declared = ["$"];

  constructor(
    private readonly source: string,
    private readonly isFunction: (name: string) => boolean,
  ) {}

  parse(): Node[] {
    const { nodes, ending } = this.list();
    return ending ? this.malformed() : nodes;
  }

  private malformed(): never {
    const action = /^.{0,80}?\}\}|^.{0,80}/.exec(this.source.slice(this.actionStart))![0];
    return fail(`${action} is not a Go template that Slipway can read`);
  }

  private take(token: RegExp): string | undefined {
    token.lastIndex = this.at;
    const text = token.exec(this.source)?.[0];
    this.at += text?.length ?? 0;
    return text;
  }

  private expect(token: RegExp): string {
    return this.take(token) ?? this.malformed();
  }

  private nested<Value>(parse: () => Value): Value {
    if (++this.depth > maxNesting) fail(`a template is nested more than ${maxNesting} deep, which is the most that Slipway reads`);
    const value = parse();
    this.depth--;
    return value;
  }

  private list(): { nodes: Node[]; ending?: "else" | "end" } {
    const nodes: Node[] = [];
    for (;;) {
      const start = this.source.indexOf("{{", this.at);
      const text = this.source.slice(this.at, start < 0 ? undefined : start);
      if (start < 0) return { nodes: text ? [...nodes, text] : nodes };
      [this.actionStart, this.at] = [start, start + 2];
      const kept = this.take(/-[ \t\r\n]/y) ? withoutTrailingSpace(text) : text;
      if (kept) nodes.push(kept);
      if (this.take(tokens.comment)) {
        this.expect(tokens.close);
        continue;
      }
      this.take(tokens.space);
      const keyword = this.take(tokens.keyword);
      if (keyword === "else" || keyword === "end") return { nodes, ending: keyword };
      nodes.push(this.action(keyword));
    }
  }

  private action(keyword: string | undefined): Node {
    if (keyword === "if" || keyword === "with" || keyword === "range") return this.nested(() => this.block(keyword));
    if (keyword === undefined) return { type: "action", pipeline: this.pipeline(tokens.close) };
    if (keyword !== "break" && keyword !== "continue") fail(`Slipway does not have the template action "${keyword}"`);
    if (this.loops === 0) this.malformed();
    this.expect(tokens.close);
    return { type: keyword };
  }

  private block(type: Block["type"]): Block {
    const [start, declaredOutside] = [this.actionStart, this.declared.length];
    const block: Block = { type, pipeline: this.pipeline(tokens.close, type === "range" ? 2 : 1), body: [], otherwise: [] };
    this.loops += Number(type === "range");
    let { nodes, ending } = this.list();
    this.loops -= Number(type === "range");
    block.body = nodes;
    if (ending === "else" && type !== "range" && this.take(sticky(String.raw`\s+${type}\b`))) {
      // An `else if` shares its `end` with this block.
      block.otherwise = [this.action(type)];
    } else {
      if (ending === "else") {
        this.expect(tokens.close);
        ({ nodes, ending } = this.list());
        block.otherwise = nodes;
      }
      if (!ending) this.actionStart = start;
      if (ending !== "end") this.malformed();
      this.expect(tokens.close);
    }
    this.declared.length = declaredOutside;
    return block;
  }

  private pipeline(end: RegExp, maxVariables = 1): Pipeline {
    this.take(tokens.space);
    const declaration = this.take(tokens.declaration) ?? "";
    const variables = declaration.match(/\$[^\s,:=]*/g) ?? [];
    const commands: Term[][] = [[]];
    while (this.take(end) === undefined) {
      this.take(tokens.space);
      if (this.take(/\|/y)) commands.push([]);
      else commands.at(-1)!.push(this.term());
    }
    if (variables.length > maxVariables || commands.some((terms) => terms.length === 0)) this.malformed();
    this.declared.push(...variables);
    return { variables, isAssignment: !declaration.endsWith(":="), commands };
  }

  private term(): Term {
    const term = this.constant() ?? this.reference();
    this.expect(tokens.afterTerm);
    return term;
  }

  private constant(): Term | undefined {
    const number = this.take(tokens.number);
    if (number) {
      // Go reads a leading zero as octal.
      if (/^[-+]?0\d/.test(number)) this.malformed();
      return { type: "constant", value: /[.eE]/.test(number) ? Number(number) : BigInt(number) };
    }
    const text = this.take(tokens.text);
    if (!text) return undefined;
    try {
      return { type: "constant", value: text.startsWith("`") ? text.slice(1, -1) : (JSON.parse(text.replaceAll("\t", "\\t")) as string) };
    } catch {
      return this.malformed();
    }
  }

  private reference(): Term {
    if (this.take(/\(/y)) return { type: "group", pipeline: this.nested(() => this.pipeline(/\s*\)/y)), fields: this.fields() };
    const name = this.take(tokens.word);
    if (name && Object.hasOwn(constants, name)) return { type: "constant", value: constants[name]! };
    if (name) return this.isFunction(name) ? { type: "function", name } : fail(`Slipway does not have the template function "${name}"`);
    const variable = this.take(tokens.variable);
    if (variable && !this.declared.includes(variable)) fail(`the template variable ${variable} is not defined`);
    const fields = this.fields();
    if (!variable && fields.length === 0) this.expect(/\./y);
    return { type: "variable", name: variable ?? ".", fields };
  }

  private fields(): string[] {
    const fields: string[] = [];
    for (let field; (field = this.take(tokens.field));) fields.push(field.slice(1));
    return fields;
  }
}

export function parseGoTemplate(source: string, isFunction: (name: string) => boolean): Node[] {
  return new Parser(source, isFunction).parse();
}
