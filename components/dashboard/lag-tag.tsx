import type { ReactNode } from "react";
import { Tag } from "@/components/ui/card";
import { lagOf, type Cell } from "./promotion";

const words = { behind: "Behind", ahead: "Ahead of", differs: "Differs from" };

/** Says how a cell's version stands to that of the environment before. */
export function LagTag({ cell, source }: { cell: Cell; source?: Cell }): ReactNode {
  const lag = lagOf(cell.version, source?.version);
  return (
    lag && (
      <Tag className={lag === "ahead" ? undefined : "text-accent!"}>
        {words[lag]} {source!.environment}
      </Tag>
    )
  );
}
