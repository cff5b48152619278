import { useRouter } from "next/navigation";
import { withQuery } from "@/components/api";
import { namespacePath } from "@/lib/fields/form";
import { withoutClusterFields, readResource, rewriteYaml } from "@/lib/fields/manifest";
import { withPreset, type Preset } from "@/lib/fields/prefill";
import { withValue } from "@/lib/fields/values";
import { applyMergePatch, mergePatchBetween } from "@/lib/model/merge-patch";
import { groupOf, valueAt, versionOf, withGroup, type JsonObject } from "@/lib/model/resource";
import type { Resolution } from "./conflicts";
import { saveDraft } from "./drafts";
import type { FormSetup } from "@/lib/fields/form-setup";
import type { FormModel } from "./use-resource-form";
import { environmentFor, withNamespace, type FormValues } from "@/lib/fields/form-values";

export interface BulkEdits {
  chooseEnvironment(name: string): void;
  applyPreset(preset: Preset): void;
  typeYaml(text: string): void;
  /** Fills the form from a pasted manifest, and returns whether the manifest could be read. */
  importManifest(text: string): boolean;
  /** Present when the YAML is another kind or version that is on offer. */
  openAsOther?(): void;
  resolve(resolution: Resolution): void;
}

/** The edits that concern more than one field. Those that overwrite something can be undone. */
export function useBulkEdits({ form, state, values, environment, validation, setNotice }: FormModel, setup: FormSetup): BulkEdits {
  const router = useRouter();
  const { resource, parsed } = validation;
  const undo = { label: "Undo", values };

  function put(next: JsonObject, others: Partial<FormValues> = {}, text = values.yaml): void {
    const yaml = text?.includes("#") ? rewriteYaml(text, next) : null;
    state.reset({ ...values, resource: JSON.stringify(next), yaml, ...others }, { keepSubmitCount: true });
  }
  function typeYaml(text: string): void {
    const read = readResource(form, text).resource;
    state.setValue("yaml", text);
    if (!read) return;
    state.setValue("resource", JSON.stringify(read));
    state.setValue("unreadable", []);
  }

  const other = setup.offered.find(({ apiVersion, kind }) => apiVersion === parsed?.other?.apiVersion && kind === parsed.other.kind);
  function openAsOther(): void {
    const { apiVersion, kind } = other!;
    const address = withQuery("/new", { kind: withGroup(kind, groupOf(apiVersion)), version: versionOf(apiVersion) });
    const carried = readResource({ ...form, ...other }, values.yaml!).resource;
    saveDraft(setup.user, address, { ...values, resource: JSON.stringify(carried ?? other), unreadable: [] });
    state.setValue("yaml", null);
    router.push(address);
  }

  return {
    typeYaml,
    openAsOther: other && !setup.existing ? openAsOther : undefined,
    chooseEnvironment(name) {
      const chosen = setup.environments.find((each) => each.name === name)!;
      const namespace = valueAt(resource, namespacePath);
      const has = ({ namespaces }: typeof chosen): boolean => namespaces.some((each) => each.name === namespace);
      const stays = has(chosen) || (chosen.allowsOtherNamespaces && !has(environment));
      put(withNamespace(form, stays ? resource : withValue(form.root, resource, namespacePath, undefined), chosen), { environment: name });
    },
    applyPreset(preset) {
      put(withPreset(form, resource, preset));
      setNotice({ lines: [`Filled in from ${preset.name}.`], undo });
    },
    importManifest(given) {
      // The editor counts a line break as one character, and diagnostics are placed by offset.
      const text = given.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
      const { resource: read, notes, warnings } = readResource(form, text);
      if (!read) return (typeYaml(text), false);
      const chosen = environmentFor(setup.environments, valueAt(read, namespacePath), values.environment);
      const own = form.namespaced && chosen === environment ? valueAt(resource, namespacePath) : undefined;
      const placed = withValue(form.root, read, namespacePath, valueAt(read, namespacePath) ?? own);
      put(withNamespace(form, placed, chosen), { environment: chosen.name, unreadable: [] }, text);
      const moved = chosen === environment ? [] : [`Its namespace is in ${chosen.name}, so that is now the environment.`];
      setNotice({ lines: ["Filled in from your manifest.", ...moved, ...notes, ...warnings.map(({ message }) => message)], undo });
      return true;
    },
    resolve({ current, commit, takenFromGit }) {
      const base = withoutClusterFields(form, current).resource;
      const mine = applyMergePatch(base, mergePatchBetween(validation.previous, resource));
      const merged = takenFromGit.reduce((next, { path, theirs }) => withValue(form.root, next, path, theirs), mine);
      put(merged, { base: { resource: JSON.stringify(base), commit } });
    },
  };
}
