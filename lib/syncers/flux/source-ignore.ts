// The files that Flux leaves out when it packs a Git repository.
import ignore from "ignore";
import { childPath, isInside } from "@/lib/model/paths";

/** A `.sourceignore` file, or a GitRepository's `ignore`, which counts as one at the root. */
export interface IgnoreFile {
  directory: string;
  text: string;
}

export const ignoreFileName = ".sourceignore";

/** Those of Flux's default exclusions that could be taken for manifests. Any pattern of the repository's own replaces them. */
const byDefault: IgnoreFile = {
  directory: ".",
  text: [
    ...[".github/", ".circleci/", ".travis.yml", ".gitlab-ci.yml", "appveyor.yml", ".drone.yml", "cloudbuild.yaml"],
    ...["codeship-services.yml", "codeship-steps.yml", ".goreleaser.yml", ".sops.yaml", ".flux.yaml"],
  ].join("\n"),
};

type Matcher = (path: string) => boolean;

function patternsIn({ directory, text }: IgnoreFile): { matches: Matcher; isException: boolean }[] {
  const lines = text.split(/\r?\n/).filter((line) => line.trim() !== "" && !line.startsWith("#"));
  const start = childPath(directory, "").length;
  return lines.map((line) => {
    const pattern = ignore({ ignorecase: false, allowRelativePaths: true }).add(line.replace(/^!/, ""));
    return { matches: (path) => isInside(directory, path) && pattern.ignores(path.slice(start)), isException: line.startsWith("!") };
  });
}

const matchers = new WeakMap<IgnoreFile[], Matcher>();

/** The last pattern that matches a file decides. Unlike in Git, an exception can therefore bring back a file from an ignored folder. */
export function isIgnored(files: IgnoreFile[], path: string): boolean {
  if (!matchers.has(files)) {
    const own = files.flatMap(patternsIn);
    const patterns = own.length > 0 ? own : patternsIn(byDefault);
    matchers.set(files, (file) => patterns.findLast(({ matches }) => matches(file))?.isException === false);
  }
  return matchers.get(files)!(path);
}
