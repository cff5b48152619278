// schema, native kinds and doctor, against a real API server and a real Gitea.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { toYaml } from "@/lib/manifests/write";
import { applyMergePatch } from "@/lib/model/merge-patch";
import type { JsonObject, Resource } from "@/lib/model/resource";
import { binding, clusterRoles } from "@/lib/sandbox/roles";
import { seedFiles } from "@/lib/sandbox/seed";
import { databaseCrd, microserviceCrd, startControlPlane, type TestControlPlane } from "../support/control-plane";
import { startGitea } from "../support/gitea";
import { recordOnLoopback } from "../support/loopback";
import { scratch, writeFiles } from "../support/scratch";
import { policy, run, service, shipped, validate } from "./fixtures";

let plane: TestControlPlane;
let env: Record<string, string>;
beforeAll(async () => {
  plane = await startControlPlane();
  await plane.apply(microserviceCrd, databaseCrd);
  env = { KUBECONFIG: plane.kubeconfig };
});
afterAll(() => plane?.stop());

const named = (apiVersion: string, kind: string, rest: object) =>
  ({ apiVersion, kind, metadata: { name: "a", namespace: "default" }, ...rest }) as Resource;
const deployment = (container: JsonObject = {}, spec: JsonObject = {}) => {
  const template = {
    metadata: { labels: { app: "a" }, creationTimestamp: null },
    spec: { containers: [applyMergePatch({ name: "a", image: "a" }, container)] },
  };
  return named("apps/v1", "Deployment", { spec: { selector: { matchLabels: { app: "a" } }, template, ...spec }, status: {} });
};
const natives = [
  deployment(),
  deployment(
    { resources: { limits: { cpu: 0.5, memory: "1Gi" } }, livenessProbe: { grpc: { port: 1 } } },
    { strategy: { rollingUpdate: { maxSurge: "10%" } } },
  ),
  deployment({}, { replica: 2 }),
  deployment({}, { replicas: "2" }),
  deployment({}, { replicas: 2 ** 31 }),
  deployment({ name: null }),
  deployment({ imagePullPolicy: "" }),
  deployment({ env: [{ name: "A", value: 1 }] }),
  deployment({ imagePullPolicy: "always" }),
  deployment({ resources: { limits: { memory: "1GB" } } }),
  deployment({ ports: { containerPort: 80 } }),
  named("v1", "Service", { spec: { ports: [{ port: 80, targetPort: "http" }], selector: null } }),
  named("v1", "Service", { spec: { ports: [{ port: 80, targetPort: true }] } }),
  named("v1", "ConfigMap", { data: { constructor: "a" } }),
  named("v1", "ConfigMap", { data: { debug: true } }),
  named("v1", "Secret", { data: { password: "not base64" } }),
  named("v1", "Secret", { stringData: { pin: 987654 } }),
  named("rbac.authorization.k8s.io/v1", "RoleBinding", { roleRef: { kind: "ClusterRole", name: "view" } }),
];

test("with saved schemas and no cluster, native kinds get the API server's verdict", async () => {
  const accepts = async (resource: Resource) =>
    plane.request("POST", `${(await plane.pathOf(resource)).replace(/\/a$/, "")}?dryRun=All&fieldValidation=Strict`, resource).then(
      () => true,
      () => false,
    );
  const accepted = await Promise.all(natives.map(accepts));
  const cwd = scratch({
    ...Object.fromEntries(natives.map((resource, index) => [`${index}.yaml`, toYaml(resource)])),
    "db.yaml": shipped("examples/todo-db.yaml"),
  });
  expect(await run(cwd, ["schema"], { env })).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("structure only") });

  const { findings, summary } = await validate(cwd, ["."]);
  expect(natives.map((_resource, index) => !findings.some(({ file }: { file: string }) => file === `${index}.yaml`))).toEqual(accepted);
  expect(JSON.stringify(findings)).not.toContain("987654");
  expect(summary).toMatchObject({ valid: 7, unchecked: 0, structureOnly: 0 });

  writeFiles(cwd, {
    "old.yaml": toYaml(named("extensions/v1beta1", "Ingress", {})),
    "rule.yaml": policy("deployments", "object.spec.replicas > 1"),
    "one.yaml": toYaml(deployment({}, { replicas: 1 })),
  });
  const { stdout } = await run(cwd, ["validate", "old.yaml", "rule.yaml", "one.yaml", "0.yaml"]);
  expect(stdout).toMatch(
    /0\.yaml:\d+:\d+: error.*against the rule.*old\.yaml.*"apiVersion: networking\.k8s\.io\/v1".*one\.yaml:\d+:\d+: error/s,
  );

  const editor = join(cwd, ".slipway/schemas/editor");
  const fits = (file: string, value: unknown) =>
    new Ajv({ strict: false }).validate(JSON.parse(readFileSync(join(editor, file), "utf8")), value);
  expect(readdirSync(join(editor, "core"))).toContain("configmap_v1.json");
  expect([0, 1, 2, 3].map((index) => fits("apps/deployment_v1.json", natives[index]))).toEqual([true, true, false, false]);
  expect(fits("platform.example.io/database_v1alpha1.json", parse(shipped("examples/todo-db.yaml")))).toBe(true);
  const services = [service("a"), service("a", { port: "0" }), service("A"), `${service("a")}  more: 1\n`];
  expect(services.map((text) => fits("platform.example.io/microservice_v1alpha1.json", parse(text)))).toEqual([true, false, false, false]);
});

test("schema does not overwrite a folder that is not its own", async () => {
  const cwd = scratch({ "crds/mine.yaml": "" });
  expect(await run(cwd, ["schema", "--dir", "."], { env })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("did not write it"),
  });
  expect(readdirSync(join(cwd, "crds"))).toEqual(["mine.yaml"]);
});

