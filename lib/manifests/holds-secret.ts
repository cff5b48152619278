/** Whether a file's text may hold a Secret's values. */
export function holdsSecret({ text }: { text: string }): boolean {
  return /\bkind"?: *["']?Secret\b|\bsecretGenerator\b/.test(text);
}
