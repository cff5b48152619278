import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export function releaseNamed(name: string) {
  const path = (file: string) => join(import.meta.dirname, name, file);
  const text = (file: string) => readFileSync(path(file), "utf8");
  return { name, path, text, data: (file: string) => JSON.parse(text(file)) };
}

export type Release = ReturnType<typeof releaseNamed>;

/** Each `release-N` folder holds what that release offered and stored. record.ts fills a new one; an old one is never changed. */
export const releases = readdirSync(import.meta.dirname)
  .filter((name) => name.startsWith("release-"))
  .map(releaseNamed);
