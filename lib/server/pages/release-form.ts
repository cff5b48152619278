// Each Helm release has values of its own, so its form is made for it and not for its kind.
import type { FormSetup } from "@/lib/fields/form-setup";
import { valuesSchemaOf, type ValuesSources } from "@/lib/fields/values-schema";
import type { Crd, Schema } from "@/lib/model/crd";
import { unlessRefused } from "@/lib/model/errors";
import { imagePartsOf, imagePathsIn } from "@/lib/model/helm-images";
import { helmValuesPathOf, isHelmValues } from "@/lib/model/helm-values";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import type { ResourceAddress } from "@/lib/model/links";
import { valueAt, type Path, type Resource } from "@/lib/model/resource";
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

/** The form with fields for the release's values, and its images first. It is unchanged for any other resource. */
export async function withReleaseValues(setup: FormSetup, address: ResourceAddress, resource: Resource): Promise<FormSetup> {
  const root = helmValuesPathOf(resource);
  const { group, kind, plural, crd } = setup.kindSchema;
  // A HelmRelease with no CRD at hand stays YAML, since a form would suggest that the rest of it was checked.
  if (!root || (!crd && !isHelmValues(address))) return setup;
  const values = valueAt(resource, root);
  const schema = withSchemaAt(
    crd?.spec.versions[0]?.schema?.openAPIV3Schema,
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
  const isPart = (path: Path): boolean => imagePartsOf(path.at(-2), valueAt(resource, path.slice(0, -1))) !== undefined;
  const ids = imagePathsIn(values, root).map((path) => (isPart(path) ? path.slice(0, -1) : path).join("."));
  const images = [...new Set(ids)].slice(0, mostImageFields);
  return {
    ...setup,
    kindSchema: kindSchemaOfCrd(made),
    hints: { ...setup.hints, first: setup.hints.first?.length ? setup.hints.first : images, foldsRest: true },
  };
}
