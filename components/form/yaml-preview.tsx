import clsx from "clsx";
import type { ReactNode } from "react";

/** An error or warning at a position in the YAML. */
export interface Diagnostic {
  line: number;
  start: number;
  end: number;
  message: string;
  level: "error" | "warning";
}

const levelLooks = { error: "bg-bad-soft text-bad", warning: "bg-warn-soft text-warn" };

/** A read-only view of the YAML, which needs none of the editor's JavaScript. */
export function YamlPreview({ text, diagnostics }: { text: string; diagnostics: Diagnostic[] }): ReactNode {
  return (
    <pre role="region" aria-label="YAML" tabIndex={0} className="h-full overflow-auto py-3 font-mono text-xs leading-5 -outline-offset-2">
      {text
        .trimEnd()
        .split(/\r?\n/)
        .map((line, index) => {
          const [, key = "", rest] = /^([\s-]*[^\s#:][^:#]*:(?=\s|$))?(.*)$/s.exec(line)!;
          const here = diagnostics.filter((each) => each.line === index + 1);
          const level = here.some((each) => each.level === "error") ? "error" : here[0]?.level;
          return (
            <span
              key={index}
              data-mark={level}
              title={here.map(({ message }) => message).join("\n")}
              className={clsx("flex pr-4", level && levelLooks[level])}
            >
              <span
                aria-hidden
                data-line={level ? "!" : index + 1}
                className="w-11 shrink-0 pr-3.5 text-right opacity-60 before:content-[attr(data-line)]"
              />
              <span className="min-w-0 whitespace-pre-wrap wrap-anywhere">
                <span className={level ? undefined : "text-accent"}>{key}</span>
                {rest}
                {"\n"}
              </span>
            </span>
          );
        })}
    </pre>
  );
}
