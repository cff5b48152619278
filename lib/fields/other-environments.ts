// A new resource can be created in several environments at once, with the same values.
import type { EnvironmentChoice } from "./form-setup";

/** The namespace that matches the form's own: `todo-prod` for `todo-dev`, the same one, or the only one. */
export function matchingNamespace(namespace: string | undefined, from: string, to: EnvironmentChoice): string | undefined {
  const renamed = namespace
    ?.split("-")
    .map((word) => (word === from ? to.name : word))
    .join("-");
  const names = to.namespaces.map(({ name }) => name);
  const listed = [renamed, namespace].find((name) => name && names.includes(name));
  return listed ?? (to.allowsOtherNamespaces ? renamed : names.length === 1 ? names[0] : undefined);
}
