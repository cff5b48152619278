import { isClusterScoped } from "@/lib/model/cluster-scoped";
import { kindWithoutSchema, type KindSchema } from "@/lib/model/kind-schema";
import { refOf, type Resource } from "@/lib/model/resource";
import { gatherAdmission } from "@/lib/policy/gather";
import { compileChangeValidator } from "@/lib/validation/change";
import type { ReviewContext, Rules, RulesFor } from "./contract";

export type SchemaOf = (apiVersion: string, kind: string) => Promise<KindSchema | undefined>;

/** The policies in Git, with whatever schema is at hand. It remembers what it has compiled, so it serves one review. */
export function rulesInGit({ policyDocuments }: ReviewContext["definitions"], schemaOf: SchemaOf): RulesFor {
  const known = new Map<string, Promise<Rules>>();

  async function compile(resource: Resource, namespaces: Resource[]): Promise<Rules> {
    const ref = refOf(resource);
    const kind = (await schemaOf(resource.apiVersion, ref.kind)) ?? kindWithoutSchema(ref, !isClusterScoped(ref));
    const admission = gatherAdmission({ documents: [...namespaces, ...policyDocuments] });
    return { kind, admission, validate: await compileChangeValidator(kind, admission) };
  }

  return (environment, resource, namespaces) => {
    const key = `${environment.name} ${resource.apiVersion} ${resource.kind}`;
    if (!known.has(key)) known.set(key, compile(resource, namespaces));
    return known.get(key)!;
  };
}
