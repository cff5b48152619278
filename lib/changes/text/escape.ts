// Users' text ends up in titles, bodies, comments and commits, where a forge acts on some words.
const gap = "\u200b";

const triggers = [
  /(?<![a-z0-9])@(?=\w)/gi,
  /[#!](?=\d)|\bGH-(?=\d)/gi,
  /(?:clos|fi|resolv|reope)(?=\w{1,4}:?\s+\W?(?:https?:|www\.))/gi,
  /[[*](?=(?:skip[ _-]\w+|\w+[ _-]skip|no[ _-]ci)[\]*])|skip(?=-checks)/gi,
  /<!(?=--)/g,
];

/** Besides control characters, those that reorder text could show a reviewer another value than the real one. */
function printable(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(/(?![\n\t])[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

/** The result reads the same, but mentions nobody, closes no issue, skips no check and holds no record. */
export function escapeTriggers(text: string): string {
  return triggers.reduce((result, trigger) => result.replace(trigger, `$&${gap}`), printable(text));
}

export function shortened(text: string, most: number): string {
  const characters = [...text];
  return characters.length > most ? `${characters.slice(0, most - 1).join("")}…` : text;
}

export function oneLine(text: string): string {
  return escapeTriggers(text.replace(/\s+/g, " ").trim());
}

function ticksFor(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

export function codeSpan(text: string): string {
  const line = escapeTriggers(text).replaceAll("\n", " ");
  const ticks = ticksFor(line, 1);
  return ticks.length > 1 || line === "" ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}

export function codeBlock(text: string, language = "text"): string {
  const ticks = ticksFor(text, 3);
  return `${ticks}${language}\n${escapeTriggers(text).trimEnd()}\n${ticks}`;
}

/** For a comment, where a forge acts on nothing inside a fence. Values can be copied from it, and it holds no record. */
export function verbatimBlock(text: string, language: string): string {
  const ticks = ticksFor(text, 3);
  return `${ticks}${language}\n${printable(text).replaceAll("<!--", `<!${gap}--`)}\n${ticks}`;
}

/** Forges turn a bare address into a link. */
export function unlinked(text: string): string {
  return text.replace(/:(?=\/\/)|\bwww(?=\.)|@(?=\w)/gi, `$&${gap}`);
}

/** For sentences that quote names or messages from elsewhere. */
export function prose(text: string): string {
  return oneLine(text).replace(/[\\`*_[\]<>&~|$]/g, "\\$&");
}
