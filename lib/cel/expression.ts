import { CostExceeded, costLimits, metered } from "./cost";
import { fromJson, toJson } from "./json";
import { compileProgram, type Program } from "./program";
import { createRegexes } from "./regex";
import { compileRe2 } from "./regex-re2";
import { parse } from "./syntax";
import { read, type CelError } from "./values";

const regexes = createRegexes(compileRe2);

/** Compiles an expression over plain JSON. Bad syntax throws an Error at once, and any other problem throws when the result is called. */
export function compileExpression(source: string): (variables: Record<string, unknown>) => unknown {
  function explained<Result>(problem: string, work: () => Result): Result {
    try {
      return work();
    } catch (cause) {
      const reason = cause instanceof CostExceeded ? "it takes too much work" : (cause as Error | CelError).message;
      throw new Error(`The expression ${JSON.stringify(source)} ${problem}: ${reason}.`, { cause });
    }
  }

  const parsed = explained("is not valid CEL", () => parse(source));
  const programs = new Map<string, Program>();
  return (variables) =>
    explained("cannot be evaluated", () => {
      const names = Object.keys(variables);
      const program = programs.get(names.join()) ?? compileProgram(parsed, names, regexes);
      programs.set(names.join(), program);
      const budget = { remaining: costLimits.request };
      return metered(budget, () => toJson(read(program(Object.values(variables).map(fromJson), budget))));
    });
}
