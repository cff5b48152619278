import { useState } from "react";
import type { ServiceRow } from "@/lib/model/status";
import { sourceFor } from "./promotion";

export interface Selection {
  /** They stay selected on other pages and under other filters. */
  rows: ServiceRow[];
  /** The rows on this page that can be promoted somewhere. */
  selectable: ServiceRow[];
  has(row: ServiceRow): boolean;
  set(rows: ServiceRow[], isSelected: boolean): void;
}

export function useSelection(shown: ServiceRow[], environments: string[]): Selection {
  const [selected, setSelected] = useState<ServiceRow[]>([]);
  return {
    rows: selected.map((row) => shown.find(({ key }) => key === row.key) ?? row),
    selectable: shown.filter((row) => environments.some((to) => sourceFor(row, to, environments))),
    has: (row) => selected.some(({ key }) => key === row.key),
    set: (rows, isSelected) =>
      setSelected([...selected.filter(({ key }) => !rows.some((row) => row.key === key)), ...(isSelected ? rows : [])]),
  };
}
