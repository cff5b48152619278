import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parseAllDocuments, stringify } from "yaml";
import { readRepositorySettings } from "@/lib/config/repository-settings";
import { packageFile } from "@/lib/config/package-root";
import { readSignInSettings } from "@/lib/config/sign-in-settings";
import { parseOperatorSettings } from "@/lib/config/operator-settings";
import { clusterRoles, serviceAccountBindings } from "@/lib/sandbox/roles";
import { namespace, startControlPlane, type TestControlPlane } from "../support/control-plane";
import { scratch } from "../support/scratch";

const chart = packageFile("deploy/chart");
const kinds = ["microservices.platform.example.io", "databases.platform.example.io", "configmaps"];
const production = {
  kinds,
  image: { repository: "registry.example.com/slipway", pullSecrets: ["pull"] },
  portal: {
    settings: {
      SLIPWAY_REPOSITORY: "acme/gitops",
      SLIPWAY_GITHUB_APP_ID: 1234567,
      SLIPWAY_GITHUB_APP_PRIVATE_KEY_FILE: "/etc/slipway/app.pem",
      SLIPWAY_OIDC_ISSUER: "https://login.example.com",
      SLIPWAY_OIDC_CLIENT_ID: "slipway",
      SLIPWAY_OIDC_GROUPS: ["acme:*", "admins"],
    },
    variablesSecret: "variables",
    filesSecret: "files",
    namespaces: ["todo-dev"],
    extraRules: [{ apiGroups: [""], resources: ["configmaps"], resourceNames: ["registries"], verbs: ["list", "watch"] }],
  },
  ingress: { enabled: true, host: "slipway.example.com", className: "edge", tlsSecret: "tls" },
  operator: { settings: { replicas: null, labels: { tier: "apps" } } },
  access: [
    { role: "proposer", namespaces: ["todo-dev"], groups: ["oidc:todo-team"] },
    { role: "viewer", users: ["oidc:reviewer"] },
  ],
};

let plane: TestControlPlane;

function helm(args: string[], values: object = {}) {
  const home = scratch({ "values.yaml": stringify(values) });
  const env = { KUBECONFIG: plane.kubeconfig, HELM_CACHE_HOME: home, HELM_CONFIG_HOME: home, HELM_DATA_HOME: home };
  return execa("helm", [...args, chart, "--namespace", "slipway", "--values", join(home, "values.yaml")], { env });
}

async function rendered(values?: object) {
  const { stdout } = await helm(["template", "slipway"], values);
  return parseAllDocuments(stdout)
    .map((document) => document.toJS())
    .filter(Boolean);
}

async function may(who: object, verb: string, target: string, within?: string) {
  const [resource, ...group] = target.split("/")[0].split(".");
  const resourceAttributes = { verb, resource, group: group.join("."), subresource: target.split("/")[1], namespace: within };
  const { status } = await plane.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {
    spec: { ...who, resourceAttributes },
  });
  return status!.allowed;
}

beforeAll(async () => {
  plane = await startControlPlane({ controllers: true });
  await plane.apply(namespace("slipway", { "pod-security.kubernetes.io/enforce": "restricted" }), namespace("todo-dev"));
});
afterAll(() => plane.stop());

test.each([
  ["the defaults", {}],
  ["production values", production],
])("passes helm lint and installs restricted pods with %s", async (_name, values) => {
  await helm(["lint", "--strict"], values);
  await helm(["upgrade", "--install", "slipway"], values);
  const pods = async () => (await plane.request<{ items: object[] }>("GET", "/api/v1/namespaces/slipway/pods")).items;
  await expect.poll(async () => (await pods()).length).toBeGreaterThanOrEqual(4);
  for (const pod of await pods())
    expect(pod).toMatchObject({ spec: { containers: [{ securityContext: { readOnlyRootFilesystem: true } }] } });
});

test("renders without the values that an earlier release lacked, as `helm upgrade --reuse-values` does", async () => {
  const unset = { podSecurityContext: null, serviceAccountAnnotations: null, podLabels: null };
  const documents = await rendered({ portal: unset, operator: { podSecurityContext: null } });
  const contexts = documents.filter(({ kind }) => kind === "Deployment").map(({ spec }) => spec.template.spec.securityContext);
  expect(contexts).toMatchObject([{ runAsNonRoot: true }, { runAsNonRoot: true }]);
});

