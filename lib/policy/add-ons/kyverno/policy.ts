// The parts of a ValidatingPolicy that Slipway reads, and the copies of it that Kyverno makes for workloads.
import { z } from "zod";
import { guessPlural } from "@/lib/model/kind-schema";
import { workloadTemplates } from "../../pod-templates";
import { celRulesShape, matchShape, namedExpressionsShape, texts } from "../shapes";

export const policyShape = celRulesShape.extend({
  matchConstraints: matchShape,
  validationActions: z.array(z.enum(["Deny", "Warn", "Audit"])).default([]),
  autogen: z.object({ podControllers: z.object({ controllers: texts.optional() }).optional() }).optional(),
});

export type KyvernoPolicy = z.infer<typeof policyShape>;

export const exceptionShape = z.object({
  policyRefs: z.array(z.object({ name: z.string(), kind: z.string() })),
  matchConditions: namedExpressionsShape.default([]),
  images: texts.default([]),
  allowedValues: texts.default([]),
});

export type PolicyException = z.infer<typeof exceptionShape>;

function isForPodsOnly({ resourceRules, excludeResourceRules, objectSelector }: KyvernoPolicy["matchConstraints"]): boolean {
  const [{ apiGroups, apiVersions, resources, resourceNames }, ...others] = resourceRules as [(typeof resourceRules)[number]];
  const narrowings = [
    others,
    excludeResourceRules,
    resourceNames,
    objectSelector?.matchExpressions,
    Object.keys(objectSelector?.matchLabels ?? {}),
  ];
  return JSON.stringify([apiGroups, apiVersions, resources]) === '[[""],["v1"],["pods"]]' && !narrowings.some((list) => list?.length);
}

/** Kyverno rewrites the policy's text, so `object.?spec` and `object['spec']` go on meaning the workload's own. */
function forTemplateAt(policy: KyvernoPolicy, place: string): KyvernoPolicy {
  const rewritten = JSON.stringify(policy).replace(/(object|oldObject)\.(spec|metadata)(?!\.namespace\b)/g, `$1.${place}.$2`);
  return JSON.parse(rewritten) as KyvernoPolicy;
}

/** A policy that matches Pods and nothing else also applies to the pod templates of workloads. Kyverno calls this autogen. */
export function workloadPolicies(policy: KyvernoPolicy): KyvernoPolicy[] {
  const { resourceRules, namespaceSelector } = policy.matchConstraints;
  if (!isForPodsOnly(policy.matchConstraints)) return [];
  const chosen = policy.autogen?.podControllers?.controllers;
  const controllers = [...workloadTemplates]
    .map(([type, path]) => ({ group: type.split("/")[0]!, plural: guessPlural(type.split("/")[1]!), path }))
    .filter(({ group, plural }) => group !== "" && (chosen?.includes(plural) ?? true));
  return [...new Set(controllers.map(({ path }) => path.join(".")))].map((place) => ({
    ...forTemplateAt(policy, place),
    matchConstraints: {
      namespaceSelector,
      resourceRules: controllers
        .filter(({ path }) => path.join(".") === place)
        .map(({ group, plural }) => ({
          apiGroups: [group],
          apiVersions: ["v1"],
          resources: [plural],
          operations: resourceRules[0]!.operations,
        })),
    },
  }));
}
