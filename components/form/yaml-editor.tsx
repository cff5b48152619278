import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useEffectEvent, useRef, type ReactNode } from "react";
import type { Diagnostic } from "./yaml-preview";

const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "0.75rem" },
  "&.cm-focused": { outline: "2px solid var(--color-accent)", outlineOffset: "-2px" },
  ".cm-scroller": { fontFamily: "var(--font-mono)", lineHeight: "1.25rem", fontVariantLigatures: "none" },
  ".cm-content": { padding: "0.75rem 0", caretColor: "var(--color-ink)" },
  ".cm-gutters": { background: "transparent", border: "none", color: "var(--color-muted)", paddingLeft: "0.375rem" },
  ".cm-gutter-lint": { width: "1.1em" },
  ".cm-lint-marker": { width: "0.7em", height: "0.7em", marginTop: "0.3em" },
  ".cm-tooltip": {
    background: "var(--color-surface)",
    border: "1px solid var(--color-line-strong)",
    borderRadius: "0.375rem",
    maxWidth: "24rem",
  },
  ".cm-diagnostic": { fontFamily: "var(--font-sans)" },
});

const highlighting = HighlightStyle.define([
  { tag: tags.definition(tags.propertyName), color: "var(--color-accent)" },
  { tag: tags.comment, color: "var(--color-muted)", fontStyle: "italic" },
]);

interface EditorProps {
  text: string;
  diagnostics: Diagnostic[];
  onChange(text: string): void;
}

/** This is loaded on demand. It does not handle Tab, so that keyboard users can leave it. */
export default function YamlEditor({ text, diagnostics, onChange }: EditorProps): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const report = useEffectEvent(onChange);

  useEffect(() => {
    const editor = new EditorView({
      parent: host.current!,
      extensions: [
        lineNumbers(),
        lintGutter(),
        history(),
        yaml(),
        syntaxHighlighting(highlighting),
        theme,
        keymap.of([...defaultKeymap, ...historyKeymap]),
        EditorView.lineWrapping,
        // The policy in force has the document's nonce. After a client-side navigation, the latest request has a different one.
        EditorView.cspNonce.of(document.querySelector<HTMLElement>("script[nonce]")?.nonce ?? ""),
        EditorView.contentAttributes.of({ "aria-label": "YAML", tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((transaction) => transaction.annotation(Transaction.remote))) report(state.doc.toString());
        }),
        // The page takes a dropped file as the whole manifest; the editor would insert it at the cursor.
        EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) }),
      ],
    });
    view.current = editor;
    editor.focus();
    return () => editor.destroy();
  }, []);

  useEffect(() => {
    const editor = view.current!;
    if (editor.state.doc.toString() !== text) {
      const annotations = [Transaction.remote.of(true), Transaction.addToHistory.of(false)];
      editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: text }, annotations });
    }
    const within = (offset: number): number => Math.min(offset, editor.state.doc.length);
    editor.dispatch(
      setDiagnostics(
        editor.state,
        diagnostics.map(({ start, end, message, level }) => ({ from: within(start), to: within(end), message, severity: level })),
      ),
    );
  }, [text, diagnostics]);

  return <div ref={host} className="h-full" />;
}
