import type { ReactNode } from "react";
import { Alert } from "@/components/ui/alert";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import type { FieldConflict } from "@/lib/model/change";
import type { Problem } from "@/lib/model/errors";
import { FieldTable } from "./field-table";

/** One table for each side of one resource's conflicts. */
function ConflictTables({ conflicts, isNamed }: { conflicts: FieldConflict[]; isNamed: boolean }): ReactNode {
  const { environment, target } = conflicts[0]!;
  const tables: [FieldConflict["side"], [string, string]][] = [
    ["current", [`In ${environment} before`, `In ${environment} now`]],
    ["proposed", ["In your preview", "It would now be"]],
  ];
  return tables.map(([wanted, headings]) => {
    const fields = conflicts.filter(({ side }) => side === wanted).map(({ path, seen, theirs }) => ({ path, before: seen, after: theirs }));
    return (
      fields.length > 0 && (
        <Card key={wanted} title={isNamed && target?.name}>
          <FieldTable fields={fields} headings={headings} />
        </Card>
      )
    );
  });
}

/** Takes the place of a preview that main has left behind, and says what changed. */
export function EditedMeanwhile({
  problem,
  title = "Git changed while this was open. Nothing was proposed.",
  onRenew,
}: {
  problem: Problem;
  title?: string;
  onRenew(): void;
}): ReactNode {
  const conflicts = (problem.conflicts ?? []) as FieldConflict[];
  const items = [...new Set(conflicts.map(({ item }) => item))];
  const renew = (
    <Button size="small" onClick={onRenew}>
      Show the new preview
    </Button>
  );
  return (
    <>
      <Alert tone="warn" title={title} action={renew}>
        {problem.detail}
      </Alert>
      {items.map((position) => (
        <ConflictTables key={position} conflicts={conflicts.filter(({ item }) => item === position)} isNamed={items.length > 1} />
      ))}
    </>
  );
}
