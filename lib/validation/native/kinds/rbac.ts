// Roles, their bindings, and ServiceAccounts. Whether the requester holds the rights that these grant is not known here.
import type { RbacV1Subject, V1ClusterRole, V1PolicyRule, V1RoleBinding, V1ServiceAccount } from "@kubernetes/client-node";
import { pathSegmentNaming, type Naming } from "../../metadata";
import type { Field } from "../field";
import type { KindRules } from "../kind-rules";
import { checkSelector } from "../labels";
import { pathSegment, subdomain } from "../text-rules";
import { checkUnchanged } from "../values";

const group = "rbac.authorization.k8s.io";
const naming: Naming = { ...pathSegmentNaming, prefix: pathSegmentNaming.name };

function checkRule({ verbs, apiGroups, resources, resourceNames, nonResourceURLs }: V1PolicyRule, isNamespaced: boolean, at: Field): void {
  at.to("verbs").needs(verbs, "verbs must contain at least one value");
  if (nonResourceURLs) {
    const urls = at.to("nonResourceURLs");
    if (isNamespaced)
      urls.invalid(nonResourceURLs, "namespaced rules cannot apply to non-resource URLs", "Only a ClusterRole can have these.");
    if (apiGroups ?? resources ?? resourceNames)
      urls.invalid(
        nonResourceURLs,
        "rules cannot apply to both regular resources and non-resource URLs",
        "Give these a rule of their own.",
      );
    return;
  }
  if (!apiGroups)
    at.to("apiGroups").required("resource rules must supply at least one api group", 'Give the API groups. The core group is "".');
  at.to("resources").needs(resources, "resource rules must supply at least one resource");
}

function checkSubject({ kind, name, namespace, apiGroup = "" }: RbacV1Subject, isNamespaced: boolean, at: Field): void {
  at.to("name").needs(name);
  at.to("kind").oneOf(kind, ["ServiceAccount", "User", "Group"]);
  if (kind === "User" || kind === "Group") at.to("apiGroup").oneOf(apiGroup, [group]);
  if (kind !== "ServiceAccount") return;
  if (name) at.to("name").matches(name, subdomain);
  if (apiGroup) at.to("apiGroup").unsupported(apiGroup, [""], "A ServiceAccount has no apiGroup. Remove it.");
  if (!isNamespaced) at.to("namespace").needs(namespace);
}

function roleRules(isNamespaced: boolean): KindRules<V1ClusterRole> {
  return {
    naming,
    check({ rules, aggregationRule }, root) {
      root.each("rules", rules, (rule, at) => checkRule(rule, isNamespaced, at));
      if (!aggregationRule) return;
      const [at, { clusterRoleSelectors }] = [root.to("aggregationRule"), aggregationRule];
      at.to("clusterRoleSelectors").needs(clusterRoleSelectors, "at least one clusterRoleSelector required if aggregationRule is non-nil");
      at.each("clusterRoleSelectors", clusterRoleSelectors, (selector, at) => {
        if (!at.passes(() => checkSelector(selector, at))) at.invalid(selector, "invalid label selector.", "This selector is invalid.");
      });
    },
  };
}

function bindingRules(isNamespaced: boolean): KindRules<V1RoleBinding> {
  return {
    naming,
    prepare({ roleRef, subjects = [] }) {
      roleRef.apiGroup ||= group;
      for (const subject of subjects) if (subject.kind === "User" || subject.kind === "Group") subject.apiGroup ??= group;
    },
    check({ roleRef: { apiGroup, kind, name }, subjects }, at) {
      at.to("roleRef", "apiGroup").oneOf(apiGroup, [group]);
      at.to("roleRef", "kind").oneOf(kind, isNamespaced ? ["Role", "ClusterRole"] : ["ClusterRole"]);
      if (at.to("roleRef", "name").needs(name)) at.to("roleRef", "name").matches(name, pathSegment);
      at.each("subjects", subjects, (subject, at) => checkSubject(subject, isNamespaced, at));
    },
    checkChange: ({ roleRef }, at, old) => checkUnchanged(roleRef, old.roleRef, at.to("roleRef"), "cannot change roleRef"),
  };
}

export const role = roleRules(true);
export const clusterRole = roleRules(false);
export const roleBinding = bindingRules(true);
export const clusterRoleBinding = bindingRules(false);

export const serviceAccount: KindRules<V1ServiceAccount> = {
  prepare(account) {
    if (account.secrets) account.secrets = account.secrets.map(({ name }) => (name ? { name } : {}));
  },
};
