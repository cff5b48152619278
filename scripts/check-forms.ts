// Checks the form against a corpus of CRDs (crds/NAME.json) and of what an API server answered (cases/*.jsonl).
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { fieldAt, type Field } from "@/lib/fields/field";
import { formOf, type Form } from "@/lib/fields/form";
import { withoutClusterFields, readResource } from "@/lib/fields/manifest";
import { toYaml } from "@/lib/manifests/write";
import type { Crd, Schema } from "@/lib/model/crd";
import { fieldChanges } from "@/lib/model/merge-patch";
import { formatPath, type Json, type JsonObject, type Path } from "@/lib/model/resource";
import { kindSchemaOfCrd } from "@/lib/model/kind-schema";
import { retype } from "@/test/fields/retype";

interface Case {
  id: string;
  crd: string;
  object: JsonObject;
  previous?: JsonObject;
  errors: unknown[];
}

const corpus = process.argv[2] ?? process.env.SLIPWAY_CORPUS;
if (!corpus) {
  console.error("Usage: tsx scripts/check-forms.ts CORPUS");
  process.exit(2);
}
const filesIn = (folder: string): string[] => readdirSync(join(corpus, folder)).map((name) => join(corpus, folder, name));
const failures: string[] = [];
const counts = { versions: 0, fields: 0, raw: 0, creates: 0, carried: 0 };

function isFreeForm(schema: Schema): boolean {
  const keepsAnything = schema["x-kubernetes-preserve-unknown-fields"] || schema.additionalProperties === true;
  return Boolean(keepsAnything) && !schema.properties && schema.type !== "array";
}

/** Walks the CRD's own schema beside the fields, so that one which the form dropped is noticed. */
function checkFields(name: string, schema: Schema, field: Field | undefined, id: string): void {
  if (!field) return void failures.push(`${name}: ${id} has no field`);
  counts.fields++;
  if (field.shape === "free-form") counts.raw++;
  if (field.shape === "free-form" && !isFreeForm(schema)) failures.push(`${name}: ${id} is raw YAML, though its schema has a shape`);
  const item = schema.items ?? (typeof schema.additionalProperties === "object" ? schema.additionalProperties : undefined);
  if (item) checkFields(name, item, "item" in field ? field.item : undefined, `${id}[]`);
  for (const [key, child] of Object.entries(schema.properties ?? {})) {
    // No request may set a status, and the form has its own fields for metadata.
    if (id === "" && (key === "status" || key === "metadata")) continue;
    checkFields(name, child, field.shape === "group" ? field.fields.find((each) => each.key === key) : undefined, `${id}.${key}`);
  }
}

function checkRoundTrip(form: Form, { id, object }: Case): void {
  counts.creates++;
  const { resource, carried } = retype(form, object);
  const changed = fieldChanges(object, resource).map(({ path }) => formatPath(path));
  if (!isDeepStrictEqual(resource, object)) failures.push(`${id}: the fields changed ${changed.join(", ")}`);
  // The API server lets two values pass that contradict their schema: a null, which it drops, and a list for a formatted string.
  const contradicts = (path: Path, value: Json): boolean =>
    value === null || (Array.isArray(value) && fieldAt(form.root, path)?.schema.type === "string");
  const lost = carried.filter(({ path, value }) => !contradicts(path, value) && path[0] !== "status" && path.at(-2) !== "metadata");
  failures.push(...lost.map(({ path }) => `${id}: no control shows ${formatPath(path)}`));
  counts.carried += carried.length;
  if (!isDeepStrictEqual(readResource(form, toYaml(object)).resource, withoutClusterFields(form, object).resource))
    failures.push(`${id}: the YAML view changed it`);
}

const forms = new Map<string, Form>();
for (const file of filesIn("crds")) {
  const crd = JSON.parse(readFileSync(file, "utf8")) as Crd;
  const name = basename(file, ".json");
  for (const version of crd.spec.versions) {
    const form = formOf(kindSchemaOfCrd(crd), version.name);
    forms.set(`${name} ${form.apiVersion}`, form);
    counts.versions++;
    checkFields(`${name} ${version.name}`, version.schema?.openAPIV3Schema ?? {}, form.root, "");
  }
}

for (const line of filesIn("cases")
  .flatMap((file) => readFileSync(file, "utf8").split("\n"))
  .filter(Boolean)) {
  const recorded = JSON.parse(line) as Case;
  if (recorded.previous || recorded.errors.length > 0) continue;
  const form = forms.get(`${recorded.crd} ${recorded.object.apiVersion}`);
  if (form) checkRoundTrip(form, recorded);
  else failures.push(`${recorded.id}: there is no form for ${recorded.object.apiVersion}`);
}

if (counts.creates === 0) failures.push("The corpus has no accepted creates.");
for (const failure of failures.slice(0, 50)) console.error(failure);
console.log(`${counts.versions} CRD versions yield ${counts.fields} fields, ${counts.raw} of them raw YAML.`);
console.log(
  `${counts.creates} accepted creates went through the fields and the YAML view; ${counts.carried} values (status, other metadata, ones that contradict their schema) have no control.`,
);
console.log(`${failures.length} failures.`);
process.exitCode = failures.length > 0 ? 1 : 0;
