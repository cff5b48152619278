import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { toYaml } from "@/lib/manifests/write";
import type { ChangeRequest } from "@/lib/model/change-request";
import type { User } from "@/lib/model/user";
import type { GiteaRepository } from "@/lib/sandbox/gitea-api";
import { binding, clusterRoles } from "@/lib/sandbox/roles";
import { microserviceCrd, namespace, startControlPlane, type TestControlPlane } from "@/test/support/control-plane";
import { startGitea, type TestGitea } from "@/test/support/gitea";
import {
  batch,
  create,
  image,
  inGitea,
  local,
  remove,
  repositoryFiles,
  service,
  setImage,
  startReplica,
  target,
  type Replica,
} from "./support";

const member = (name: string, ...groups: string[]) => ({ name, groups });
const owner = { ...member("owner", "todo"), displayName: "Todo owner", email: "owner@example.invalid" };
const [teammate, stranger, pipeline] = [member("teammate", "todo"), member("stranger", "billing"), member("pipeline", "pipelines")];
let gitea: TestGitea;
let cluster: TestControlPlane;
let repository: GiteaRepository;
let portal: Replica;

function anyShapeCrd(group: string, kind: string, version: string) {
  const plural = `${kind.toLowerCase()}s`;
  const versions = [
    {
      name: version,
      served: true,
      storage: true,
      schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
    },
  ];
  const spec = { group, scope: "Namespaced", names: { kind, plural }, versions };
  return { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", metadata: { name: `${plural}.${group}` }, spec };
}

beforeAll(async () => {
  [gitea, cluster] = await Promise.all([startGitea(), startControlPlane()]);
  const grant = (role: string, group: string, where: string) => binding(`${group}-${role}`, role, { kind: "Group", name: group }, where);
  const rules = [{ apiGroups: ["platform.example.io"], resources: ["microservices"], verbs: ["propose"] }];
  await cluster.apply(
    microserviceCrd,
    anyShapeCrd("argoproj.io", "Application", "v1alpha1"),
    ...["todo-dev", "todo-prod", "billing-prod", "argocd"].map((name) => namespace(name)),
    ...clusterRoles([microserviceCrd.metadata.name]),
    { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole", metadata: { name: "slipway-only-proposer" }, rules },
    grant("proposer", "todo", "todo-dev"),
    grant("viewer", "todo", "todo-prod"),
    grant("proposer", "billing", "billing-prod"),
    grant("only-proposer", "pipelines", "todo-dev"),
    grant("only-proposer", "pipelines", "todo-prod"),
  );
  repository = await gitea.createRepository("gitops", repositoryFiles(["web", "api", "worker", "mixed"]));
  portal = await startReplica(gitea, repository, { KUBECONFIG: cluster.kubeconfig });
});

afterAll(async () => {
  await portal?.stop();
  await Promise.all([gitea?.stop(), cluster?.stop()]);
});

const promote = (name: string): ChangeRequest => ({ action: "promote", environment: "prod", from: "dev", target: target(name) });

describe("permissions", () => {
  test.each<[string, (name: string) => ChangeRequest]>([
    ["create", (name) => create(name, { port: 0 })],
    ["update", (name) => setImage(name, "v1")],
    ["delete", remove],
    ["promote", promote],
    ["roll back", (name) => ({ action: "rollback", environment: "dev", target: target(name), to: "nowhere" })],
  ])("another team cannot %s, nor learn from trying whether it exists", async (_action, requestFor) => {
    const calls = ["web", "ghost"].flatMap((name) => [
      portal.changes.preview(stranger, requestFor(name)),
      portal.changes.submit(stranger, requestFor(name)),
    ]);
    const refusals = await Promise.all(calls.map((call) => call.catch(({ code, message }) => `${code}: ${message}`)));
    expect([...new Set(refusals)]).toEqual([expect.stringMatching(/^forbidden: /)]);
  });

  test("a promotion needs list at its source and propose where it lands", async () => {
    await expect(portal.propose(promote("web"), owner)).rejects.toMatchObject({
      code: "forbidden",
      message: "You may not promote web to prod.",
    });
    await expect(portal.propose(promote("web"), pipeline)).rejects.toMatchObject({
      code: "forbidden",
      message: expect.stringContaining("may not see"),
    });
  });

  test("a change is seen by its team and withdrawn by its requester, and each request leaves an audit line", async () => {
    portal.lines.length = 0;
    const id = await portal.propose(setImage("web", "v2"), owner);
    const commits = await gitea.request("GET", `${inGitea(gitea, repository).path}/pulls/${id}/commits`);
    expect(commits).toMatchObject([{ commit: { author: { name: "Todo owner", email: owner.email }, committer: { name: "Slipway" } } }]);
    expect(await portal.changes.list(stranger, {})).toEqual({ items: [], total: 0, next: null, stale: false });
    await expect(portal.changes.get(stranger, id)).rejects.toMatchObject({ code: "not-found" });
    await expect(portal.changes.withdraw(stranger, id)).rejects.toMatchObject({ code: "not-found" });
    await expect(portal.propose({ ...setImage("web", "v3"), replaces: id }, stranger)).rejects.toMatchObject({ code: "forbidden" });
    expect(await portal.changes.get(teammate, id)).toMatchObject({ requester: "Todo owner", canWithdraw: false });
    expect([await portal.changes.list(teammate, { mine: true }), await portal.changes.list(owner, { mine: true })]).toMatchObject([
      { total: 0 },
      { total: 1 },
    ]);
    await expect(portal.changes.withdraw(teammate, id)).rejects.toMatchObject({ code: "forbidden" });
    expect(await portal.changes.withdraw(owner, id)).toMatchObject({ stage: "declined" });

    expect(portal.lines.filter(({ audit }) => audit)).toMatchObject([
      { user: "owner", verb: "submit", action: "update", environment: "dev", target: target("web"), outcome: "created", change: id },
      { user: "stranger", verb: "withdraw", outcome: "not-found" },
      { user: "stranger", verb: "submit", outcome: "forbidden" },
      { user: "teammate", verb: "withdraw", outcome: "forbidden" },
      { user: "owner", verb: "withdraw", outcome: "withdrawn", change: id },
    ]);
    for (const secret of [image("v2"), repository.token]) expect(JSON.stringify(portal.lines)).not.toContain(secret);
  });

  test("a pipeline that may only propose follows its own changes and no others", async () => {
    const [own, others] = [await portal.propose(setImage("api", "v2"), pipeline), await portal.propose(setImage("worker", "v2"), owner)];
    expect((await portal.changes.list(pipeline, {})).items).toMatchObject([{ id: own }]);
    await expect(portal.changes.get(pipeline, others)).rejects.toMatchObject({ code: "not-found" });
  });

  test("a batch is proposed, seen, replaced and undone item by item", async () => {
    const secret = { action: "create", environment: "prod", resource: service("ledger", {}, "billing-prod") } as const;
    const request = batch(secret, setImage("mixed", "v2"));
    await expect(portal.propose(request, owner)).rejects.toMatchObject({ code: "forbidden" });
    const id = await portal.propose(request, member("both", "todo", "billing"));
    const seen = await portal.changes.get(owner, id);
    expect(seen).toMatchObject({ items: [{ target: { name: "mixed" } }], target: { name: "mixed" }, hiddenItems: 1, canPropose: false });
    const listed = await portal.changes.list(owner, { name: "mixed" });
    expect(listed.items).toMatchObject([{ id, hiddenItems: 1 }]);
    expect(await portal.changes.list(owner, { name: "ledger" })).toMatchObject({ items: [], total: 0 });
    expect((await portal.changes.list(stranger, {})).items).toMatchObject([{ id, title: "Create ledger in prod", hiddenItems: 1 }]);

    const refusals = await Promise.all(
      [owner, pipeline].map((user) => portal.propose({ ...setImage("mixed", "v3"), replaces: id }, user).catch((error) => error)),
    );
    expect(refusals).toMatchObject(Array(2).fill({ code: "change-open", facts: { extensions: { canReplace: false } } }));
    const preview = await portal.changes.preview(owner, setImage("mixed", "v3"));
    const forge = inGitea(gitea, repository);
    await forge.commit({ "prod/ledger.yaml": toYaml(service("ledger", { port: 81 }, "billing-prod")) });
    await expect
      .poll(async () => (await portal.get(id)).proof)
      .toMatchObject({ state: "failed", detail: expect.stringContaining("ledger") });
    const outdated = await portal.changes.get(owner, id);
    expect(outdated.proof.state).toBe("failed");
    expect(JSON.stringify([seen, listed, refusals.map(({ facts }) => facts), preview, outdated])).not.toMatch(/ledger|billing/);
    await expect(portal.changes.preview(owner, { action: "revert", change: id })).rejects.toMatchObject({ code: "forbidden" });
    expect(portal.lines.find(({ audit, change }) => audit && change === id)).toMatchObject({
      action: "batch",
      items: [
        { environment: "prod", target: { name: "ledger" } },
        { environment: "dev", target: { name: "mixed" } },
      ],
    });
  });

  test("one user's submissions are limited, and another's are not", async () => {
    const limited = await startReplica(gitea, repository, { KUBECONFIG: cluster.kubeconfig, SLIPWAY_SUBMISSIONS_PER_MINUTE: "2" });
    onTestFinished(limited.stop);
    const answers = await Promise.all(
      [owner, owner, owner, teammate].map((user) => limited.changes.submit(user, setImage("web", "v1")).catch((error) => error)),
    );
    const unchanged = { unchanged: true };
    expect(answers).toMatchObject([
      unchanged,
      unchanged,
      { code: "rate-limited", facts: { retryAfterSeconds: expect.any(Number) } },
      unchanged,
    ]);
  });
});

describe("warnings before submitting", () => {
  const warningsFor = (request: ChangeRequest) =>
    expect.poll(async () => (await portal.changes.preview(local, request)).warnings, { interval: 500 });
  const saying = (...parts: string[]) => parts.map((part) => expect.stringContaining(part));

  function readWith(syncPolicy: object, path = "dev") {
    const source = { repoURL: repository.url, path };
    const spec = { source, destination: { name: "in-cluster" }, syncPolicy };
    return cluster.apply({
      apiVersion: "argoproj.io/v1alpha1",
      kind: "Application",
      metadata: { name: "todo", namespace: "argocd" },
      spec,
    });
  }

  test("no syncer reads the path, it syncs by hand, or it does not prune", async () => {
    await readWith({}, "prod");
    await warningsFor(create("fresh")).toEqual(saying("Neither Argo CD nor Flux reads dev"));
    await readWith({});
    await warningsFor(create("fresh")).toEqual(saying("only by hand"));
    await readWith({ automated: { prune: false } });
    await warningsFor(remove("web")).toEqual(saying("does not remove"));
    await readWith({ automated: { prune: true } });
    await warningsFor(remove("web")).toEqual([]);
  });

  test("the namespace does not exist", async () => {
    await warningsFor({ action: "create", environment: "dev", resource: service("fresh", {}, "billing-dev") }).toEqual(
      saying("billing-dev does not exist"),
    );
  });

  test("a policy warns or cannot be checked, and one that denies refuses the change", async () => {
    const apiVersion = "admissionregistration.k8s.io/v1";
    const resourceRules = [
      { apiGroups: ["platform.example.io"], apiVersions: ["*"], operations: ["CREATE"], resources: ["microservices"] },
    ];
    const policy = (name: string, expression: string, action: string) => [
      {
        apiVersion,
        kind: "ValidatingAdmissionPolicy",
        metadata: { name },
        spec: { matchConstraints: { resourceRules }, validations: [{ expression, message: `Broke ${name}.` }] },
      },
      { apiVersion, kind: "ValidatingAdmissionPolicyBinding", metadata: { name }, spec: { policyName: name, validationActions: [action] } },
    ];
    const documents = [
      ...policy("high-ports", "object.spec.port > 1024", "Warn"),
      ...policy("no-ssh", "object.spec.port != 22", "Deny"),
      ...policy("by-robot", "request.userInfo.username == 'robot'", "Deny"),
    ];
    const forge = inGitea(gitea, repository);
    await forge.commit({
      "policies/all.yaml": documents.map(toYaml).join("---\n"),
      "slipway.yaml": `${await forge.read("slipway.yaml")}policies: [policies]\n`,
    });
    await warningsFor(create("fresh")).toEqual(saying("Broke high-ports.", "Not checked"));
    await expect(portal.propose(create("fresh", { port: 22 }))).rejects.toMatchObject({
      code: "invalid",
      message: expect.stringContaining("Broke no-ssh."),
    });
    expect((await forge.pull(await portal.propose(create("fresh")))).body).toMatch(/Before you merge\n\n- .*Broke high-ports/);
  });

  test("a policy that forbids a deletion refuses it", async () => {
    const [apiVersion, metadata] = ["admissionregistration.k8s.io/v1", { name: "keep-web" }];
    const resourceRules = [
      { apiGroups: ["platform.example.io"], apiVersions: ["*"], operations: ["DELETE"], resources: ["microservices"] },
    ];
    const validations = [{ expression: "oldObject.metadata.name != 'web'", message: "web must stay." }];
    await cluster.apply(
      { apiVersion, kind: "ValidatingAdmissionPolicy", metadata, spec: { matchConstraints: { resourceRules }, validations } },
      { apiVersion, kind: "ValidatingAdmissionPolicyBinding", metadata, spec: { policyName: metadata.name, validationActions: ["Deny"] } },
    );
    await expect.poll(() => portal.changes.preview(local, remove("web")).catch((error) => error.message)).toContain("web must stay.");
    expect((await portal.changes.preview(local, remove("worker"))).patch).toContain("-  name: worker");
  });
});

test("a new service never lands in another team's directory, and the refusal names nothing of that team", async () => {
  const environments = ["dev", "prod"].map((name) => ({ name, path: `apps/*/${name}`, namespaces: [`todo-${name}`, `billing-${name}`] }));
  const overlay = (name: string, environment: string) => ({
    [`apps/${name}/${environment}/kustomization.yaml`]: toYaml({ namespace: `todo-${environment}`, resources: ["service.yaml"] }),
    [`apps/${name}/${environment}/service.yaml`]: toYaml(service(name, {}, `todo-${environment}`)),
  });
  const files = {
    "slipway.yaml": toYaml({ environments }),
    ...overlay("web", "dev"),
    ...overlay("web", "prod"),
    ...overlay("fresh", "dev"),
  };
  const own = await startReplica(gitea, await gitea.createRepository("directories", files), { KUBECONFIG: cluster.kubeconfig });
  onTestFinished(own.stop);
  const inProd = (name: string, namespace: string): ChangeRequest => ({
    action: "create",
    environment: "prod",
    resource: service(name, {}, namespace),
  });
  for (const name of ["web", "fresh"]) {
    const refusal = await own.changes.preview(stranger, inProd(name, "billing-prod")).catch((error) => error);
    expect(refusal).toMatchObject({
      code: "name-taken",
      facts: { field: "metadata.name", remedy: expect.stringContaining(`billing-${name}`) },
    });
    expect(JSON.stringify(refusal.facts)).not.toMatch(/todo|apps\//);
  }
  expect((await own.changes.preview(pipeline, inProd("fresh", "todo-prod"))).files).toContain("apps/fresh/prod/fresh.yaml");
  expect((await own.changes.preview(local, inProd("fresh", "billing-prod"))).warnings[0]).toContain("rather than to todo-prod");
});

test("a list says that it may lack changes while the forge or the access reviews fail", async () => {
  const listFor = (user: User) => expect.poll(() => portal.changes.list(user, {}));
  await portal.propose(create("listed"));
  await listFor(local).toMatchObject({ stale: false });
  portal.proxy.spoil = () => ({ status: 503 });
  await listFor(local).toMatchObject({ stale: true });
  portal.proxy.spoil = () => undefined;
  await listFor(local).toMatchObject({ stale: false });
  await cluster.stopApiServer();
  await listFor(member("newcomer", "todo")).toEqual({ items: [], total: 0, next: null, stale: true });
});
