// Each test has a repository and a portal of its own, since each moves main.
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { git } from "@/lib/git/git";
import { remoteEnvironment } from "@/lib/git/remote";
import { toYaml } from "@/lib/manifests/write";
import { startGitea, type TestGitea } from "@/test/support/gitea";
import { scratch } from "@/test/support/scratch";
import { container, deployment, podsOf } from "@/test/support/syncers";
import { create, image, inGitea, local, remove, repositoryFiles, service, setImage, startReplica, update } from "./support";

let gitea: TestGitea;
beforeAll(async () => void (gitea = await startGitea()));

async function site(files: Record<string, string>) {
  const repository = await gitea.createRepository("gitops", files);
  const [forge, portal] = [inGitea(gitea, repository), await startReplica(gitea, repository)];
  onTestFinished(portal.stop);
  return {
    forge,
    portal,
    async status(id: number) {
      const path = `${forge.path}/commits/${(await forge.pull(id)).head.sha}/status`;
      const { statuses } = await gitea.request<{ statuses: { context: string; status: string }[] | null }>("GET", path);
      return statuses?.find(({ context }) => context === "slipway/proof")?.status;
    },
    filesOf: async (id: number) =>
      (await gitea.request<{ filename: string }[]>("GET", `${forge.path}/pulls/${id}/files`)).map(({ filename }) => filename),
    async dropLastCommit() {
      const [clone, { username, password }] = [scratch(), { username: "any", password: repository.token }];
      const options = { env: remoteEnvironment({ username, password }) };
      await git(clone, ["clone", "--quiet", `${gitea.url}/${repository.repository}.git`, "."], options);
      await git(clone, ["push", "--quiet", "--force", "origin", "HEAD^:refs/heads/main"], options);
    },
  };
}

const slowly = { interval: 500 };

test("a change that would now move another service too says so on its page, in its description and in a commit status", async () => {
  const kustomization = {
    resources: ["web.yaml"],
    namespace: "todo-dev",
    configurations: ["fields.yaml"],
    images: [{ name: image("v1").replace(":v1", ""), newTag: "v1" }],
  };
  const { forge, portal, status } = await site({
    ...repositoryFiles(["web"]),
    "dev/kustomization.yaml": toYaml(kustomization),
    "dev/fields.yaml": toYaml({ images: [{ kind: "Microservice", path: "spec/image" }] }),
  });
  const [worker, release] = [await portal.propose(create("worker")), await portal.propose(setImage("web", "v2"))];
  await expect.poll(() => status(release), slowly).toBe("success");
  expect(await portal.get(release)).toMatchObject({ proof: { state: "holds" }, checks: [] });

  await forge.merge(worker);
  await expect.poll(() => status(release), slowly).toBe("failure");
  const cause = expect.stringContaining('would also change Microservice "worker"');
  expect(await portal.get(release)).toMatchObject({ stage: "in-review", proof: { state: "failed", detail: cause }, cause });
  const { body } = await forge.pull(release);
  expect(body).toMatch(/Do not merge this as it is[^]*Checks that passed when it was opened/);

  await forge.merge(await portal.propose(remove("worker")));
  await expect.poll(() => status(release), slowly).toBe("success");
  expect((await forge.pull(release)).body).not.toContain("Do not merge");
});

test("the second of two deletions that would together remove a directory is planned again to keep it", async () => {
  const { forge, portal, filesOf } = await site(repositoryFiles(["web", "api"]));
  const inProd = (name: string) => ({
    action: "delete" as const,
    environment: "prod",
    target: { kind: "Microservice", namespace: "todo-prod", name },
  });
  const [first, second] = [await portal.propose(inProd("web")), await portal.propose(inProd("api"))];
  await forge.merge(first);
  await expect.poll(() => filesOf(second), slowly).toEqual(["prod/.gitkeep", "prod/api.yaml"]);
  await expect.poll(() => portal.get(second)).toMatchObject({ proof: { state: "holds" }, patch: expect.stringContaining("prod/.gitkeep") });
  await expect.poll(async () => (await forge.pull(second)).body, slowly).toContain("Files: `prod/.gitkeep`, `prod/api.yaml`");
});

