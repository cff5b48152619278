import { applyMergePatch } from "@/lib/model/merge-patch";
import { isJsonObject, valueAt, type Json, type JsonObject, type Path, type Resource } from "@/lib/model/resource";
import { resourcesFinalizer } from "./application";
import { listAt } from "../spec";
import { parseYaml } from "./go-template/text-functions";
import { fail } from "./limits";
import { childOf, valueAfter, type Written } from "./parameter-set";
import type { Parameters, Templates } from "./templates";

const isEmpty = (value: Json | undefined): boolean => !value || (Array.isArray(value) && value.length === 0);

/** The set's template fills what the generator's leaves empty. Helm values are one field to Argo CD, so they are not merged. */
function withFallback(value: Json | undefined, fallback: Json | undefined, key = ""): Json | undefined {
  if (!isJsonObject(value) || !isJsonObject(fallback) || key === "valuesObject") return isEmpty(value) ? (fallback ?? value) : value;
  const fields = Object.entries(value).map(([name, field]) => [name, withFallback(field, valueAt(fallback, [name]), name)]);
  return { ...fallback, ...Object.fromEntries(fields) };
}

/** The templates that turn one generator's parameters into Applications. */
export class ApplicationTemplate {
  /** The generator's own template, then the set's. */
  private readonly layers: [Written, Written];
  readonly patch: Written;
  private readonly unedited: JsonObject;
  private lastPatch?: { text: string; value: JsonObject };

  constructor(
    private readonly set: Resource,
    generator: Written,
    readonly templates: Templates,
  ) {
    const spec: Written = { path: ["spec"], value: set.spec };
    this.layers = [childOf(generator, "template"), childOf(spec, "template")];
    this.patch = childOf(spec, "templatePatch");
    this.unedited = this.merged();
  }

  /** The template that decides a field: the generator's, if it has the field or something around it that is taken whole. */
  layerOf(path: Path): Written {
    const [own, common] = this.layers;
    const end = path.findIndex((step, index) => step === "valuesObject" || typeof path[index + 1] === "number");
    return isEmpty(valueAt(own.value, end < 0 ? path : path.slice(0, end + 1))) ? common : own;
  }

  /** The Application before its parameters are filled in. */
  merged(edit?: Written): JsonObject {
    const template = withFallback(valueAfter(this.layers[0], edit), valueAfter(this.layers[1], edit));
    const fields = ["name", "labels", "annotations", "finalizers"].map((key) => [key, valueAt(template, ["metadata", key])]);
    const metadata = Object.fromEntries(fields.filter(([, value]) => value !== undefined));
    if (isEmpty(metadata.finalizers) && valueAt(this.set.spec, ["syncPolicy", "preserveResourcesOnDeletion"]) !== true)
      metadata.finalizers = [resourcesFinalizer];
    return { metadata, spec: valueAt(template, ["spec"]) ?? {} };
  }

  render(parameters: Parameters, edit?: Written): Resource {
    const filled = this.templates.fill(edit ? this.merged(edit) : this.unedited, parameters);
    const patch = valueAfter(this.patch, edit);
    const { metadata, spec } = typeof patch === "string" ? this.patched(filled, this.templates.fillText(patch, parameters)) : filled;
    const name = valueAt(metadata, ["name"]);
    if (typeof name !== "string" || !name) fail("its template gives an Application no name");
    const { namespace: _namespace, ...rest } = metadata as JsonObject;
    const { namespace } = this.set.metadata;
    return {
      apiVersion: "argoproj.io/v1alpha1",
      kind: "Application",
      metadata: { ...rest, name, ...(namespace && { namespace }) },
      spec: spec as JsonObject,
    };
  }

  /** It is a strategic merge patch, but the only list that an Application merges is its finalizers. */
  private patched(application: JsonObject, text: string): JsonObject {
    if (this.lastPatch?.text !== text) {
      // Parsing YAML costs far more than writing it.
      this.templates.budget.spend(text.length / 2);
      const value = parseYaml(text, "its templatePatch, once filled in,") ?? {};
      if (!isJsonObject(value)) fail("its templatePatch is not an object");
      if (/"\$(patch|retainKeys|setElementOrder|deleteFromPrimitiveList)\b[^"]*":/.test(JSON.stringify(value)))
        fail("its templatePatch has a directive such as $patch, which Slipway does not apply");
      this.lastPatch = { text, value };
    }
    const { value } = this.lastPatch;
    const added = listAt(value, "metadata", "finalizers");
    const metadata = added.length > 0 ? { finalizers: [...new Set([...added, ...listAt(application, "metadata", "finalizers")])] } : {};
    // A patch cannot move an Application to another project.
    return applyMergePatch(applyMergePatch(application, value), {
      metadata,
      spec: { project: valueAt(application, ["spec", "project"]) ?? null },
    });
  }
}
