import { styleText } from "node:util";

type Style = Parameters<typeof styleText>[0];

/** Makes text from a manifest or a server safe to print: it stays on one line, and cannot move the cursor or start a CI command. */
export function printable(text: string): string {
  return text
    .replace(/\s*\n\s*/g, " ")
    .replaceAll("\t", " ")
    .replace(/\p{Cc}/gu, "\uFFFD");
}

export function paint(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

/** `toLocaleString` loads the locale's data, which takes longer than validating a manifest. */
export function withCommas(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${withCommas(count)} ${count === 1 ? noun : plural}`;
}

export function table(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths = cells.reduce<number[]>((widest, row) => row.map((cell, column) => Math.max(widest[column] ?? 0, cell.length)), []);
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column]!))
      .join("  ")
      .trimEnd(),
  );
}

export function print(lines: string[]): void {
  if (lines.length > 0) console.log(lines.join("\n"));
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

/** Commander's way to gather an option that is given several times. */
export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
