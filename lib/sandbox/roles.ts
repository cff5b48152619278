import { readFileSync } from "node:fs";
import type { RbacV1Subject, V1PolicyRule } from "@kubernetes/client-node";
import { parse } from "yaml";
import { packageFile } from "@/lib/config/package-root";
import type { Resource } from "@/lib/model/resource";

export const slipwayNamespace = "slipway";
const apiVersion = "rbac.authorization.k8s.io/v1";

/** The ClusterRoles of a chart release named `slipway` that offers those resources, such as `deployments.apps`. */
export function clusterRoles(resources: string[]): Resource[] {
  const roles: Record<string, { onKinds?: string[]; rules: V1PolicyRule[] }> = parse(
    readFileSync(packageFile("deploy/chart/roles.yaml"), "utf8"),
  );
  return Object.entries(roles).map(([name, { onKinds: verbs, rules }]) => {
    const ofKinds = resources
      .map((name) => name.split("."))
      .map(([plural, ...group]) => ({ apiGroups: [group.join(".")], resources: [plural], verbs }));
    return { apiVersion, kind: "ClusterRole", metadata: { name: `slipway-${name}` }, rules: [...(verbs ? ofKinds : []), ...rules] };
  });
}

/** Without a namespace, the binding applies to the whole cluster. */
export function binding(name: string, role: string, subject: RbacV1Subject, namespace?: string): Resource {
  const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: `slipway-${role}` };
  return {
    apiVersion,
    kind: namespace ? "RoleBinding" : "ClusterRoleBinding",
    metadata: { name, namespace },
    roleRef,
    subjects: [subject],
  };
}

export function serviceAccountBindings(): Resource[] {
  const bind = (role: string, account: string, namespace?: string): Resource =>
    binding(`slipway-${role}`, role, { kind: "ServiceAccount", name: `slipway-${account}`, namespace: slipwayNamespace }, namespace);
  return [
    bind("portal", "portal"),
    bind("portal-platform", "portal"),
    bind("operator", "operator"),
    bind("operator-election", "operator", slipwayNamespace),
  ];
}

export function namespaceNamed(name: string): Resource {
  return { apiVersion: "v1", kind: "Namespace", metadata: { name } };
}
