import { valueAt, type Json, type Path, type Resource } from "@/lib/model/resource";
import { settingsAt, stringsAt } from "@/lib/render/kustomize/references";
import { documentsNamed } from "./patches";
import type { UnitContext } from "./unit-context";

/** The fields that `configurations` add to those that a setting rewrites. */
export async function configuredFields(context: UnitContext, setting: "images" | "replicas"): Promise<Json[]> {
  const fields: Json[] = [];
  for (const layer of context.inputs.layers) {
    for (const reference of stringsAt(layer.settings, "configurations")) {
      for (const { value } of await documentsNamed(context, layer, reference)) fields.push(...settingsAt(value, setting));
    }
  }
  return fields;
}

export function isConfiguredField(path: Path, kind: string, fields: Json[]): boolean {
  const keys = path.filter((step) => typeof step === "string").join("/");
  return fields.some(
    (field) => (valueAt(field, ["kind"]) ?? kind) === kind && String(valueAt(field, ["path"])).replace(/^\/|\[\]/g, "") === keys,
  );
}

/** Whether `replicas:` sets the field with no `configurations`. */
export function isReplicaCount({ kind }: Resource, path: Path): boolean {
  return ["Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"].includes(kind) && path.join(".") === "spec.replicas";
}

/** Whether `images:` rewrites the field with no `configurations`. */
export function isContainerImage(path: Path): boolean {
  return /(^|\/)(containers|initContainers)\/\d+\/image$/.test(path.join("/"));
}
