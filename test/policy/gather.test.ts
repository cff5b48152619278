import { expect, test } from "vitest";
import type { Resource } from "@/lib/model/resource";
import { compilePolicies } from "@/lib/policy/engines";
import { gatherAdmission, type ObjectQuery } from "@/lib/policy/gather";
import { policyAndBinding } from "./fixtures";

const widgets = { group: "example.com", kind: "Widget", plural: "widgets", namespaced: true };
const limits = (most: string, kind = "ConfigMap") => ({ apiVersion: "v1", kind, metadata: { name: "limits" }, data: { most } });
const limited = (kind = "ConfigMap") =>
  policyAndBinding("limited", { paramKind: { apiVersion: "v1", kind } }, { paramRef: { name: "limits" } });
const clusterWith =
  (objects: Resource[], complete = true) =>
  ({ kind }: ObjectQuery) => ({ objects: objects.filter((object) => object.kind === kind), complete });

test("a document wins over the cluster's copy, and over a later document", () => {
  const { params } = gatherAdmission({ documents: [limits("1"), limits("2")], listInCluster: clusterWith([...limited(), limits("3")]) });
  expect(params).toEqual([limits("1")]);
});

test.each([
  ["there is no cluster", undefined, { bindings: [], unreadable: ["limited"] }],
  ["the cluster has not answered", clusterWith([], false), { bindings: [], unreadable: ["limited"] }],
  ["the cluster is known to have none", clusterWith([]), { bindings: [{}], params: [], unreadable: [] }],
  ["the cluster has them", clusterWith([limits("3")]), { bindings: [{}], params: [limits("3")], unreadable: [] }],
])("parameters that no document gives, when %s", (_when, listInCluster, expected) => {
  expect(gatherAdmission({ documents: limited(), listInCluster })).toMatchObject(expected);
});

test("a Secret is never taken from the cluster", () => {
  const admission = gatherAdmission({ documents: limited("Secret"), listInCluster: clusterWith([limits("3", "Secret")]) });
  expect(admission).toMatchObject({ params: [], unreadable: ["limited"] });
});

test("policies and webhooks for other kinds are left out", () => {
  const rules = (resource: string) => [{ apiGroups: ["*"], resources: [resource] }];
  const policy = (name: string) => policyAndBinding(name, { matchConstraints: { resourceRules: rules(name) } });
  const webhooks = ["widgets", "pods"].map((name) => ({ name, rules: rules(name) }));
  const configuration = { apiVersion: "", kind: "MutatingWebhookConfiguration", metadata: { name: "all" }, webhooks };
  const documents = [...policy("widgets"), ...policy("pods")];
  const named = [{ metadata: { name: "widgets" } }];
  expect(gatherAdmission({ documents, listInCluster: clusterWith([configuration]), kinds: [widgets] })).toMatchObject({
    policies: named,
    bindings: named,
    webhooks: ["widgets"],
  });
});

test.each([
  ["resourceRules", { matchConstraints: { resourceRules: { resources: ["widgets"] } } }, {}],
  ["matchExpressions", { paramKind: { apiVersion: "v1", kind: "ConfigMap" } }, { paramRef: { selector: { matchExpressions: {} } } }],
])("a policy in Git with malformed %s is unchecked, and stops nothing else", async (key, policy, binding) => {
  const documents = [null, "text", limits("1"), ...policyAndBinding("broken", policy, binding)];
  const admit = await compilePolicies(gatherAdmission({ documents, kinds: [widgets] }), widgets);
  expect(admit({ plural: "widgets" }).unchecked).toMatchObject([{ rule: "Policy broken", why: expect.stringContaining(key) }]);
});
