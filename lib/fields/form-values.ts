import * as z from "zod/mini";
import { namespacePath, type Form } from "./form";
import { withoutClusterFields } from "./manifest";
import { matchingNamespace } from "./other-environments";
import { prefill } from "./prefill";
import { withValue } from "./values";
import { withNameFollowed } from "./workload-name";
import type { ChangeOrBatch, ChangeRequest } from "@/lib/model/change-request";
import { mergePatchBetween } from "@/lib/model/merge-patch";
import { withoutHost } from "@/lib/model/microservice";
import { valueAt, type JsonObject, type Resource } from "@/lib/model/resource";
import type { EnvironmentChoice, FormSetup } from "./form-setup";

/** Objects are held as JSON text: react-hook-form reads dots in keys as nesting, and keys such as `example.com/team` have them. */
export const formValuesSchema = z.object({
  environment: z.string(),
  /** The further environments of a new resource. Each namespace follows the resource's own until one is chosen. */
  others: z.optional(z.array(z.object({ environment: z.string(), namespace: z.optional(z.string()) }))),
  reason: z.string(),
  resource: z.string(),
  /** The YAML as it was typed or pasted, including comments. It is null while the YAML is generated from the resource. */
  yaml: z.nullable(z.string()),
  /** Text that cannot be part of the resource yet: YAML that does not parse, or a map's key that another row has. */
  unreadable: z.array(
    z.object({ path: z.array(z.union([z.string(), z.number()])), text: z.string(), problem: z.string(), isKey: z.optional(z.boolean()) }),
  ),
  /** The resource and commit that an edit started from. */
  base: z.nullable(z.object({ resource: z.string(), commit: z.string() })),
});

export type FormValues = z.infer<typeof formValuesSchema>;

/** The preferred environment, unless the namespace belongs only to another one. */
export function environmentFor(environments: EnvironmentChoice[], namespace: unknown, preferred: string): EnvironmentChoice {
  const current = environments.find(({ name }) => name === preferred) ?? environments[0]!;
  const has = ({ namespaces }: EnvironmentChoice): boolean => namespaces.some(({ name }) => name === namespace);
  return has(current) ? current : (environments.find(has) ?? current);
}

/** Fills in the namespace when the environment has only one. */
export function withNamespace(form: Form, resource: JsonObject, { namespaces, allowsOtherNamespaces }: EnvironmentChoice): JsonObject {
  if (!form.namespaced || valueAt(resource, namespacePath) !== undefined) return resource;
  const only = namespaces.length === 1 ? namespaces[0]!.name : undefined;
  return only && !(allowsOtherNamespaces && only === "default") ? withValue(form.root, resource, namespacePath, only) : resource;
}

export function startingValues(
  form: Form,
  { existing, environments, presets, query: link }: FormSetup,
): { values: FormValues; notes: string[] } {
  const blank = { reason: "", yaml: null, unreadable: [] };
  if (existing) {
    const resource = JSON.stringify(withoutClusterFields(form, existing.declared.resource as JsonObject).resource);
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
  const filled = JSON.stringify(withNamespace(form, withNameFollowed(form, resource), environment));
  return { values: { ...blank, environment: environment.name, reason: query.get("reason") ?? "", resource: filled, base: null }, notes };
}

/** The same resource in each of the other ticked environments, but for a service's host. */
function otherCreations({ environment, others = [] }: FormValues, wanted: Resource, { environments }: FormSetup): ChangeRequest[] {
  return environments.flatMap((choice): ChangeRequest[] => {
    const ticked = others.find((each) => each.environment === choice.name && choice.name !== environment);
    if (!ticked) return [];
    const own = wanted.metadata?.namespace;
    const namespace = own && (ticked.namespace ?? matchingNamespace(own, environment, choice));
    return [
      { action: "create", environment: choice.name, resource: { ...withoutHost(wanted), metadata: { ...wanted.metadata, namespace } } },
    ];
  });
}

export function requestOf(values: FormValues, setup: FormSetup): ChangeOrBatch {
  const [{ environment, reason, resource, base }, { existing }] = [values, setup];
  const common = { environment, reason: reason.trim() || undefined };
  const wanted = JSON.parse(resource) as Resource;
  if (!existing || !base) {
    const others = otherCreations(values, wanted, setup);
    if (others.length === 0) return { action: "create", ...common, resource: wanted };
    return { action: "batch", reason: common.reason, items: [{ action: "create", environment, resource: wanted }, ...others] };
  }
  const { group, kind, namespace, name } = existing.address;
  const patch = mergePatchBetween(JSON.parse(base.resource), wanted);
  return { action: "update", ...common, target: { group, kind, namespace, name }, patch, baseCommit: base.commit };
}
