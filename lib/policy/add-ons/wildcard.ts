/** In the pattern, `*` stands for any text and `?` for one character. It takes time in proportion to the two lengths multiplied. */
export function matchesWildcard(pattern: string, text: string): boolean {
  let matched = Array.from({ length: text.length + 1 }, (_, length) => length === 0);
  for (const symbol of pattern) {
    const shortest = matched.indexOf(true);
    if (shortest < 0) return false;
    matched = matched.map((_, length, before) =>
      symbol === "*" ? length >= shortest : length > 0 && before[length - 1]! && (symbol === "?" || symbol === text[length - 1]),
    );
  }
  return matched[text.length]!;
}