test("validate contacts a cluster only with --cluster, and then takes its CRDs and policies", async () => {
  const listener = await recordOnLoopback((_request, response) => response.end());
  const kubeconfig = readFileSync(plane.kubeconfig, "utf8").replace(plane.url, listener.url);
  const cwd = scratch({ "db.yaml": shipped("examples/todo-db.yaml"), "a.yaml": toYaml(deployment()), kubeconfig });
  expect((await validate(cwd, ["."], { env: { KUBECONFIG: join(cwd, "kubeconfig") } })).summary).toMatchObject({ valid: 1, unchecked: 1 });
  expect(listener.requests).toEqual([]);

  await plane.apply(...parseAllDocuments(policy("databases", "object.spec.storageGiB < 20")).map((document) => document.toJS()));
  expect(await validate(cwd, [".", "--cluster"], { env })).toMatchObject({
    lines: [expect.stringMatching(/^error db\.yaml:10 .*against the rule/i)],
    summary: { valid: 1 },
  });
});

describe("doctor", () => {
  const seed = seedFiles("registry.example.com");
  async function doctor(cwd: string, variables: Record<string, string>) {
    const { exitCode, stdout } = await run(cwd, ["doctor", "-o", "json"], { env: variables });
    const checks: { state: string; message: string; items?: string[] }[] = JSON.parse(stdout).checks;
    return {
      exitCode,
      stdout,
      remarks: checks.filter(({ state }) => state !== "ok").map(({ state, message, items = [] }) => [state, message, ...items].join(" ")),
    };
  }

  test("passes a good set-up with the chart's roles, and names a token that is wrong or cannot push", async ({ onTestFinished }) => {
    const gitea = await startGitea();
    onTestFinished(() => gitea.stop());
    const { url, token } = await gitea.createRepository("gitops", { "README.md": "" });
    const account = { namespace: "default", serviceAccount: "portal" };
    const subject = { kind: "ServiceAccount", name: "portal", namespace: "default" };
    await plane.apply(
      ...clusterRoles([microserviceCrd.metadata.name, databaseCrd.metadata.name]),
      ...["portal", "portal-platform"].map((role) => binding(role, role, subject)),
    );
    const good = {
      KUBECONFIG: await plane.kubeconfigFor(account),
      SLIPWAY_REPOSITORY: url,
      SLIPWAY_FORGE: "gitea",
      SLIPWAY_FORGE_TOKEN: token,
      SLIPWAY_REGISTRIES: gitea.url,
    };
    const cwd = scratch(seed);
    expect(await doctor(cwd, good)).toMatchObject({ exitCode: 0, remarks: [] });
    expect((await doctor(cwd, { ...good, SLIPWAY_FORGE_TOKEN: (await gitea.addUser("reader")).token })).remarks).toEqual([
      expect.stringMatching(/^problem .*not push/),
    ]);
    expect(await doctor(cwd, { ...good, SLIPWAY_FORGE_TOKEN: "hunter2" })).toMatchObject({
      exitCode: 1,
      stdout: expect.not.stringContaining("hunter2"),
    });
  });

  test("asks the cluster for each kind, and warns of one that grants rights", async () => {
    const kinds = "[{kind: ConfigMap}, {kind: RoleBinding.rbac.authorization.k8s.io}, {kind: Deployment.app}]";
    const cwd = scratch({ "slipway.yaml": `kinds: ${kinds}\nenvironments: [{name: dev, path: dev}]\n`, "dev/a.yaml": service("a") });
    expect((await doctor(cwd, env)).remarks.filter((remark) => /RoleBinding|Deployment|ConfigMap/.test(remark))).toEqual([
      expect.stringMatching(/^warning These kinds grant rights.*RoleBinding/),
      expect.stringMatching(/^problem It does not serve Deployment\.app\./),
    ]);
  });

  test("lists missing rights, contexts and CRDs, duplicates and manifests that nothing renders", async () => {
    const cwd = scratch({
      "slipway.yaml":
        "kinds: [{crd: widgets.example.io}]\nenvironments:\n- {name: dev, path: dev}\n- {name: prod, path: prod, cluster: gone}\n",
      "dev/a.yaml": service("a"),
      "dev/b.yaml": service("a"),
      "dev/deep/c.yaml": service("c"),
      "team/catalog-info.yaml": "{apiVersion: backstage.io/v1alpha1, kind: Component, metadata: {name: c}}",
      "prod/kustomization.yaml": "resources: [absent.yaml]\n",
    });
    const { exitCode, remarks } = await doctor(cwd, env);
    const wanted = [
      /prod does not render.*absent\.yaml/,
      /more than once.*dev\/a\.yaml, dev\/b\.yaml/,
      /No environment renders(?!.*catalog-info).*dev\/deep\/c\.yaml/,
      /SLIPWAY_REPOSITORY/,
      /lacks the CRD widgets/,
      /no context "gone"/,
    ];
    expect([exitCode, remarks]).toEqual([1, wanted.map((pattern) => expect.stringMatching(pattern))]);
    const unbound = await doctor(scratch(seed), {
      KUBECONFIG: await plane.kubeconfigFor({ namespace: "default", serviceAccount: "unbound" }),
    });
    expect(unbound.remarks).toContainEqual(expect.stringMatching(/^problem .*get, list, watch microservices\.platform\.example\.io/));
  });

  test("says which programs are missing", async () => {
    expect((await doctor(scratch(), { PATH: "/nonexistent" })).remarks.slice(0, 2)).toEqual([
      expect.stringMatching(/^problem git is not/),
      expect.stringMatching(/^warning kustomize is not/),
    ]);
  });
});
