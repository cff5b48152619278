import * as z from "zod/mini";
import { namespacePath, type Form } from "@/lib/fields/form";
import { declarable } from "@/lib/fields/manifest";
import { prefill } from "@/lib/fields/prefill";
import { withValue } from "@/lib/fields/values";
import type { ChangeRequest } from "@/lib/model/change-request";
import { mergePatchBetween } from "@/lib/model/merge-patch";
import { valueAt, type JsonObject, type Resource } from "@/lib/model/resource";
import type { EnvironmentChoice, FormSetup } from "@/lib/fields/form-setup";

/** Objects are held as JSON text: react-hook-form reads dots in keys as nesting, and keys such as `example.com/team` have them. */
export const valuesSchema = z.object({
  environment: z.string(),
  reason: z.string(),
  resource: z.string(),
  /** The YAML as it was typed or pasted, comments included. Null while it is only derived from the resource. */
  yaml: z.nullable(z.string()),
  /** Text in free-form fields that is not YAML yet. */
  unreadable: z.array(z.object({ path: z.array(z.union([z.string(), z.number()])), text: z.string(), problem: z.string() })),
  /** What an edit started from. */
  base: z.nullable(z.object({ resource: z.string(), commit: z.string() })),
});

export type Values = z.infer<typeof valuesSchema>;

/** The environment that a namespace belongs to, where the preferred one does not have it. */
export function environmentFor(environments: EnvironmentChoice[], namespace: unknown, preferred: string): EnvironmentChoice {
  const current = environments.find(({ name }) => name === preferred) ?? environments[0]!;
  const has = ({ namespaces }: EnvironmentChoice): boolean => namespaces.some(({ name }) => name === namespace);
  return has(current) ? current : (environments.find(has) ?? current);
}

/** Fills in the namespace where the environment leaves no doubt about it. */
export function withNamespace(form: Form, resource: JsonObject, { namespaces, open }: EnvironmentChoice): JsonObject {
  if (!form.namespaced || valueAt(resource, namespacePath) !== undefined) return resource;
  const only = namespaces.length === 1 ? namespaces[0]!.name : undefined;
  return only && !(open && only === "default") ? withValue(form.root, resource, namespacePath, only) : resource;
}

export function startingValues(
  form: Form,
  { existing, environments, presets, query: link }: FormSetup,
): { values: Values; notes: string[] } {
  const blank = { reason: "", yaml: null, unreadable: [] };
  if (existing) {
    const resource = JSON.stringify(declarable(form, existing.declared.resource as JsonObject).resource);
    return {
      values: { ...blank, environment: existing.address.environment, resource, base: { resource, commit: existing.declared.commit } },
      notes: [],
    };
  }
  const query = new URLSearchParams(link);
  const { resource, notes } = prefill(form, query, presets);
  const asked = query.get("environment");
  const named = environments.find(({ name }) => name === asked);
  if (asked && !named) notes.push(`The link names an environment in which you cannot propose this: ${asked}.`);
  const environment = named ?? environmentFor(environments, valueAt(resource, namespacePath), "");
  const filled = JSON.stringify(withNamespace(form, resource, environment));
  return { values: { ...blank, environment: environment.name, reason: query.get("reason") ?? "", resource: filled, base: null }, notes };
}

export function requestOf({ environment, reason, resource, base }: Values, { existing }: FormSetup): ChangeRequest {
  const common = { environment, reason: reason.trim() || undefined };
  const wanted = JSON.parse(resource) as Resource;
  if (!existing || !base) return { action: "create", ...common, resource: wanted };
  const { group, kind, namespace, name } = existing.address;
  const patch = mergePatchBetween(JSON.parse(base.resource), wanted);
  return { action: "update", ...common, target: { group, kind, namespace, name }, patch, baseCommit: base.commit };
}
