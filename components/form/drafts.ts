// Drafts are kept in the tab's session storage, so they survive a reload and a new sign-in, and are deleted when the tab closes.
import { formValuesSchema, type FormValues } from "@/lib/fields/form-values";

/** One draft for each person and address, so a prefilled link never overwrites other work. */
function keyOf(user: string, address: string): string {
  return `slipway.draft.v1 ${user} ${address}`;
}

export function currentAddress(): string {
  return location.pathname + location.search;
}

/** Browsers throw where storage is blocked or full. The form then works without drafts. */
export function loadDraft(user: string, address: string): FormValues | undefined {
  try {
    return formValuesSchema.parse(JSON.parse(sessionStorage.getItem(keyOf(user, address)) ?? ""));
  } catch {
    return undefined;
  }
}

/** Saves the draft, or removes it when there are no values. Returns whether that succeeded. */
export function saveDraft(user: string, address: string, values?: FormValues): boolean {
  try {
    if (values) sessionStorage.setItem(keyOf(user, address), JSON.stringify(values));
    else sessionStorage.removeItem(keyOf(user, address));
    return true;
  } catch {
    return false;
  }
}
