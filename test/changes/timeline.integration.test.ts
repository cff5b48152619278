// The tests play the syncer and the controller by hand, so that each step can be held back and looked at.
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { outcomesForComment } from "@/lib/changes/record/format";
import { toYaml } from "@/lib/manifests/write";
import type { Change } from "@/lib/model/change";
import type { JsonObject, Resource } from "@/lib/model/resource";
import type { GiteaRepository } from "@/lib/sandbox/gitea-api";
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
  update,
  type Replica,
} from "./support";

const names = [
  ...["merge", "squash", "rebase", "twice", "both", "labelled", "unpruned", "stays", "recovers", "forged"],
  ...["down-ready", "down-overtaken", "down-restored", "amended", "undone", "reviewed", "shared", "cut-off"],
  ...["batch-good", "batch-broken", "batch-edited"],
];
let gitea: TestGitea;
let cluster: TestControlPlane;
let repository: GiteaRepository;
let forge: ReturnType<typeof inGitea>;
let portal: Replica;

const start = () => startReplica(gitea, repository, { KUBECONFIG: cluster.kubeconfig });
const sync = (name: string, spec?: JsonObject) => cluster.apply(service(name, spec));
const syncImage = (name: string, tag: string) => sync(name, { image: image(tag) });

async function report(name: string, health: "ready" | "progressing" | "failed") {
  const path = await cluster.pathOf(service(name));
  const observedGeneration = (await cluster.request<Resource>("GET", path)).metadata.generation;
  const message = health === "failed" ? "The image cannot be pulled." : "Starting.";
  const truths = { Ready: health === "ready", Reconciling: health === "progressing", Stalled: health === "failed" };
  const conditions = Object.entries(truths).map(([type, holds]) => ({
    type,
    status: holds ? "True" : "False",
    reason: "Test",
    message,
    observedGeneration,
  }));
  await cluster.request("PATCH", `${path}/status`, { status: { observedGeneration, conditions } });
}

beforeAll(async () => {
  [gitea, cluster] = await Promise.all([startGitea(), startControlPlane()]);
  await cluster.apply(microserviceCrd, namespace("todo-dev"), namespace("todo-prod"));
  repository = await gitea.createRepository("gitops", repositoryFiles(names));
  await Promise.all(names.map((name) => sync(name).then(() => report(name, "ready"))));
  forge = inGitea(gitea, repository);
  portal = await start();
});

afterAll(async () => {
  await portal?.stop();
  await Promise.all([gitea?.stop(), cluster?.stop()]);
});

const stepOf = (change: Change, step: string) => change.timeline.find((entry) => entry.step === step)!;
const reaches = (id: number, stage: string, replica = portal) => expect.poll(() => replica.stageOf(id)).toBe(stage);
const outcomes = async (id: number) => (await forge.comments(id)).map(({ body }) => /^\*\*(\w+)/.exec(body)?.[1]);
const isReported = (id: number, word: string) => expect.poll(() => outcomes(id), { interval: 500 }).toEqual([word]);

/** Merges, and waits until the portal has compared that commit with the cluster and found the change still on its way. */
async function mergeAndWait(id: number, ...how: [("merge" | "squash" | "rebase")?, boolean?]) {
  const commit = await forge.merge(id, ...how);
  await expect.poll(() => portal.portal.repository!.declarations.state().commit).toBe(commit);
  await expect.poll(() => portal.get(id)).toMatchObject({ stage: "merged", mergeCommit: commit, stale: false });
}

async function restart(meanwhile = async () => {}) {
  await portal.stop();
  await meanwhile();
  portal = await start();
}

