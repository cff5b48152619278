// At each keystroke, Chromium's autofill reads every control of the form that owns the one being typed in. In a long form that is a quarter
// of the keystroke's time, so a text box has no form for as long as it has the focus.
import type { FocusEvent, KeyboardEvent } from "react";

export function leaveForm({ target }: FocusEvent): void {
  // A radio button without its form would be alone in its group.
  if (target.matches("input:not([type=radio]), textarea")) target.setAttribute("form", "");
}

export function rejoinForm({ target }: FocusEvent | KeyboardEvent): void {
  (target as Element).removeAttribute("form");
}

/** Enter submits only from a control that has a form. In a list's row or deep in a group, it means "done with this value" instead. */
export function allowSubmit(event: KeyboardEvent): void {
  const { key, target } = event;
  if (key === "Enter" && target instanceof HTMLInputElement && !target.closest("[role=group]")) rejoinForm(event);
}
