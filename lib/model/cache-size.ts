/** Limits an LRUCache to that many entries. With its own `max`, it takes the memory for all of them at once. */
export function upTo(entries: number): { maxSize: number; sizeCalculation(): number } {
  return { maxSize: entries, sizeCalculation: () => 1 };
}
