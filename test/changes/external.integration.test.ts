// What only a real Gitea can show of external changes: its ways to merge, its webhooks, and the bounds on a branch.
import { buffer } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "vitest";
import { POST } from "@/app/api/webhooks/route";
import type { GiteaRepository } from "@/lib/sandbox/gitea-api";
import { installPortal } from "@/lib/server/current";
import { startGitea, type TestGitea } from "@/test/support/gitea";
import { yaml } from "@/test/support/gitops";
import { recordOnLoopback } from "@/test/support/loopback";
import { application, deployment, fluxKustomization } from "@/test/support/syncers";
import { inGitea, local, repositoryFiles, service, startReplica, type Replica } from "./support";

const secret = "a secret of the test's own";
const styles = ["merge", "squash", "rebase"] as const;
let gitea: TestGitea;
let repository: GiteaRepository;
let forge: ReturnType<typeof inGitea>;
let one: Replica;

beforeAll(async () => {
  gitea = await startGitea();
  const files = repositoryFiles([...styles.flatMap((style) => [`${style}-a`, `${style}-b`]), "other", "hooked"]);
  repository = await gitea.createRepository("external", {
    ...files,
    "slipway.yaml": `${files["slipway.yaml"]}reviews: {publish: true}\nkinds: [{crd: microservices.platform.example.io}, {kind: Deployment.apps}]\n`,
  });
  forge = inGitea(gitea, repository);
  one = await startReplica(gitea, repository, { SLIPWAY_WEBHOOK_SECRET: secret, SLIPWAY_KUSTOMIZE_REMOTES: "http://127.0.0.1" });
});
afterAll(async () => {
  await one?.stop();
  await gitea?.stop();
});

const port = (name: string, port: number) => ({ [`dev/${name}.yaml`]: yaml(service(name, { port })) });
const change = (id: number) => expect.poll(() => one.get(id).catch(() => undefined));
const comment = (id: number) => expect.poll(async () => (await forge.comments(id))[0]?.body);

async function open(branch: string, ...commits: Record<string, string>[]) {
  for (const files of commits) await forge.commit(files, branch);
  return (await gitea.request<{ number: number }>("POST", `${forge.path}/pulls`, { head: branch, base: "main", title: branch })).number;
}

test.each(styles)("after a %s, its items are those of all its commits and of no other, and it can be undone", async (style) => {
  const id = await open(style, port(`${style}-a`, 81), port(`${style}-b`, 82));
  await forge.commit(port("other", 90 + styles.indexOf(style)));
  await forge.merge(id, style, true);
  const items = [{ target: { name: `${style}-a` } }, { target: { name: `${style}-b` } }];
  await change(id).toMatchObject({ stage: "merged", canPropose: true, items });
  const undoing = await one.changes.preview(local, { action: "revert", change: id });
  expect(undoing.items.map(({ fields }) => fields)).toEqual([81, 82].map((before) => [{ path: ["spec", "port"], before, after: 80 }]));

  const address = { environment: "dev", ...undoing.target };
  const [latest] = await one.changes.describeRevisions(local, address, await one.portal.status.history(local, address));
  expect(latest.change).toEqual({ id, title: style, requester: "sandbox-admin" });
});

test("a Namespace in the pull request decides the Pod Security of a kind that is on offer", async () => {
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  const { spec, ...heading } = deployment("shop");
  const pods = { selector: { matchLabels: { app: "shop" } }, template: { metadata: { labels: { app: "shop" } }, ...spec.template } };
  const shop = { ...heading, metadata: { name: "shop", namespace: "billing-prod" }, spec: pods };
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: "billing-prod", labels } };
  expect(one.portal.catalog.findKind("Deployment")).toBeDefined();
  await comment(await open("shop", { "prod/shop.yaml": yaml(namespace, shop) })).toMatch(/Do not merge[^]*restricted/);
});

test("a host with a variable that Git does not tell is not judged", async () => {
  const source = { kind: "Secret", name: "domains" };
  const files = {
    "cluster/apps.yaml": yaml(fluxKustomization("apps", "prod", { postBuild: { substituteFrom: [source] } })),
    "prod/hosts.yaml": yaml(...["left", "right"].map((name) => service(name, { host: "web.${DOMAIN}" }, "todo-prod"))),
  };
  await comment(await open("hosts", files)).toMatch(/No schema or policy that could be checked refuses it[^]*not in Git/);
});

test("a branch's remote base is not fetched, although main may use it", async () => {
  const { url, requests } = await recordOnLoopback((_request, response) => response.end(yaml(service("remote"))));
  const id = await open("remote", { "dev/kustomization.yaml": yaml({ resources: [`${url}/remote.yaml`] }) });
  await comment(id).toMatch(/Not compared in dev: .*is not fetched for a branch/);
  expect(requests).toEqual([]);
});

test("a pull request past a bound is not reviewed, and says which", async () => {
  const many = Array.from({ length: 501 }, (_, index) => service(`many-${index}`, {}, "todo-prod"));
  await comment(await open("many", { "prod/many.yaml": yaml(...many) })).toContain("**Not reviewed.** It changes more than 500 resources.");
});

test.runIf(process.platform === "linux")("a chart that takes too much memory is stopped", async () => {
  const doubling = '{{ $text := "xxxxxxxx" }}{{ range until 27 }}{{ $text = cat $text $text }}{{ end }}';
  const chart = {
    "dev/hungry/Chart.yaml": yaml({ apiVersion: "v2", name: "hungry", version: "1.0.0" }),
    "dev/hungry/templates/all.yaml": doubling,
    "cluster/hungry.yaml": yaml(application("hungry", "dev/hungry", { repoURL: `${one.proxy.url}/${repository.repository}.git` })),
  };
  await comment(await open("hungry", chart)).toContain("**Not reviewed.** Building dev/hungry takes more than 1024 MiB.");
});

test("Gitea's webhooks are taken if they are signed, and then they alone bring a pull request and its merge", async () => {
  installPortal(one.portal);
  const answers: number[] = [];
  const { url } = await recordOnLoopback(async (request, response) => {
    const headers = request.headers as Record<string, string>;
    const answer = await POST(new Request("http://127.0.0.1/api/webhooks", { method: "POST", headers, body: await buffer(request) }));
    answers.push(answer.status);
    response.writeHead(answer.status).end();
  });
  const hook = (secret: string) => ({
    type: "gitea",
    active: true,
    events: ["push", "pull_request"],
    config: { url, secret, content_type: "json" },
  });
  const { id: wrong } = await gitea.request<{ id: number }>("POST", `${forge.path}/hooks`, hook("some other secret"));
  await forge.commit(port("other", 70));
  await expect.poll(() => answers).toContain(401);
  await gitea.request("DELETE", `${forge.path}/hooks/${wrong}`);
  await gitea.request("POST", `${forge.path}/hooks`, hook(secret));

  // With its list of pull requests frozen, the portal can learn of one only from a webhook.
  let thaw = (): void => {};
  const frozen = new Promise<undefined>((resolve) => (thaw = () => resolve(undefined)));
  one.proxy.spoil = (call) => (call.includes("/pulls?") ? frozen : undefined);
  const id = await open("hooked", port("hooked", 81));
  await comment(id).toContain("+ spec.port: 81");
  await forge.merge(id);
  await change(id).toMatchObject({ stage: "merged" });
  thaw();
});
