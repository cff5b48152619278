import type { Library } from "./library/overloads";
import { compileProgram, type Program } from "./program";
import { loadRegexes } from "./regex";
import { parse, type Parsed } from "./syntax";
import { Undecidable } from "./values";

export interface Compiled {
  run: Program;
  /** Absent when the source could not be read. */
  parsed?: Parsed;
}

function orProblem<Result>(work: () => Result): Result | Undecidable {
  try {
    return work();
  } catch (error) {
    return new Undecidable(`The expression is not understood here. ${(error as Error).message}.`);
  }
}

/**
 * Compiles expressions that share their variables, and loads RE2 if one needs it.
 * An expression that cannot be compiled, perhaps because a later Kubernetes added a function, always answers Undecidable.
 */
export async function compileAll(sources: string[], names: string[], added?: Library): Promise<Map<string, Compiled>> {
  const trees = [...new Set(sources)].map((source) => [source, orProblem(() => parse(source))] as const);
  const patterns = trees.flatMap(([, tree]) => (tree instanceof Undecidable ? [] : tree.patterns));
  const regexes = await loadRegexes(patterns);
  // Patterns are compiled in advance, so that validation on a keystroke stays quick. A bad pattern is reported when its rule runs.
  for (const pattern of patterns) if (pattern !== undefined) orProblem(() => regexes.tester(pattern));
  return new Map(
    trees.map(([source, parsed]): [string, Compiled] => {
      if (parsed instanceof Undecidable) return [source, { run: () => parsed }];
      const run = orProblem(() => compileProgram(parsed, names, regexes, added));
      return [source, { run: run instanceof Undecidable ? () => run : run, parsed }];
    }),
  );
}