test("of two open changes that ask for one host, the second fails once the first is merged", async () => {
  const { forge, portal, status } = await site(repositoryFiles(["web", "api"]));
  const patch = { spec: { host: "shop.example.com" } };
  const [first, second] = [await portal.propose(update("web", patch)), await portal.propose(update("api", patch))];
  await expect.poll(() => status(second), slowly).toBe("success");
  await forge.merge(first);
  await expect.poll(() => status(second), slowly).toBe("failure");
  expect((await portal.get(second)).proof!.detail).toContain("already has this host");
});

test("a policy that reaches main while a change is open is applied to it", async () => {
  const files = repositoryFiles(["web"]);
  const { forge, portal, status } = await site({ ...files, "slipway.yaml": `policies: [policies]\n${files["slipway.yaml"]}` });
  const id = await portal.propose(update("web", { spec: { port: 22 } }));
  const heading = (kind: string) => ({ apiVersion: "admissionregistration.k8s.io/v1", kind, metadata: { name: "ports" } });
  const resourceRules = [{ apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["microservices"] }];
  const validations = [{ expression: "object.spec.port != 22", message: "Port 22 is reserved." }];
  await forge.commit({
    "policies/policy.yaml": toYaml({ ...heading("ValidatingAdmissionPolicy"), spec: { matchConstraints: { resourceRules }, validations } }),
    "policies/binding.yaml": toYaml({
      ...heading("ValidatingAdmissionPolicyBinding"),
      spec: { policyName: "ports", validationActions: ["Deny"] },
    }),
  });
  await expect.poll(() => status(id), slowly).toBe("failure");
  expect((await portal.get(id)).proof!.detail.match(/Port 22 is reserved/g)).toHaveLength(1);
});

test("after a force-push, an open change is rebuilt without the dropped commit, and a merged one that was dropped fails", async () => {
  const { forge, portal, filesOf, dropLastCommit } = await site(repositoryFiles(["web", "api"]));
  const dropped = await portal.propose(setImage("api", "v2"));
  await forge.commit({ "stray.txt": "A mistake." }, (await forge.pull(dropped)).head.label);
  await forge.merge(dropped, "squash");
  const open = await portal.propose(setImage("web", "v2"));
  const { head } = await forge.pull(open);
  await dropLastCommit();
  await expect.poll(async () => (await forge.pull(open)).head.sha, slowly).not.toBe(head.sha);
  await expect.poll(() => filesOf(open), slowly).toEqual(["dev/web.yaml"]);
  await expect.poll(() => portal.get(dropped), slowly).toMatchObject({ stage: "failed", cause: expect.stringContaining("rewritten") });
});

test("a branch that was brought up to date fails its proof when main drops that commit, or overrides its value", async () => {
  const { forge, portal, dropLastCommit } = await site(repositoryFiles(["web"]));
  const id = await portal.propose(setImage("web", "v2"));
  const proof = () => expect.poll(async () => (await portal.get(id)).proof, slowly);
  const updateBranch = () => expect.poll(() => gitea.request("POST", `${forge.path}/pulls/${id}/update`).then(() => true)).toBe(true);
  await forge.commit({ "stray.txt": "A mistake." });
  await updateBranch();
  await expect.poll(() => portal.get(id).then(JSON.stringify), slowly).toContain("Someone added commits");

  const patches = [{ patch: toYaml(service("web")) }];
  await forge.commit({ "dev/kustomization.yaml": toYaml({ resources: ["web.yaml"], patches }) });
  await proof().toMatchObject({ state: "failed", detail: expect.stringContaining("nothing that is deployed changes") });
  await dropLastCommit();
  await proof().toMatchObject({ state: "holds" });
  await dropLastCommit();
  await proof().toMatchObject({ state: "failed", detail: expect.stringContaining("has dropped since") });
});

