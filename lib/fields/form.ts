import type { CrdVersion } from "@/lib/model/crd";
import { isHelmValues } from "@/lib/model/helm-values";
import type { KindSchema } from "@/lib/model/kind-schema";
import { apiVersionOf, ownerLabel, type JsonObject, type Path } from "@/lib/model/resource";
import { childOf, fieldAt, fieldOf, withIdentity, type Field, type Group, type Hints } from "./field";
import { versionOfKind } from "./kind-version";
import { blankOf } from "./values";

export interface FieldAtPath {
  field: Field;
  path: Path;
}

/** One version of a kind, as a form. */
export interface Form {
  apiVersion: string;
  kind: string;
  namespaced: boolean;
  /** Every field that a request may set, which excludes `status`. */
  root: Group;
  name: FieldAtPath;
  owner: FieldAtPath;
  /** The fields that the `first` hint lifts out of their groups to the top of the form. */
  lifted: FieldAtPath[];
  images: Hints["images"];
}

export const namePath = ["metadata", "name"];
export const namespacePath = ["metadata", "namespace"];
export const ownerPath = ["metadata", "labels", ownerLabel];

/** Only a field that occurs once can be lifted. A field inside a list or a map comes first within its item instead. */
function lift(root: Group, id: string, { titles = {} }: Hints): FieldAtPath[] {
  const path = id.split(".");
  const ancestors = path.map((_step, depth) => fieldAt(root, path.slice(0, depth)));
  const field = fieldAt(root, path);
  if (!field || path[0] === "metadata" || id === "spec" || ancestors.some((ancestor) => ancestor?.shape !== "group")) return [];
  // Outside its group, a label such as "Name" is ambiguous, so it gets the group's label as a prefix.
  const parent = ancestors.at(-1)!;
  const named = Object.hasOwn(titles, id) || parent.id === "" || parent.id === "spec";
  return [{ path, field: named ? field : { ...field, label: `${parent.label} ${field.noun}` } }];
}

/** Without hints on order, the top of the form has the required fields and those that `kubectl get` shows. */
function withDefaultFirst(hints: Hints, version: CrdVersion | undefined): Hints {
  const columns = version?.additionalPrinterColumns?.filter(({ priority }) => !priority) ?? [];
  const shown = columns.flatMap(({ jsonPath }) => /^\.(spec\.\w+)$/.exec(jsonPath)?.[1] ?? []);
  if (hints.first?.length || hints.order?.length || shown.length === 0) return hints;
  const required = version?.schema?.openAPIV3Schema?.properties?.spec?.required ?? [];
  return { ...hints, first: [...required.map((key) => `spec.${key}`), ...shown] };
}

export function formOf(kindSchema: KindSchema, versionName: string, given: Hints = {}): Form {
  const { group, kind, namespaced } = kindSchema;
  const version = versionOfKind(kindSchema, versionName);
  const hints = { ...withDefaultFirst(given, version), foldsRest: given.foldsRest ?? Boolean(kindSchema.openApi) };
  const schema = withIdentity(version?.schema?.openAPIV3Schema ?? {}, namespaced);
  const { status, ...properties } = schema.properties!;
  // Many CRDs leave `spec` optional, and the API server would then accept a form that nobody filled in.
  const required = ["apiVersion", "kind", "metadata", "spec", ...(schema.required ?? [])];
  const root = fieldOf({ ...schema, type: "object", properties, required, "x-kubernetes-embedded-resource": false }, hints) as Group;
  const metadata = childOf(root, "metadata") as Group;
  // A release's values have nowhere to keep labels or annotations.
  if (isHelmValues(kindSchema)) metadata.fields = metadata.fields.filter(({ shape }) => shape !== "map");
  const identityFirst = ({ key }: Field): number => -["metadata", "kind", "apiVersion"].indexOf(key);
  root.fields.sort((one, other) => identityFirst(one) - identityFirst(other));

  const owner = fieldOf({ type: "string", maxLength: 63, description: "The team that is responsible for it." });
  const lifted = [...new Set(hints.first)].flatMap((id) => lift(root, id, hints));
  return {
    apiVersion: apiVersionOf({ group, version: versionName }),
    kind,
    namespaced,
    root,
    name: { path: namePath, field: { ...fieldAt(root, namePath)!, required: true } },
    owner: { path: ownerPath, field: { ...owner, label: "Owner", required: false } },
    lifted,
    images: hints.images,
  };
}

export function blankResource({ root, apiVersion, kind }: Form): JsonObject {
  return { apiVersion, kind, ...(blankOf(root) as JsonObject) };
}

/** A path as the form names it, such as "Rule 2 › Backend ref 1 › Port". */
export function titleOf(form: Form, path: Path): string {
  const separate = [form.owner, ...form.lifted].find((placed) => placed.path.every((step, index) => step === path[index]));
  const titles = separate ? [separate.field.label] : [];
  let field: Field | undefined = separate?.field ?? form.root;
  for (const step of path.slice(separate?.path.length)) {
    const child = childOf(field, step);
    if (typeof step === "number") titles.push(`${child ? (titles.pop(), child.label) : "Item"} ${step + 1}`);
    else if (field !== form.root || path.length === 1 || (step !== "spec" && step !== "metadata"))
      titles.push(child && !child.isItem ? child.label : step || "New entry");
    field = child;
  }
  return titles.join(" › ");
}
