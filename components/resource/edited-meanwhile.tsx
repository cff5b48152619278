import type { ReactNode } from "react";
import { FieldTable } from "@/components/changes/field-table";
import { Alert } from "@/components/ui/alert";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import type { FieldConflict } from "@/lib/model/change";
import type { Problem } from "@/lib/model/errors";

/** Takes the place of a preview that main has left behind, and says what changed. */
export function EditedMeanwhile({ problem, environment, onRenew }: { problem: Problem; environment: string; onRenew(): void }): ReactNode {
  const conflicts = (problem.conflicts ?? []) as FieldConflict[];
  const tables: [FieldConflict["side"], [string, string]][] = [
    ["current", [`In ${environment} before`, `In ${environment} now`]],
    ["proposed", ["In your preview", "It would now be"]],
  ];
  const renew = (
    <Button size="small" onClick={onRenew}>
      Show the new preview
    </Button>
  );
  return (
    <>
      <Alert tone="warn" title="Git changed while this was open. Nothing was proposed." action={renew}>
        {problem.detail}
      </Alert>
      {tables.map(([wanted, headings]) => {
        const fields = conflicts
          .filter(({ side }) => side === wanted)
          .map(({ path, seen, theirs }) => ({ path, before: seen, after: theirs }));
        return (
          fields.length > 0 && (
            <Card key={wanted}>
              <FieldTable fields={fields} headings={headings} />
            </Card>
          )
        );
      })}
    </>
  );
}
