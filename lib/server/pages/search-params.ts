export type SearchParams = Promise<Record<string, string | string[] | undefined>>;

/** Each parameter's first value, without the blank ones. */
export async function queryOf(searchParams: SearchParams): Promise<Record<string, string | undefined>> {
  const firsts = Object.entries(await searchParams).map(([name, value]) => [name, [value].flat()[0]?.trim()]);
  return Object.fromEntries(firsts.filter(([, value]) => value));
}
