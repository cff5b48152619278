// Paths within a repository, whose root is ".".

export function isInside(directory: string, path: string): boolean {
  return directory === "." || path === directory || path.startsWith(`${directory}/`);
}

export function childPath(directory: string, name: string): string {
  return directory === "." ? name : `${directory}/${name}`;
}

/** Where a reference made in that directory leads, unless it leaves the repository. */
export function pathFrom(directory: string, reference: string): string | undefined {
  if (reference.startsWith("/")) return undefined;
  const names: string[] = [];
  for (const name of `${directory}/${reference}`.split("/")) {
    if (name !== "..") names.push(...(name === "" || name === "." ? [] : [name]));
    else if (names.pop() === undefined) return undefined;
  }
  return names.join("/") || ".";
}
