import clsx from "clsx";
import type { ReactNode } from "react";
import { FilePath } from "./file-path";

interface FileDiff {
  path: string;
  note?: string;
  lines: string[];
}

/** Parses Git's diff format. Every line of a hunk begins with a sign or a space, so none can be mistaken for a file's header. */
function filesOf(patch: string): FileDiff[] {
  const sections = `\n${patch}`.split("\ndiff --git ").slice(1);
  return sections.map((section) => {
    const [header = "", ...hunks] = section.split(/\n@@ [^\n]*/);
    const linesOf = (hunk: string): string[] => hunk.split(/\r?\n/).filter((line) => /^[-+ ]/.test(line));
    return {
      path: /^"?a\/(.+?)"? "?b\/\1"?$/m.exec(header)?.[1] ?? "",
      note: /^new file/m.test(header) ? "new file" : /^deleted file/m.test(header) ? "removed" : undefined,
      lines: hunks.flatMap((hunk, index) => [...(index > 0 ? [" ⋯"] : []), ...linesOf(hunk)]),
    };
  });
}

const lineLooks: Record<string, string> = { "+": "bg-good-soft *:first:text-good", "-": "bg-bad-soft *:first:text-bad" };

export function Diff({ patch }: { patch: string }): ReactNode {
  return (
    <div className="divide-y font-mono text-xs leading-5">
      {filesOf(patch).map(({ path, note, lines }) => (
        <div key={path}>
          <div className="flex justify-between gap-3 bg-sunken px-4 py-1.5">
            <FilePath path={path} />
            <span className="shrink-0 font-sans text-muted">{note}</span>
          </div>
          <pre className="border-t py-2 empty:hidden">
            {lines.map((line, index) => (
              <span key={index} className={clsx("flex px-4", lineLooks[line[0]!] ?? "text-muted")}>
                <span className="w-4 shrink-0 select-none">{line[0]}</span>
                <span className="min-w-0 whitespace-pre-wrap wrap-anywhere">{line.slice(1)}</span>
              </span>
            ))}
          </pre>
        </div>
      ))}
    </div>
  );
}
