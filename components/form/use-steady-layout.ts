import { useEffect } from "react";

/**
 * Holds the height of a field's notes for as long as the user is in that field, so that a message that comes or goes moves nothing. One that
 * needs more room lies over what follows, until the user leaves.
 */
export function useSteadyLayout(): void {
  useEffect(() => {
    const held = new Set<HTMLElement>();
    let isPressing = false;
    const overflows = new ResizeObserver(() => {
      for (const notes of held) notes.dataset.notes = notes.firstElementChild!.clientHeight > notes.clientHeight + 14 ? "over" : "held";
    });

    function update(): void {
      const focused = document.activeElement;
      const field = focused?.closest("[data-field]");
      const own = field?.querySelector<HTMLElement>(":scope > [data-notes]");
      // Letting go in the middle of a click would move its target from under the pointer.
      for (const notes of isPressing ? [] : held) {
        if (notes === own) continue;
        [notes.style.height, notes.dataset.notes] = ["", ""];
        overflows.unobserve(notes.firstElementChild!);
        held.delete(notes);
      }
      if (!own || held.has(own) || !focused!.matches("input, textarea")) return;
      [own.style.height, own.dataset.notes] = [`${own.getBoundingClientRect().height}px`, "held"];
      overflows.observe(own.firstElementChild!);
      held.add(own);
    }

    const listening = new AbortController();
    const updateSoon = (): void => void setTimeout(update);
    document.addEventListener("focusin", update, listening);
    document.addEventListener("focusout", updateSoon, listening);
    document.addEventListener("mousedown", () => (isPressing = true), listening);
    for (const type of ["mouseup", "keydown"])
      document.addEventListener(type, () => isPressing && ((isPressing = false), updateSoon()), listening);
    return () => (listening.abort(), overflows.disconnect());
  }, []);
}
