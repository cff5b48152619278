// Reads a .env file as Docker Compose and the dotenv libraries agree on it. Nothing is expanded: every value stays text.

export interface Dotenv {
  variables: Map<string, string>;
  /** The numbers of the lines that are neither a variable nor a comment. */
  skipped: number[];
}

const assignment = /^[ \t]*(?:export[ \t]+)?([A-Za-z_][\w.-]*)[ \t]*=(.*)$/;
const quoted = /[ \t]*(?:"((?:[^"\\]|\\[^])*)"|'([^']*)')[ \t]*(?:#.*)?(?=\n|$)/y;
const escapes: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

/** Of two lines with one name, the later wins. */
export function readDotenv(pasted: string): Dotenv {
  const text = pasted.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const lines = text.split("\n");
  const result: Dotenv = { variables: new Map(), skipped: [] };
  for (let index = 0, offset = 0, consumed = 0; index < lines.length; offset += lines[index++]!.length + 1) {
    const line = lines[index]!;
    if (offset < consumed || /^\s*(#|$)/.test(line)) continue;
    const [, name, rest = ""] = assignment.exec(line) ?? [];
    quoted.lastIndex = offset + line.length - rest.length;
    const found = name ? quoted.exec(text) : null;
    if (found) consumed = quoted.lastIndex;
    const unescaped = found?.[1]?.replace(/\\([nrt"\\$])/g, (_escape, character: string) => escapes[character] ?? character);
    if (!name || (!found && /^\s*["']/.test(rest))) result.skipped.push(index + 1);
    else result.variables.set(name, unescaped ?? found?.[2] ?? rest.split(/\s#/)[0]!.trim());
  }
  return result;
}
