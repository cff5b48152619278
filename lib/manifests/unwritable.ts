// Finds what JSON can hold, but kubectl and Kustomize cannot read back from YAML.
import type { Path } from "@/lib/model/resource";
import { stringText } from "./write";

export interface Unwritable {
  path: Path;
  message: string;
  remedy: string;
}

/** YAML looks no further than this for the colon after a key. */
const longestKey = 1024;

function problemOf(value: unknown): Omit<Unwritable, "path"> | undefined {
  if (typeof value === "number" && !Number.isFinite(value))
    return { message: "This number is too large for Kubernetes to store.", remedy: "Put it in quotes if it is text." };
  if (typeof value !== "string" || !/\p{Surrogate}/u.test(value)) return undefined;
  return {
    message: "This holds half of a Unicode character (a lone surrogate), as when an emoji is cut in two.",
    remedy: "Remove that character, or type it again.",
  };
}

function problemOfKey(key: string): Omit<Unwritable, "path"> | undefined {
  if ([...stringText(key)].length <= longestKey) return problemOf(key);
  return { message: `This key is longer than the ${longestKey} characters that YAML allows.`, remedy: "Shorten it." };
}

export function findUnwritable(value: unknown, path: Path = []): Unwritable[] {
  if (typeof value !== "object" || value === null) {
    const problem = problemOf(value);
    return problem ? [{ path, ...problem }] : [];
  }
  const entries: [Path[number], unknown][] = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([step, child]) => {
    const problem = typeof step === "string" && problemOfKey(step);
    return problem ? [{ path: [...path, step], ...problem }] : findUnwritable(child, [...path, step]);
  });
}
