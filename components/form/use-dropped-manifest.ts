import { useEffect, useEffectEvent } from "react";
import { maxManifestBytes, tooLarge } from "@/lib/fields/manifest";
import { explain } from "@/lib/model/errors";

function looksLikeManifest(text: string): boolean {
  return /\bapiVersion["']?\s*:/.test(text) && /\bkind["']?\s*:/.test(text);
}

/** Handles a file that is dropped anywhere on the page, and a manifest that is pasted anywhere outside a multi-line input. */
export function useDroppedManifest(onText: (text: string) => void, onRefusal: (why: string) => void): void {
  const take = useEffectEvent(onText);
  const refuse = useEffectEvent(onRefusal);

  useEffect(() => {
    function paste(event: ClipboardEvent): void {
      const text = event.clipboardData?.getData("text/plain") ?? "";
      if (
        (event.target instanceof Element && event.target.closest("textarea, .cm-editor")) ||
        event.defaultPrevented ||
        !looksLikeManifest(text)
      )
        return;
      event.preventDefault();
      if (text.length > maxManifestBytes) refuse(tooLarge);
      else take(text);
    }
    function allowDrop(event: DragEvent): void {
      if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
    }
    function drop(event: DragEvent): void {
      const [file, another] = event.dataTransfer?.files ?? [];
      if (!file) return;
      event.preventDefault();
      if (another) refuse("A change is for one resource. Drop one file at a time.");
      else if (file.size > maxManifestBytes) refuse(tooLarge);
      else file.text().then(take, (error: unknown) => refuse(`${file.name} could not be read: ${explain(error)}`));
    }

    const listening = new AbortController();
    document.addEventListener("paste", paste, listening);
    document.addEventListener("dragover", allowDrop, listening);
    document.addEventListener("drop", drop, listening);
    return () => listening.abort();
  }, []);
}
