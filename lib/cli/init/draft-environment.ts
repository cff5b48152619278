import type { Environment } from "@/lib/config/platform-config";
import type { Resource } from "@/lib/model/resource";
import type { Sync } from "@/lib/render/source";
import { stageOf } from "./stages";

/** A directory, with what it holds. */
export interface Member {
  path: string;
  recurses: boolean;
  resources: Resource[];
  sync?: Sync;
}

export interface DraftEnvironment extends Pick<Environment, "name" | "entryPoints" | "syncers"> {
  paths: string[];
  members: Member[];
}

/** The path with a `*` for the directory that is named after a resource, where there is one. */
export function patternOf(path: string, names: string[]): string | undefined {
  const segments = path.split("/");
  const index = segments.findIndex((segment) =>
    names.some((name) => name === segment || (stageOf(segment) < 0 && `-${name}-`.includes(`-${segment}-`))),
  );
  return index < 0 || new Set(names).size > 1 ? undefined : segments.with(index, "*").join("/");
}

export function fitsPattern(pattern: string, path: string): boolean {
  const [wanted, segments] = [pattern.split("/"), path.split("/")];
  return (
    wanted.length === segments.length &&
    wanted.every((part, index) => part === segments[index] || (part === "*" && stageOf(segments[index]!) < 0))
  );
}