test("rolling back a container's image keeps a later change to its other fields", async () => {
  const web = (...values: Parameters<typeof container>) => {
    const { metadata, spec, ...heading } = deployment("web", container(...values));
    const labels = { app: "web" };
    const template = { metadata: { labels }, ...spec.template };
    return { ...heading, metadata: { ...metadata, namespace: "todo-dev" }, spec: { selector: { matchLabels: labels }, template } };
  };
  const files = repositoryFiles(["web"]);
  const { forge, portal } = await site({
    ...files,
    "slipway.yaml": `kinds: [{kind: Deployment.apps}]\n${files["slipway.yaml"]}`,
    "dev/web.yaml": toYaml(web("web")),
  });
  const target = { kind: "Deployment", namespace: "todo-dev", name: "web" };
  const id = await portal.propose({ action: "update", environment: "dev", target, patch: { spec: podsOf(container("web", "2.0.0")) } });
  await expect.poll(() => forge.merge(id), slowly).toBeTruthy();
  const env = [{ name: "MODE", value: "fast" }];
  const undoAfter = async (tag: string) => {
    const commit = await forge.commit({ "dev/web.yaml": toYaml(web("web", tag, { env })) });
    await expect.poll(() => portal.portal.repository!.declarations.state().commit).toBe(commit);
    return portal.changes.preview(local, { action: "revert", change: id });
  };
  expect((await undoAfter("2.0.0")).patch.match(/^[-+] .*/gm)).toEqual([
    expect.stringContaining("2.0.0"),
    expect.stringContaining("1.0.0"),
  ]);
  await expect(undoAfter("3.0.0")).rejects.toMatchObject({ code: "edited-meanwhile" });
});

test("rolling back an argument asks first if the list has changed since, where its place means nothing", async () => {
  const labels = { app: "web" };
  const spec = (...args: string[]) => ({
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers: [container("web", "1.0.0", { args })] } },
  });
  const web = (...args: string[]) =>
    toYaml({ ...deployment("web"), metadata: { name: "web", namespace: "todo-dev" }, spec: spec(...args) });
  const files = repositoryFiles(["web"]);
  const { forge, portal } = await site({
    ...files,
    "slipway.yaml": `kinds: [{kind: Deployment.apps}]\n${files["slipway.yaml"]}`,
    "dev/web.yaml": web("--from", "1"),
  });
  const target = { kind: "Deployment", namespace: "todo-dev", name: "web" };
  const id = await portal.propose({ action: "update", environment: "dev", target, patch: { spec: spec("--from", "2") } });
  await expect.poll(() => forge.merge(id), slowly).toBeTruthy();
  const commit = await forge.commit({ "dev/web.yaml": web("--to", "2", "--from", "2") });
  await expect.poll(() => portal.portal.repository!.declarations.state().commit).toBe(commit);
  await expect(portal.changes.preview(local, { action: "revert", change: id })).rejects.toMatchObject({ code: "edited-meanwhile" });
});

test("a reviewer's values are proven and shown, and a commit that changes something else fails the proof", async () => {
  const { forge, portal, status } = await site(repositoryFiles(["web", "api"]));
  const id = await portal.propose(setImage("web", "v3"));
  const branch = (await forge.pull(id)).head.label;
  await forge.commit({ "dev/web.yaml": toYaml(service("web", { image: image("v2") })) }, branch);
  const shown = {
    title: "Update web in dev: image to v2",
    fields: [{ after: image("v2") }],
    patch: expect.stringContaining(":v2"),
    amended: true,
  };
  await expect.poll(() => portal.get(id), slowly).toMatchObject({ ...shown, proof: { state: "edited" } });
  await expect.poll(() => status(id), slowly).toBe("success");
  await forge.commit({ "dev/api.yaml": toYaml(service("api", { port: 81 })) }, branch);
  await expect.poll(() => status(id), slowly).toBe("failure");

  await forge.merge(id, "rebase");
  await expect.poll(() => portal.get(id), slowly).toMatchObject({ ...shown, stage: "merged" });
  expect((await portal.get(id)).patch).not.toContain("api.yaml");
});

