// What the dashboard's rows say about promoting them. The preview decides what a promotion would really change.
import type { ServiceRow } from "@/lib/model/status";

export type Cell = ServiceRow["cells"][number];

/** The cell in the environment before `to`, if the service is in both. `environments` are in the order of promotion. */
export function sourceFor({ cells }: Pick<ServiceRow, "cells">, to: string, environments: string[]): Cell | undefined {
  const from = environments[environments.indexOf(to) - 1];
  const declaredIn = (environment: string | undefined): Cell | undefined =>
    cells.find((cell) => cell.environment === environment && !cell.unmanaged && !cell.partOf);
  return declaredIn(to) && declaredIn(from);
}

const numbersOf = (version: string): number[] | undefined =>
  /^v?(\d+(?:\.\d+)+|\d{1,6})(?:[-+]|$)/.exec(version)?.[1]!.split(".").map(Number);

/** Tags such as commit hashes have no order, so those only differ. */
export function lagOf(version: string | undefined, earlier: string | undefined): "behind" | "ahead" | "differs" | undefined {
  if (!version || !earlier || version === earlier) return undefined;
  const [own, other] = [numbersOf(version), numbersOf(earlier)];
  const difference = own?.length === other?.length && own?.map((number, index) => number - other![index]!).find(Boolean);
  return !difference ? "differs" : difference < 0 ? "behind" : "ahead";
}
