// Flux substitutes variables after rendering, so Git may hold only the text around a value.
import type { Json } from "@/lib/model/resource";

export function hasVariable(declared: Json | undefined): declared is string {
  return typeof declared === "string" && /\$\{\w[^}]*\}/.test(declared);
}

/** Whether some values of its variables could turn the text into the live value. */
export function couldBecome(declared: string, live: Json): boolean {
  const text = String(live);
  return text.startsWith(declared.slice(0, declared.indexOf("${"))) && text.endsWith(declared.slice(declared.lastIndexOf("}") + 1));
}
