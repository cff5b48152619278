export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

/** Shortens a list to its first few words, as in `a, b, c and 4 more`. */
export function firstFew(words: string[], limit = 3): string {
  return words.length > limit ? `${words.slice(0, limit).join(", ")} and ${words.length - limit} more` : words.join(", ");
}