test("each item of a batch has its own stage and amendment, and one comment has all outcomes", async () => {
  const all = ["batch-good", "batch-broken", "batch-edited"];
  const id = await portal.propose(batch(...all.map((name) => setImage(name, "v2"))));
  await forge.commit(
    { "dev/batch-edited.yaml": toYaml(service("batch-edited", { image: image("v3") })) },
    (await forge.pull(id)).head.label,
  );
  await expect.poll(async () => (await portal.get(id)).proof.state).toBe("edited");
  await mergeAndWait(id);
  const stages = () => expect.poll(() => portal.get(id).then(({ stage, items }) => [stage, ...items.map((item) => item.stage)]));
  await syncImage("batch-good", "v2").then(() => report("batch-good", "ready"));
  await stages().toEqual(["merged", "ready", "merged", "merged"]);
  await syncImage("batch-broken", "v2").then(() => report("batch-broken", "failed"));
  await stages().toEqual(["failed", "ready", "failed", "merged"]);
  await syncImage("batch-edited", "v3").then(() => report("batch-edited", "ready"));
  await expect
    .poll(async () => (await forge.comments(id)).map(({ body }) => body.match(/^\*\*\w+/gm)))
    .toEqual([["**Failed", "**Ready", "**Ready"]]);

  await syncImage("batch-good", "v2").then(() => report("batch-good", "failed"));
  await restart();
  await stages().toEqual(["failed", "ready", "failed", "ready"]);
  const { cause, items, patch } = await portal.get(id);
  expect(cause).toMatch(/^batch-broken in dev: .*cannot be pulled/);
  expect(items.map(({ fields }) => fields[0].after)).toEqual(["v2", "v2", "v3"].map(image));
  expect(patch.match(/^\+ +image/gm)).toHaveLength(3);
});

test.each([
  ["merge", false],
  ["squash", true],
  ["rebase", true],
] as const)("a %s goes through every stage, and none early (branch deleted: %s)", async (style, deleteBranch) => {
  const id = await portal.propose(setImage(style, "v2"));
  // Main moves first, so that a squash or a rebase leaves nothing of the portal's commit.
  await forge.commit({ [`${style}.md`]: "Unrelated\n" });
  await mergeAndWait(id, style, deleteBranch);
  await syncImage(style, "v2");
  await reaches(id, "synced");
  expect(stepOf(await portal.get(id), "observed").state).toBe("current");
  await report(style, "progressing");
  await expect.poll(async () => stepOf(await portal.get(id), "observed").state).toBe("done");
  expect(await portal.stageOf(id)).toBe("synced");
  await report(style, "ready");
  await reaches(id, "ready");
  const { timeline } = await portal.get(id);
  const times = timeline.filter(({ state }) => state === "done").map(({ at }) => Date.parse(at!));
  expect(times).toHaveLength(5);
  expect(times).toEqual(times.toSorted());
  await isReported(id, "Ready");
});

test("a create is not ready until a controller has seen it", async () => {
  const id = await portal.propose(create("fresh"));
  await mergeAndWait(id);
  await sync("fresh");
  await expect.poll(() => portal.get(id)).toMatchObject({ stage: "synced", cause: expect.stringContaining("No controller") });
  await report("fresh", "ready");
  await reaches(id, "ready");
});

test("of two merges between syncs, the first is superseded if the second changes the same field", async () => {
  const first = await portal.propose(setImage("twice", "v2"));
  await forge.merge(first);
  const second = await portal.propose(setImage("twice", "v3"));
  await mergeAndWait(second);
  await syncImage("twice", "v3");
  await report("twice", "ready");
  await reaches(second, "ready");
  await isReported(first, "Superseded");
  expect(await portal.get(first)).toMatchObject({ stage: "superseded", cause: expect.stringContaining("v3") });
});

test("two merges between syncs both become ready if they change different fields", async () => {
  const first = await portal.propose(setImage("both", "v2"));
  await forge.merge(first);
  const second = await portal.propose(update("both", { spec: { port: 81 } }));
  await mergeAndWait(second);
  expect(await portal.stageOf(first)).toBe("merged");
  await sync("both", { image: image("v2"), port: 81 });
  await report("both", "ready");
  await Promise.all([reaches(first, "ready"), reaches(second, "ready")]);
});

