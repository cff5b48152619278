// Which environments get a column of their own.

const widths = { name: 160, environment: 176, others: 160 };
/** Below this width, a row's cells are stacked. */
const stackedBelow = 718;
const stackedCells = 4;

/** All the environments if they fit the width, or else the first ones and the last, which is where promotions end. */
export function defaultColumns(environments: string[], width: number): string[] {
  const fitting = (rest: number): number =>
    width < stackedBelow ? stackedCells : Math.floor((width - widths.name - rest) / widths.environment);
  if (environments.length <= fitting(0)) return environments;
  return [...environments.slice(0, fitting(widths.others) - 1), environments.at(-1)!];
}

/** `chosen` is the URL's list, with commas. Names that are not environments are ignored. */
export function chosenColumns(environments: string[], chosen: string | undefined): string[] | undefined {
  const named = environments.filter((name) => chosen?.split(",").includes(name));
  return named.length > 0 ? named : undefined;
}
