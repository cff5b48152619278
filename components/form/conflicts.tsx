import { useState, type ReactNode } from "react";
import { callApi } from "@/components/api";
import { ProposalProblem } from "@/components/changes/proposal-problem";
import { Alert } from "@/components/ui/alert";
import { Button } from "@/components/ui/button";
import { titleOf } from "@/lib/fields/form";
import { flowText } from "@/lib/manifests/write";
import type { FieldConflict } from "@/lib/model/change";
import type { Problem } from "@/lib/model/errors";
import { resourcePath, type ResourceAddress } from "@/lib/model/links";
import type { Json, JsonObject } from "@/lib/model/resource";
import type { ResourceDetail } from "@/lib/model/status";
import { useFieldsContext } from "./fields/context";

export interface Resolution {
  /** The resource as Git has it now. */
  current: JsonObject;
  commit: string;
  /** The fields where Git's value was chosen. */
  takenFromGit: FieldConflict[];
}

function Choice({
  name,
  whose,
  value,
  checked,
  onChoose,
}: {
  name: string;
  whose: string;
  value?: Json;
  checked: boolean;
  onChoose(): void;
}): ReactNode {
  return (
    <label className="flex items-start gap-2 rounded-md border bg-surface px-2.5 py-1.5 text-xs has-checked:border-accent">
      <input type="radio" name={name} className="mt-0.5 shrink-0" checked={checked} onChange={onChoose} />
      <span className="w-16 shrink-0 font-medium">{whose}</span>
      {value === undefined ? <span className="text-muted">Removed</span> : <code className="min-w-0">{flowText(value)}</code>}
    </label>
  );
}

/** Shown when the same fields changed in Git after the form was opened. The user chooses between the two values of each. */
export function Conflicts({
  problem,
  address,
  onResolve,
}: {
  problem: Problem;
  address: ResourceAddress;
  onResolve(resolution: Resolution): void;
}): ReactNode {
  const { form } = useFieldsContext();
  const conflicts = (problem.conflicts ?? []) as FieldConflict[];
  const [theirs, setTheirs] = useState<Record<string, boolean>>({});
  const [fetching, setFetching] = useState<{ busy?: boolean; problem?: Problem }>({});

  async function resolve(): Promise<void> {
    setFetching({ busy: true });
    const { value, problem: failure } = await callApi<ResourceDetail>(`/api${resourcePath(address)}`);
    const gone = { ...problem, detail: "Git no longer declares this resource.", remedy: "Copy the YAML to create it again." };
    setFetching(value?.declared ? {} : { problem: failure ?? gone });
    if (!value?.declared) return;
    // The base commit is the one whose values were shown, so that an even later edit causes a new conflict.
    onResolve({
      current: value.declared.resource as JsonObject,
      commit: String(problem.baseCommit),
      takenFromGit: conflicts.filter(({ field }) => theirs[field]),
    });
  }

  return (
    <>
      <Alert tone="warn" title="Someone changed this in Git while you were editing.">
        <div className="space-y-2.5">
          {conflicts.map(({ field, path, yours, theirs: other }) => (
            <fieldset key={field} className="min-w-0 space-y-1">
              <legend className="text-xs font-medium">{titleOf(form, path)}</legend>
              <Choice
                name={field}
                whose="Yours"
                value={yours}
                checked={!theirs[field]}
                onChoose={() => setTheirs({ ...theirs, [field]: false })}
              />
              <Choice
                name={field}
                whose="Now in Git"
                value={other}
                checked={Boolean(theirs[field])}
                onChoose={() => setTheirs({ ...theirs, [field]: true })}
              />
            </fieldset>
          ))}
          <Button size="small" busy={fetching.busy} onClick={() => void resolve()}>
            Continue with these values
          </Button>
        </div>
      </Alert>
      {fetching.problem && <ProposalProblem problem={fetching.problem} />}
    </>
  );
}
