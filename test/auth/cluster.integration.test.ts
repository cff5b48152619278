import { pino } from "pino";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createAccess } from "@/lib/auth/access";
import type { ReviewApis } from "@/lib/auth/contract";
import { loadClusters } from "@/lib/cluster/clusters";
import type { AccessQuestion } from "@/lib/model/user";
import { waitFor } from "@/lib/sandbox/processes";
import { binding, clusterRoles, serviceAccountBindings, slipwayNamespace } from "@/lib/sandbox/roles";
import { namespace, startControlPlane, type TestControlPlane } from "../support/control-plane";
import { authFor } from "./issuer";

const log = pino({ level: "silent" });
const owner = { name: "oidc:owner", groups: ["oidc:todo-team"] };
const reviewer = { name: "oidc:reviewer", groups: [] };
const about = (verb: AccessQuestion["verb"], namespace: string) => ({
  verb,
  namespace,
  group: "platform.example.io",
  resource: "microservices",
});
const accounts = "/api/v1/namespaces/todo/serviceaccounts";
let plane: TestControlPlane;
let clusters: ReviewApis;

beforeAll(async () => {
  plane = await startControlPlane();
  await plane.apply(...[slipwayNamespace, "todo", "billing"].map((name) => namespace(name)));
  await plane.apply(...clusterRoles(["microservices.platform.example.io"]), ...serviceAccountBindings());
  await plane.apply(
    binding("team", "proposer", { kind: "Group", name: "oidc:todo-team" }, "todo"),
    binding("all", "viewer", { kind: "User", name: reviewer.name }),
  );
  clusters = loadClusters(
    { KUBECONFIG: await plane.kubeconfigFor({ namespace: slipwayNamespace, serviceAccount: "slipway-portal" }) },
    log,
  );
  await waitFor("the roles to take effect", () => clusters.get()!.reviewAccess(reviewer, about("list", "")));
});
afterAll(() => plane?.stop());

async function tokenFor(name: string, audiences?: string[]) {
  await plane.apply({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace: "todo" } });
  return (await plane.request<{ status: { token: string } }>("POST", `${accounts}/${name}/token`, { spec: { audiences } })).status.token;
}

test("the shipped roles let a team propose and read logs in its namespace only, and a viewer only look", async () => {
  const { allows } = createAccess(clusters, log);
  const logs = (namespace: string) => ({ verb: "get" as const, group: "", resource: "pods", subresource: "log", namespace });
  const rightsOf = (user: typeof owner, where: string) =>
    Promise.all([about("list", where), about("propose", where), logs(where)].map((right) => allows(user, right)));
  expect(await rightsOf(owner, "todo")).toEqual([true, true, true]);
  expect(await rightsOf(owner, "billing")).toEqual([false, false, false]);
  expect(await rightsOf(owner, "")).toEqual([false, false, false]);
  expect(await rightsOf({ ...owner, groups: [] }, "todo")).toEqual([false, false, false]);
  expect(await rightsOf(reviewer, "billing")).toEqual([true, false, false]);
  expect(await allows(reviewer, { ...about("list", "todo"), cluster: "absent" })).toBe(false);
});

test("someone who may list everywhere costs one review for any number of namespaces", async () => {
  const real = clusters.get()!;
  let reviews = 0;
  const { allows } = createAccess({ get: () => ({ ...real, reviewAccess: (...asked) => (reviews++, real.reviewAccess(...asked)) }) }, log);
  const answers = await Promise.all(Array.from({ length: 500 }, (_, index) => allows({ ...reviewer }, about("list", `team-${index}`))));
  expect({ allowed: answers.filter(Boolean).length, reviews }).toEqual({ allowed: 500, reviews: 1 });
});

test("a revoked right ends", async () => {
  const { allows } = createAccess(clusters, log, 100);
  await plane.apply(binding("visit", "proposer", { kind: "User", name: owner.name }, "billing"));
  await expect.poll(() => allows(owner, about("propose", "billing"))).toBe(true);
  await plane.request("DELETE", "/apis/rbac.authorization.k8s.io/v1/namespaces/billing/rolebindings/visit");
  await expect.poll(() => allows(owner, about("propose", "billing"))).toBe(false);
});

test("a ServiceAccount's token is accepted only whole, for the portal's audience, and while the account exists", async () => {
  const asBearer = (token: string) => authFor("https://issuer.example.com", {}, clusters).asBearer(token);
  const token = await tokenFor("deployer", ["slipway"]);
  expect(await asBearer(token)).toEqual({
    name: "system:serviceaccount:todo:deployer",
    groups: expect.arrayContaining(["system:serviceaccounts:todo"]),
  });

  await expect(asBearer(await tokenFor("deployer"))).rejects.toThrow("not for the audience");
  const otherClaims = (await tokenFor("other", ["slipway"])).split(".")[1]!;
  await expect(asBearer(token.split(".").with(1, otherClaims).join("."))).rejects.toThrow("not accepted by the cluster");
  await plane.request("DELETE", `${accounts}/deployer`);
  await expect.poll(() => asBearer(token).catch(({ code }) => code)).toBe("unauthenticated");
});

test("while the API server is down nothing is granted, and all returns with it", async () => {
  const { allows } = createAccess(clusters, log, 100);
  const token = await tokenFor("deployer", ["slipway"]);
  const outcome = () => allows(owner, about("propose", "todo")).catch(({ code }) => code);
  expect(await outcome()).toBe(true);
  await plane.stopApiServer();
  await expect.poll(outcome).toBe("unavailable");
  await expect(authFor("https://issuer.example.com", {}, clusters).asBearer(token)).rejects.toMatchObject({ code: "unavailable" });
  await plane.startApiServer();
  await expect.poll(outcome).toBe(true);
});
