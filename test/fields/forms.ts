import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { packageFile } from "@/lib/config/package-root";
import type { Hints } from "@/lib/fields/field";
import { formOf } from "@/lib/fields/form";
import type { Crd, Schema } from "@/lib/model/crd";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";

export function crdWith(spec: Schema, { kind = "Widget", scope = "Namespaced", versions = ["v1"] } = {}): Crd {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", properties: { spec: { type: "object", ...spec } } } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.example.com` },
    spec: {
      group: "example.com",
      scope,
      names: { kind, plural },
      versions: versions.map((name, index) => ({ name, served: true, storage: index === 0, schema })),
    },
  };
}

export function formWith(spec: Schema, hints?: Hints) {
  return formOf(kindSchemaOfCrd(crdWith(spec)), "v1", hints);
}

export const databaseCrd: Crd = parse(readFileSync(packageFile("crd/examples/database-crd.yaml"), "utf8"));
export const databaseForm = formOf(kindSchemaOfCrd(databaseCrd), "v1alpha1");

export const string = { type: "string" };
export const integer = { type: "integer" };
export const object = (properties: Record<string, Schema>, rest: Schema = {}): Schema => ({ type: "object", properties, ...rest });
export const list = (items: Schema, rest: Schema = {}): Schema => ({ type: "array", items, ...rest });
export const map = (additionalProperties: Schema): Schema => ({ type: "object", additionalProperties });
export const anything = { "x-kubernetes-preserve-unknown-fields": true };

/** One field of each structural shape. */
export const everyShape = object({
  title: string,
  ratio: { type: "number" },
  enabled: { type: "boolean" },
  mode: { type: "string", enum: ["fast", "safe"], default: "safe" },
  maxUnavailable: { "x-kubernetes-int-or-string": true },
  note: { type: "string", nullable: true },
  hosts: list(string),
  matrix: list(list(integer)),
  routes: list(object({ name: string, weight: integer }, { required: ["name"] }), {
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["name"],
  }),
  selector: map(string),
  limits: map(object({ most: integer })),
  automated: object({ prune: { type: "boolean" } }),
  retry: object(
    { backoff: object({ seconds: integer, factor: integer }, { required: ["seconds"] }) },
    { required: ["backoff"], nullable: true },
  ),
  values: { type: "object", ...anything },
  plugin: object({ id: string }, anything),
});
