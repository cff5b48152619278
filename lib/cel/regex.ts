import { nativeSourceOf } from "./regex-native";

export interface Regex {
  test(text: string): boolean;
  /** The first `limit` matches, or all of them when it is negative. */
  findAll(text: string, limit: number): string[];
}

/** Throws with Go's wording when the pattern is not RE2. */
export type CompileRegex = (pattern: string) => Regex;

export type TestRegex = (text: string) => boolean;

export interface Regexes {
  /** Uses a native RegExp where that is safe, and RE2 otherwise. */
  tester(pattern: string): TestRegex;
  /** Always uses RE2. */
  compile: CompileRegex;
}

const maxCached = 2000;

function cached<Value>(make: (pattern: string) => Value): (pattern: string) => Value {
  const cache = new Map<string, Value>();
  return (pattern) => {
    let value = cache.get(pattern);
    if (value === undefined) {
      // Rules can build patterns from users' values, so the cache must not grow for ever.
      if (cache.size >= maxCached) cache.clear();
      cache.set(pattern, (value = make(pattern)));
    }
    return value;
  };
}

export function createRegexes(compileRe2: CompileRegex): Regexes {
  const compile = cached(compileRe2);
  const tester = cached((pattern): TestRegex => {
    const source = nativeSourceOf(pattern);
    const regex = source === undefined ? compile(pattern) : new RegExp(source, "u");
    return (text) => regex.test(text);
  });
  return { tester, compile };
}

function withoutRe2(pattern: string): never {
  throw new Error(`RE2 was not loaded for the pattern ${pattern}.`);
}

/** Loads RE2 only if one of the patterns needs it. `undefined` stands for a call that always needs RE2, whatever its pattern. */
export async function loadRegexes(patterns: (string | undefined)[]): Promise<Regexes> {
  const allNative = patterns.every((pattern) => pattern !== undefined && nativeSourceOf(pattern) !== undefined);
  return createRegexes(allNative ? withoutRe2 : (await import("./regex-re2")).compileRe2);
}
