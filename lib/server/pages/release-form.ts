// Each Helm release has values of its own, so its form is made for it and not for its kind.
import type { FormSetup } from "@/lib/fields/form-setup";
import { valuesSchemaOf, type ValuesSources } from "@/lib/fields/values-schema";
import { readValues } from "@/lib/fields/values-text";
import type { Crd, Schema } from "@/lib/model/crd";
import { unlessRefused } from "@/lib/model/errors";
import { imagePartsOf, imagePathsIn } from "@/lib/model/helm-images";
import { helmValuesPathOf, isHelmValues, valueSourcesOf } from "@/lib/model/helm-values";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import type { ResourceAddress } from "@/lib/model/links";
import { valueAt, type Json, type Path, type Resource } from "@/lib/model/resource";
import { environmentIn } from "@/lib/render/index/render-index";
import { readInputs } from "@/lib/render/render";
import { documentsOf } from "@/lib/render/workspace";
import { portal } from "../current";

const mostImageFields = 6;

/** What the chart and the release's files say about its values. A HelmRelease's chart is not in the repository. */
async function chartFilesOf(address: ResourceAddress): Promise<Pick<ValuesSources, "jsonSchema" | "texts">> {
  const declarations = portal().repository?.declarations;
  const [declared, index] = [declarations?.get(address.environment, address), declarations?.repository.latest];
  const source = index && declared?.sourceKey && environmentIn(index, address.environment).roots.get(declared.sourceKey)?.source;
  if (!source || !isHelmValues(address)) return {};
  const { workspace } = declarations!.repository;
  const { release, tree, files } = await readInputs(workspace, index.tree, source);
  const entry = release?.chart?.get("values.schema.json");
  const [jsonSchema] = (entry && (await unlessRefused(documentsOf(workspace, tree, { path: "values.schema.json", entry })))) ?? [];
  const names = [release?.defaults, ...(release?.layers ?? [])].flatMap((layer) => layer?.file ?? []);
  return { jsonSchema, texts: await Promise.all(names.map(async (name) => String(await tree.read(files.get(name)!)))) };
}

function withSchemaAt(schema: Schema | undefined, [key, ...rest]: Path, values: Schema): Schema {
  if (key === undefined) return values;
  const parent = schema ?? { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  return { ...parent, properties: { ...parent.properties, [key]: withSchemaAt(parent.properties?.[key], rest, values) } };
}

function imageFieldsIn(values: Json | undefined): string[] {
  const isPart = (path: Path): boolean => imagePartsOf(path.at(-2), valueAt(values, path.slice(0, -1))) !== undefined;
  const ids = imagePathsIn(values).map((path) => (isPart(path) ? path.slice(0, -1) : path).join("."));
  return [...new Set(ids)].slice(0, mostImageFields);
}

/** The ConfigMaps that a HelmRelease takes whole documents of values from. */
export function valueConfigMapsOf({ environment, namespace }: ResourceAddress, release: Resource): (ResourceAddress & { key: string })[] {
  return valueSourcesOf(release)
    .filter(({ kind, targetPath }) => kind === "ConfigMap" && !targetPath)
    .map(({ kind, name, key }) => ({ environment, group: "", kind, namespace, name, key }));
}

/** A ConfigMap gets fields for each key that a HelmRelease takes its values from. */
function withValuesInData(setup: FormSetup, address: ResourceAddress, configMap: Resource): FormSetup {
  const neighbours = [...(portal().repository?.declarations.all() ?? [])].filter(
    ({ environment, resource }) => environment === address.environment && resource.metadata.namespace === address.namespace,
  );
  const forms = neighbours
    .flatMap(({ resource }) => valueConfigMapsOf(address, resource))
    .flatMap(({ name, key }) => {
      const text = name === address.name ? valueAt(configMap, ["data", key]) : undefined;
      const values = readValues(text);
      return values ? [[key, { schema: valuesSchemaOf({ values, texts: [String(text)] }), first: imageFieldsIn(values) }]] : [];
    });
  return forms.length > 0 ? { ...setup, hints: { ...setup.hints, first: ["data"], values: Object.fromEntries(forms) } } : setup;
}

/** The form with fields for the release's values, and its images first. It is unchanged for any other resource. */
export async function withReleaseValues(setup: FormSetup, address: ResourceAddress, resource: Resource): Promise<FormSetup> {
  if (address.kind === "ConfigMap" && address.group === "") return withValuesInData(setup, address, resource);
  const root = helmValuesPathOf(resource);
  const { group, kind, plural, crd } = setup.kindSchema;
  // A HelmRelease with no CRD at hand stays YAML, since a form would suggest that the rest of it was checked.
  if (!root || (!crd && !isHelmValues(address))) return setup;
  const values = valueAt(resource, root);
  const schema = withSchemaAt(
    crd?.spec.versions[0]?.schema?.openAPIV3Schema ?? { type: "object" },
    root,
    valuesSchemaOf({ values, ...(await chartFilesOf(address)) }),
  );
  const versions = [{ name: setup.version, served: true, storage: true, ...crd?.spec.versions[0], schema: { openAPIV3Schema: schema } }];
  const spec = { group, scope: "Namespaced", names: { kind, plural }, ...crd?.spec, versions } as Crd["spec"];
  const made = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec,
  } as Crd;
  const images = imageFieldsIn(values).map((id) => [...root, id].join("."));
  return {
    ...setup,
    kindSchema: kindSchemaOfCrd(made),
    hints: { ...setup.hints, first: setup.hints.first?.length ? setup.hints.first : images, foldsRest: true },
  };
}
