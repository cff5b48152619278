// The policy engine for Pod Security. The API server accepts a workload whose template breaks the enforced level, and then refuses its
// pods. That change would fail all the same, so here it is an error.
import type { V1PodTemplateSpec } from "@kubernetes/client-node";
import { formatPath, groupOf, isJsonObject, valueAt, type Path, type Resource } from "@/lib/model/resource";
import { noFindings, type FieldError } from "@/lib/model/verdict";
import type { PolicyEngine, PolicyResult } from "../engine";
import { workloadTemplates } from "../pod-templates";
import { baseline } from "./baseline";
import { factsOf, type Breach, type Control } from "./control";
import { labelErrors, standardOf, type Standard } from "./levels";
import { restricted } from "./restricted";

const controls: Record<Standard["level"], Control[]> = {
  privileged: [],
  baseline: Object.values(baseline),
  restricted: Object.values(restricted),
};

const templatePaths = new Map<string, Path>([["/Pod", []], ["/PodTemplate", ["template"]], ...workloadTemplates]);

function breachesOf(template: V1PodTemplateSpec, { level, minor }: Pick<Standard, "level" | "minor">): Breach[] {
  const [facts, breaches] = [factsOf(template, minor), [] as Breach[]];
  for (const control of controls[level]) for (const breach of control(facts)) breaches.push(breach);
  return breaches;
}

/** Judges a pod template, or a Pod, by the labels of its namespace. `at` is the template's path, with which each finding's path starts. */
export function checkPodTemplate(template: V1PodTemplateSpec, { metadata }: Pick<Resource, "metadata">, at: Path = []): PolicyResult {
  function findings(mode: "enforce" | "warn"): FieldError[] {
    const standard = standardOf(metadata.labels, mode);
    const { level, version } = standard;
    const [verb, consequence] = mode === "enforce" ? ["violates", "would refuse these pods"] : ["would violate", "warns of these pods"];
    return breachesOf(template, standard).map(({ control, detail, path, mend }) => ({
      field: formatPath([...at, ...path]),
      path: [...at, ...path],
      reason: "PodSecurity",
      message: `${verb} PodSecurity "${level}:${version}": ${control} (${detail})`,
      plain: `${mend} The namespace ${metadata.name} ${consequence}, at the Pod Security level "${level}".`,
    }));
  }
  const errors = findings("enforce");
  return { errors, warnings: findings("warn").filter(({ field }) => !errors.some((error) => error.field === field)), unchecked: [] };
}

export const podSecurityEngine: PolicyEngine = async ({ namespaces }) => {
  const byName = new Map(namespaces.map((namespace) => [namespace.metadata.name, namespace]));
  return ({ resource }) => {
    const result = noFindings();
    if (!resource) return result;
    const type = `${groupOf(resource.apiVersion)}/${resource.kind}`;
    if (type === "/Namespace") return { ...result, errors: labelErrors(resource.metadata?.labels) };
    const at = templatePaths.get(type);
    const template = at && valueAt(resource, at);
    if (!isJsonObject(template)) return result;
    const name = resource.metadata?.namespace || "default";
    const namespace = byName.get(name);
    if (namespace) return checkPodTemplate(template, namespace, at);
    // Nearly every pod falls short of the restricted level, so only one that needs privileges is worth a note.
    const [breach] = breachesOf(template, { level: "baseline", minor: Infinity });
    const why = `The labels of the namespace ${name} are not known. If it enforces Pod Security, it refuses these pods (${breach?.control}).`;
    if (breach) result.unchecked.push({ field: formatPath([...at!, ...breach.path]), rule: "Pod Security", why });
    return result;
  };
};