test("a label-only change is ready once the label is live, though the generation does not move", async () => {
  const labels = { tier: "gold" };
  const id = await portal.propose(update("labelled", { metadata: { labels } }));
  await mergeAndWait(id);
  await cluster.request("PATCH", await cluster.pathOf(service("labelled")), { metadata: { labels } });
  await reaches(id, "ready");
});

test("a deletion that nothing prunes stays merged and says so, and is ready only when the object is gone", async () => {
  const path = await cluster.pathOf(service("unpruned"));
  await cluster.request("PATCH", path, { metadata: { finalizers: ["example.com/hold"] } });
  const id = await portal.propose(remove("unpruned"));
  await mergeAndWait(id);
  expect((await portal.get(id)).cause).toContain("still in the cluster");
  await cluster.request("DELETE", path);
  await reaches(id, "synced");
  await cluster.request("PATCH", path, { metadata: { finalizers: null } });
  await isReported(id, "Gone");
});

test("a failed change gives its cause and can still become ready, in one comment", async () => {
  const id = await portal.propose(setImage("recovers", "v2"));
  await forge.merge(id);
  await syncImage("recovers", "v2");
  await report("recovers", "failed");
  await expect.poll(() => portal.get(id)).toMatchObject({ stage: "failed", cause: expect.stringContaining("cannot be pulled") });
  await isReported(id, "Failed");
  await report("recovers", "ready");
  await isReported(id, "Ready");
});

test("a change that was ready stays so through a failure, a later commit and a restart", async () => {
  const id = await portal.propose(setImage("stays", "v2"));
  await mergeAndWait(id, "squash", true);
  await syncImage("stays", "v2");
  await report("stays", "ready");
  await isReported(id, "Ready");
  const { timeline } = await portal.get(id);
  await report("stays", "failed");
  await forge.commit({ "dev/stays.yaml": toYaml(service("stays", { image: image("v3") })) });
  await restart();
  await expect.poll(() => portal.get(id)).toMatchObject({ stage: "ready", timeline });
  expect(await outcomes(id)).toEqual(["Ready"]);
});

test("a portal that was down finds what became ready or was superseded, and invents no times", async () => {
  const [ready, overtaken, restored] = await Promise.all(
    ["down-ready", "down-overtaken", "down-restored"].map((name) => portal.propose(setImage(name, "v2"))),
  );
  const commitImage = (name: string, tag: string) => forge.commit({ [`dev/${name}.yaml`]: toYaml(service(name, { image: image(tag) })) });
  await restart(async () => {
    // Without its description, too.
    await forge.edit(ready, { body: "Rewritten." });
    for (const id of [ready, overtaken, restored]) await forge.merge(id, "squash", true);
    for (const [name, tag] of [
      ["down-overtaken", "v3"],
      ["down-restored", "v3"],
      ["down-restored", "v2"],
    ])
      await commitImage(name, tag);
    for (const [name, tag] of [
      ["down-ready", "v2"],
      ["down-overtaken", "v3"],
      ["down-restored", "v2"],
    ])
      await syncImage(name, tag).then(() => report(name, "ready"));
  });
  await Promise.all([isReported(ready, "Ready"), isReported(overtaken, "Superseded"), isReported(restored, "Superseded")]);
  const steps = (await portal.get(ready)).timeline.slice(-3);
  expect(steps.map(({ state, at }) => [state, at])).toEqual(Array(3).fill(["done", undefined]));
});

test("someone else's comment is not an outcome", async () => {
  const id = await portal.propose(setImage("forged", "v2"));
  const mergeCommit = await forge.merge(id);
  await gitea.request("POST", `${forge.path}/issues/${id}/comments`, {
    body: outcomesForComment([{ stage: "ready", reached: "observed", mergeCommit }]),
  });
  await restart();
  await expect.poll(() => portal.get(id)).toMatchObject({ stage: "merged", stale: false });
});

