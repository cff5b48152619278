import type { KindNames } from "@/lib/model/kind-schema";
import type { Admission } from "@/lib/model/verdict";
import { admissionPolicyEngine } from "./admission-policy/engine";
import type { Admit, PolicyEngine, PolicyResult } from "./engine";

/** Slipway never calls a webhook, so it can only name those that might answer. */
const webhookEngine: PolicyEngine = async ({ webhooks }) => {
  const why = "Only the cluster can call a webhook. It may still change or refuse the resource.";
  const unchecked = webhooks.map((name) => ({ field: "<nil>", rule: `Webhook ${name}`, why }));
  return () => ({ errors: [], warnings: [], unchecked });
};

const engines = [webhookEngine, admissionPolicyEngine];

/** Asks every policy engine, and joins their answers. */
export async function compilePolicies(admission: Admission, kind?: KindNames): Promise<Admit> {
  const compiled = await Promise.all(engines.map((engine) => engine(admission, kind)));
  return (request) => {
    const joined: PolicyResult = { errors: [], warnings: [], unchecked: [] };
    for (const admit of compiled) {
      const { errors, warnings, unchecked } = admit(request);
      joined.errors.push(...errors);
      joined.warnings.push(...warnings);
      joined.unchecked.push(...unchecked);
    }
    return joined;
  };
}
