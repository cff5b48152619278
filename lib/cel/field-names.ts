// How a rule spells the properties of an object.

const reservedWords =
  "true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while";
const escapedWord = new RegExp(`^__(${reservedWords})__$`);
export const needsEscape = new RegExp(`^(${reservedWords})$|__|[./-]`);
const escapes: Record<string, string> = { underscores: "__", dot: ".", dash: "-", slash: "/" };

/** A rule reaches the property `a-b` as `a__dash__b`, and `if` as `__if__`. */
export function unescapeProperty(name: string): string {
  if (!name.includes("__")) return name;
  return escapedWord.exec(name)?.[1] ?? name.replace(/__(underscores|dot|dash|slash)__/g, (_, escape: string) => escapes[escape]!);
}

export function escapeProperty(key: string): string {
  const escaped = key.replace(/__|[./-]/g, (sign) => `__${Object.keys(escapes).find((name) => escapes[name] === sign)}__`);
  return escaped === key && needsEscape.test(key) ? `__${key}__` : escaped;
}

export function isReservedWord(name: string): boolean {
  return escapedWord.test(`__${name}__`);
}

/** No escape lets a rule name a property that starts with a digit, or that has a character such as a space. */
export function isReachable(key: string): boolean {
  return /^(?!\d)[\w./-]+$/.test(key);
}
