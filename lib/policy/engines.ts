import type { KindNames } from "@/lib/model/kind-schema";
import { noFindings, wholeResource, type Admission } from "@/lib/model/verdict";
import { admissionPolicyEngine } from "./admission-policy/engine";
import type { Admit, PolicyEngine } from "./engine";

/** Slipway never calls a webhook, so it can only name those that might answer. */
const webhookEngine: PolicyEngine = async ({ webhooks }) => {
  const why = "Only the cluster can call a webhook. It may still change or refuse the resource.";
  const unchecked = webhooks.map((name) => ({ field: wholeResource, rule: `Webhook ${name}`, why }));
  return () => ({ errors: [], warnings: [], unchecked });
};

const unreadableFileEngine: PolicyEngine = async ({ unreadableFiles = [] }) => {
  const unchecked = unreadableFiles.map((place) => ({
    field: wholeResource,
    rule: `File ${place}`,
    why: `${place} cannot be read, so its CRDs and policies were not applied. The cluster may still refuse the resource.`,
  }));
  return () => ({ errors: [], warnings: [], unchecked });
};

/** Only native kinds hold pods, so a form for a custom resource does not download this engine. */
const podSecurityEngine: PolicyEngine = async (admission, kind) =>
  kind?.group.includes(".") ? noFindings : (await import("./pod-security/engine")).podSecurityEngine(admission);

const engines = [unreadableFileEngine, webhookEngine, podSecurityEngine, admissionPolicyEngine];

/** Asks every policy engine, and joins their answers. */
export async function compilePolicies(admission: Admission, kind?: KindNames): Promise<Admit> {
  const compiled = await Promise.all(engines.map((engine) => engine(admission, kind)));
  return (request) => {
    const joined = noFindings();
    for (const admit of compiled) {
      const { errors, warnings, unchecked } = admit(request);
      joined.errors.push(...errors);
      joined.warnings.push(...warnings);
      joined.unchecked.push(...unchecked);
    }
    return joined;
  };
}