test("names no user or group, which OpenShift would refuse, and takes what a cloud's workload identity needs", async () => {
  const serviceAccountAnnotations = { "eks.amazonaws.com/role-arn": "arn:aws:iam::123456789012:role/slipway" };
  const podLabels = { "azure.workload.identity/use": "true" };
  const operator = { podSecurityContext: { runAsUser: 2000 } };
  const documents = await rendered({ portal: { filesSecret: "files", serviceAccountAnnotations, podLabels }, operator });
  const find = (wanted: string, part: string) =>
    documents.find(({ kind, metadata }) => kind === wanted && metadata.name === `slipway-${part}`);
  const { template } = find("Deployment", "portal").spec;
  expect(JSON.stringify(template)).not.toMatch(/runAsUser|runAsGroup|fsGroup/);
  // With no group of the pod's own, the Secret's files must be readable by any user.
  expect(template.spec.volumes).toContainEqual({ name: "files", secret: { secretName: "files" } });
  expect(template.metadata.labels).toMatchObject(podLabels);
  expect(["portal", "operator"].map((part) => find("ServiceAccount", part).metadata.annotations)).toEqual([serviceAccountAnnotations, {}]);
  expect(find("Deployment", "operator").spec.template.spec.securityContext).toMatchObject({ runAsNonRoot: true, runAsUser: 2000 });
});

test("refuses to put Secrets among the kinds", async () => {
  await expect(helm(["template", "slipway"], { kinds: ["secrets"] })).rejects.toThrow(/kinds/);
});

test("grants people what their role says, and the programs no more than they need", async () => {
  await helm(["upgrade", "--install", "slipway"], production);
  const [portal, operator] = ["portal", "operator"].map((part) => ({ user: `system:serviceaccount:slipway:slipway-${part}` }));
  const [owner, reviewer] = [{ groups: ["oidc:todo-team"] }, { user: "oidc:reviewer" }];
  const questions: [object, string, string, string | undefined, boolean][] = [
    [owner, "propose", kinds[1], "todo-dev", true],
    [owner, "propose", "configmaps", "todo-dev", true],
    [owner, "get", "pods/log", "todo-dev", true],
    [owner, "update", kinds[0], "todo-dev", false],
    [owner, "list", kinds[0], "other", false],
    [reviewer, "list", kinds[0], "other", true],
    [reviewer, "propose", kinds[0], "todo-dev", false],
    [portal, "watch", kinds[1], "todo-dev", true],
    [portal, "watch", "pods", "other", false],
    [portal, "patch", kinds[0], "todo-dev", false],
    [portal, "get", "secrets", "todo-dev", false],
    [operator, "patch", "deployments.apps", "other", true],
    [operator, "patch", kinds[0], "todo-dev", false],
    [operator, "update", "leases.coordination.k8s.io", "kube-system", false],
    [operator, "get", "secrets", "slipway", false],
    [operator, "delete", "ingresses.networking.k8s.io", "other", true],
    [operator, "patch", "configmaps", "slipway", false],
  ];
  for (const [who, verb, target, within, allowed] of questions) {
    await expect.poll(() => may(who, verb, target, within), { message: JSON.stringify([who, verb, target, within]) }).toBe(allowed);
  }
});

test("holds exactly the roles and bindings that the sandbox runs with", async () => {
  const ofRbac = (await rendered({ kinds })).filter(({ apiVersion }) => apiVersion.startsWith("rbac."));
  const ofSandbox = [...clusterRoles(kinds), ...serviceAccountBindings()];
  expect(ofRbac).toHaveLength(ofSandbox.length);
  expect(ofRbac).toEqual(expect.arrayContaining(ofSandbox));
});

test("hands the programs settings that they read as they were written", async () => {
  const documents = await rendered(production);
  const { env } = documents.find(({ kind, metadata }) => kind === "Deployment" && metadata.name === "slipway-portal").spec.template.spec
    .containers[0];
  const variables = Object.fromEntries(env.map(({ name, value }: Record<string, string>) => [name, value]));
  expect(variables).toMatchObject({ SLIPWAY_HOST: "0.0.0.0", SLIPWAY_PUBLIC_URL: "https://slipway.example.com" });
  expect(readRepositorySettings(variables)!.credentials).toMatchObject({ appId: "1234567" });
  expect(readSignInSettings({ ...variables, SLIPWAY_SESSION_SECRET: "s".repeat(32) })!.keptGroups).toEqual(["acme:*", "admins"]);
  expect(parseOperatorSettings(documents.find(({ kind }) => kind === "ConfigMap").data["settings.yaml"])).toMatchObject(
    production.operator.settings,
  );
});

test.each([
  ["an ingress without sign-in", { ingress: { enabled: true, host: "slipway.example.com" } }, "An ingress needs sign-in"],
  ["sign-in without an address", { portal: { settings: { SLIPWAY_OIDC_ISSUER: "https://login.example.com" } } }, "SLIPWAY_PUBLIC_URL"],
  ["a secret among the settings", { portal: { settings: { SLIPWAY_FORGE_TOKEN: "x" } } }, "portal.variablesSecret"],
  ["Slack's address among the settings", { portal: { settings: { SLIPWAY_NOTIFY_URL: "x" } } }, "portal.variablesSecret"],
  ["a misspelt key that would widen a grant", { access: [{ role: "proposer", namespace: "todo-dev", groups: ["a"] }] }, "namespace"],
])("refuses %s", async (_name, values, cause) => {
  await expect(rendered(values)).rejects.toMatchObject({ stderr: expect.stringContaining(cause) });
});
