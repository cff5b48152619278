// Works back from a resource as it is to be applied, through what its syncer does after building it.
import { deepEqual } from "fast-equals";
import type { FieldChange } from "@/lib/model/merge-patch";
import { isJsonObject, valueAt, type Json, type Path, type Resource } from "@/lib/model/resource";
import { withoutHashes } from "@/lib/render/kustomize/generated-names";
import { optsOutOfSubstitution } from "@/lib/syncers/flux/variables";
import { solveSubstitution } from "@/lib/syncers/flux/variables-solve";
import type { UnitContext } from "../setters/unit-context";

export interface Unapplied {
  /** As the renderer must give it. */
  wanted: Resource;
  /** Flux variables that must get other values. */
  variables: Map<string, string>;
  /** Changes to the syncer's `commonMetadata`. */
  settings: FieldChange[];
}

/** The item of a list that a wanted item was before the change. */
function earlierIndexOf(applied: Json[], wanted: Json[], index: number): number {
  const item = wanted[index];
  const name = valueAt(item, ["name"]);
  const matches = [
    applied.findIndex((old) => deepEqual(old, item)),
    applied.findIndex((old) => name !== undefined && valueAt(old, ["name"]) === name),
  ];
  return deepEqual(applied[index], item) ? index : (matches.find((at) => at >= 0) ?? (applied.length === wanted.length ? index : -1));
}

export function unapplied({ rendered, applied, inputs, generatedNames }: UnitContext, asked: Resource): Unapplied {
  const { sync } = inputs.source;
  const result: Omit<Unapplied, "wanted"> = { variables: new Map(), settings: [] };

  /** A variable stays in its field wherever the text around it, or its own value, can give what is wanted. */
  function withVariables(template: string, wanted: Json): Json {
    const { variable, template: edited } = solveSubstitution(template, sync!.variables!, wanted);
    if (edited !== undefined) return edited;
    if (!variable || !Object.hasOwn(sync!.variables!.values, variable.name)) return wanted;
    result.variables.set(variable.name, variable.value);
    return template;
  }

  function rebased(built: Json | undefined, current: Json | undefined, wanted: Json | undefined, path: Path): Json | undefined {
    if (deepEqual(current, wanted)) return built;
    const setting = ["commonMetadata", ...path.slice(1)];
    if (path.length === 3 && path[0] === "metadata" && valueAt(sync?.settings, setting) !== undefined) {
      result.settings.push({ path: setting, before: current, after: wanted });
      return built;
    }
    if (Array.isArray(built) && Array.isArray(current) && Array.isArray(wanted)) {
      const earlier = wanted.map((_, index) => earlierIndexOf(current, wanted, index));
      return wanted.map((item, index) => rebased(built[earlier[index]!], current[earlier[index]!], item, [...path, index]) ?? item);
    }
    if (isJsonObject(current) && isJsonObject(wanted)) {
      const keys = new Set([built, current, wanted].flatMap((side) => Object.keys(isJsonObject(side) ? side : {})));
      const fields = [...keys].map((key) => [
        key,
        rebased(valueAt(built, [key]), valueAt(current, [key]), valueAt(wanted, [key]), [...path, key]),
      ]);
      const kept = fields.filter(([, value]) => value !== undefined);
      return built === undefined && kept.length === 0 ? undefined : Object.fromEntries(kept);
    }
    const hasVariable = sync?.variables && typeof built === "string" && built.includes("${") && !optsOutOfSubstitution(rendered!);
    return hasVariable && wanted !== undefined ? withVariables(built, wanted) : wanted;
  }

  const wanted = rebased(rendered as Json, applied as Json, withoutHashes(asked, generatedNames) as Json, []) as Resource;
  return { wanted, ...result };
}
