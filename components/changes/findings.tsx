import clsx from "clsx";
import { CircleAlert, CircleHelp, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Card } from "@/components/ui/card";
import { FilePath } from "@/components/ui/file-path";
import { placeOfFinding, type Change, type Finding, type TrackedItem } from "@/lib/model/change";
import { groupedBy } from "@/lib/model/grouped-by";

const looks = {
  error: ["Error", CircleAlert, "text-bad"],
  warning: ["Warning", TriangleAlert, "text-warn"],
  unchecked: ["Not checked", CircleHelp, "text-muted"],
} as const;
const worstFirst = Object.keys(looks);
const mostNamed = 4;

function subjectOf(items: TrackedItem[]): string {
  const byName = groupedBy(items, ({ target: { kind, name } }) => `${kind === "Microservice" ? "" : `${kind} `}${name}`);
  const named = [...byName].map(([name, own]) => `${name} in ${own.map(({ environment }) => environment).join(", ")}`);
  return [...named.slice(0, mostNamed), ...(named.length > mostNamed ? [`${named.length - mostNamed} more`] : [])].join("; ");
}

/** What the review of an external change has found. Each finding is said once, with the items that it is about. */
export function Findings({ change: { items, notes = [] } }: { change: Change }): ReactNode {
  const all: { finding: Finding; item?: TrackedItem }[] = [
    ...items.flatMap((item) => item.findings?.map((finding) => ({ finding, item })) ?? []),
    ...notes.map((finding) => ({ finding })),
  ].sort((one, other) => worstFirst.indexOf(one.finding.severity) - worstFirst.indexOf(other.finding.severity));
  if (all.length === 0) return null;
  return (
    <Card title="Before you merge">
      <ul aria-label="Findings" className="divide-y">
        {[...groupedBy(all, ({ finding }) => JSON.stringify(finding))].map(([key, group]) => {
          const { finding } = group[0]!;
          const [word, Icon, colour] = looks[finding.severity];
          const [place, subject] = [placeOfFinding(finding), subjectOf(group.flatMap(({ item }) => item ?? []))];
          return (
            <li key={key} className="flex gap-2.5 px-4 py-2.5">
              <Icon className={clsx("mt-0.5 size-4 shrink-0", colour)} />
              <div className="min-w-0 wrap-anywhere">
                <p>{finding.message}</p>
                <div className="mt-0.5 flex flex-wrap items-baseline gap-x-3 text-xs text-muted">
                  <span className={clsx("font-medium", colour)}>{word}</span>
                  {subject && <span>{subject}</span>}
                  {place && <FilePath path={place} />}
                </div>
              </div>
            </li>
          );
        })}
      </ul>
    </Card>
  );
}