test("a closed change says who closed it, why, and for which other change", async () => {
  const { forge, portal } = await site(repositoryFiles(["web", "api", "jobs"]));
  const [declined, withdrawn, replaced] = [
    await portal.propose(setImage("web", "v2")),
    await portal.propose(setImage("api", "v2")),
    await portal.propose(setImage("jobs", "v2")),
  ];
  await gitea.request("POST", `${forge.path}/issues/${declined}/comments`, { body: "Not during the sale." });
  await forge.edit(declined, { state: "closed" });
  await portal.changes.withdraw(local, withdrawn);
  const replacedBy = await portal.propose({ ...setImage("jobs", "v3"), replaces: replaced });
  await expect
    .poll(() => Promise.all([declined, withdrawn, replaced].map(portal.get)), slowly)
    .toMatchObject([
      { stage: "declined", closure: { reason: "declined", by: "sandbox-admin", comment: "Not during the sale." } },
      { stage: "declined", closure: { reason: "withdrawn", by: "local" }, cause: "local withdrew it." },
      {
        stage: "declined",
        closure: { reason: "replaced", by: "local", replacedBy },
        cause: `local replaced it with change #${replacedBy}.`,
      },
    ]);
});

test("replacing a change with the values that Git has withdraws it, and a request that does not name it is told of it", async () => {
  const { forge, portal } = await site(repositoryFiles(["web"]));
  const id = await portal.propose(setImage("web", "v2"));
  expect(await portal.changes.submit(local, setImage("web", "v1"))).toMatchObject({ unchanged: true, open: { id } });
  expect(await portal.changes.submit(local, { ...setImage("web", "v1"), replaces: id })).toMatchObject({ unchanged: true, withdrawn: id });
  expect((await forge.pull(id)).state).toBe("closed");
});

test.each([
  ["its push", /git-receive-pack/],
  ["its pull request", /^POST .*\/pulls$/],
])("a replacement that fails at %s leaves the original open", async (_step, call) => {
  const { forge, portal } = await site(repositoryFiles(["web"]));
  const id = await portal.propose(setImage("web", "v2"));
  const replacement = { ...setImage("web", "v3"), replaces: id };
  portal.proxy.spoil = (made) => (call.test(made) ? { status: 403 } : undefined);
  await expect(portal.propose(replacement)).rejects.toMatchObject({ code: "misconfigured" });
  expect([(await forge.pull(id)).state, await portal.stageOf(id)]).toEqual(["open", "in-review"]);
  portal.proxy.spoil = () => undefined;
  await portal.propose(replacement);
  expect((await forge.pulls()).filter(({ state }) => state === "open")).toMatchObject([{ title: expect.stringContaining("v3") }]);
});

test("two changes to different fields can be combined, and two to the same field cannot", async () => {
  const { portal } = await site(repositoryFiles(["web"]));
  const id = await portal.propose({ ...setImage("web", "v2"), reason: "The new checkout." });
  const [port, rival] = [update("web", { spec: { port: 81 } }), setImage("web", "v3")];
  await expect(portal.propose(rival)).rejects.toMatchObject({ facts: { extensions: { canCombine: false } } });
  await expect(portal.propose({ ...rival, replaces: id, combine: true })).rejects.toMatchObject({ code: "conflict" });
  await expect(portal.propose(port)).rejects.toMatchObject({ facts: { extensions: { canCombine: true } } });
  const both = await portal.propose({ ...port, replaces: id, combine: true });
  expect(await portal.get(both)).toMatchObject({
    fields: [{ after: image("v2") }, { after: 81 }],
    reason: expect.stringContaining("The new checkout."),
  });
  expect(await portal.propose({ ...port, replaces: id, combine: true })).toBe(both);
});