test("follows the value that a reviewer put in its place, and fails a merge that changes nothing", async () => {
  const [amended, undone] = await Promise.all(["amended", "undone"].map((name) => portal.propose(setImage(name, "v2"))));
  for (const [id, name, tag] of [
    [amended, "amended", "v3"],
    [undone, "undone", "v1"],
  ] as const) {
    const commit = await forge.commit(
      { [`dev/${name}.yaml`]: `# Reviewed\n${toYaml(service(name, { image: image(tag) }))}` },
      (await forge.pull(id)).head.label,
    );
    await expect.poll(() => gitea.request("GET", `${forge.path}/git/refs/pull/${id}/head`)).toMatchObject([{ object: { sha: commit } }]);
  }
  await forge.merge(undone);
  await mergeAndWait(amended);
  await syncImage("amended", "v3");
  await report("amended", "ready");
  await reaches(amended, "ready");
  expect(stepOf(await portal.get(amended), "merged").detail).toContain("edited in review");
  expect(await portal.get(undone)).toMatchObject({ stage: "failed", cause: expect.stringContaining("undoes or overrides") });
});

test("tells who is awaited, whether only the requester approved, and which check failed", async () => {
  const [owner, reviewer] = await Promise.all(["owner", "reviewer"].map((name) => gitea.addUser(name)));
  for (const { name } of [owner, reviewer]) await gitea.request("PUT", `${forge.path}/collaborators/${name}`, { permission: "write" });
  const id = await portal.propose(setImage("reviewed", "v2"), { ...local, name: "oidc:owner", login: "owner" });
  const approve = ({ token }: typeof owner) => gitea.request("POST", `${forge.path}/pulls/${id}/reviews`, { event: "APPROVED" }, token);
  const step = (name: string) => expect.poll(async () => stepOf(await portal.get(id), name));
  await gitea.request("POST", `${forge.path}/pulls/${id}/requested_reviewers`, { reviewers: ["reviewer"] });
  await approve(owner);
  await step("reviews").toMatchObject({
    state: "current",
    detail: "Approved only by the requester, owner. Waiting for reviewer to review.",
  });
  await approve(reviewer);
  await gitea.request("POST", `${forge.path}/statuses/${(await forge.pull(id)).head.sha}`, { context: "lint", state: "failure" });
  await step("checks").toMatchObject({ state: "failed", detail: "lint failed." });
  await step("reviews").toMatchObject({ state: "done", at: expect.any(String) });
});

test("two replicas that both report an outcome leave one comment", async () => {
  const second = await start();
  onTestFinished(second.stop);
  const id = await portal.propose(setImage("shared", "v2"));
  // Each one's comment is held back until the other has also found none.
  const writers = new Set<Replica>();
  for (const replica of [portal, second]) {
    replica.proxy.spoil = async (call) => {
      if (!call.startsWith("POST") || !call.endsWith(`/issues/${id}/comments`)) return undefined;
      writers.add(replica);
      await expect.poll(() => writers.size).toBe(2);
      return undefined;
    };
  }
  await forge.merge(id);
  await syncImage("shared", "v2");
  await report("shared", "ready");
  await expect.poll(() => [portal, second].some(({ proxy }) => proxy.calls.some((call) => /^DELETE .*\/comments\//.test(call)))).toBe(true);
  await isReported(id, "Ready");
});

test("a lost cluster is not a deletion: the change is stale until it is back", async () => {
  const id = await portal.propose(remove("cut-off"));
  await mergeAndWait(id);
  await cluster.stopApiServer();
  await expect.poll(() => portal.get(id)).toMatchObject({ stage: "merged", stale: true });
  await cluster.startApiServer();
  await cluster.request("DELETE", await cluster.pathOf(service("cut-off")));
  await expect.poll(() => portal.get(id)).toMatchObject({ stage: "ready", stale: false });
});
