import { tmpdir } from "node:os";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { changeSchema } from "@/lib/changes/api-schemas";
import { git } from "@/lib/git/git";
import { toYaml } from "@/lib/manifests/write";
import type { GiteaRepository } from "@/lib/sandbox/gitea-api";
import { customResourceFiles, platformConfigFor } from "@/lib/sandbox/seed";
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

const names = ["story", "refused", "race", "tie", "held", "stale", "undo", "planned"].flatMap((name) =>
  [..."abc"].map((part) => `${name}-${part}`),
);
let gitea: TestGitea;
let repository: GiteaRepository;
let forge: ReturnType<typeof inGitea>;
let one: Replica;
let other: Replica;

beforeAll(async () => {
  gitea = await startGitea();
  repository = await gitea.createRepository("gitops", repositoryFiles(names));
  forge = inGitea(gitea, repository);
  [one, other] = await Promise.all([startReplica(gitea, repository), startReplica(gitea, repository)]);
});

afterAll(async () => {
  await Promise.all([one?.stop(), other?.stop()]);
  await gitea?.stop();
});

const release = (tag: string, ...some: string[]) => batch(...some.map((name) => setImage(name, tag)));
const branches = async () => (await git(tmpdir(), ["ls-remote", "--heads", repository.url])).match(/slipway\/.*/g) ?? [];
const addedTo = async (earlier: string[]) => (await branches()).filter((branch) => !earlier.includes(branch));

function spoil(replica: Replica, fault: Replica["proxy"]["spoil"]) {
  replica.proxy.spoil = fault;
  onTestFinished(() => void (replica.proxy.spoil = () => undefined));
}

test("a batch is one commit and one pull request, without the items that change nothing", async () => {
  const request = {
    ...batch(create("story-new"), setImage("story-a", "v2"), remove("story-b"), setImage("story-c", "v1")),
    reason: "Release",
  };
  const preview = await one.changes.preview(local, request);
  expect(preview.warnings).toEqual([expect.stringContaining("story-c in dev")]);
  const id = await one.propose({ ...request, baseCommit: preview.baseCommit });
  const { body } = await forge.pull(id);
  for (const part of ["3 resources together. It **deletes** 1", "#### 2. Update Microservice `story-a`", "<!-- slipway-record v2 "])
    expect(body).toContain(part);
  expect(await gitea.request("GET", `${forge.path}/pulls/${id}/commits`)).toHaveLength(1);
  const change = await other.get(id);
  expect(changeSchema.parse(change)).toMatchObject({ action: "create", target: { name: "story-new" }, external: false, hiddenItems: 0 });
  expect(change.items).toMatchObject(preview.items.map((item) => ({ ...item, stage: "in-review" })));
  expect([change.items.map(({ action }) => action), change.patch]).toEqual([["create", "update", "delete"], preview.patch]);
  expect(await other.changes.submit(local, batch(...request.items.toReversed()))).toMatchObject({ created: false, change: { id } });
  expect((await other.changes.list(local, { name: "story-b" })).items).toMatchObject([{ id }]);
});

test("a batch that is refused, by a check or by the forge, leaves no branch", async () => {
  const earlier = await branches();
  await expect(one.propose(batch(setImage("refused-a", "v2"), update("refused-b", { spec: { port: 70_000 } })))).rejects.toMatchObject({
    code: "invalid",
    message: expect.stringMatching(/^refused-b in dev: /),
    facts: { extensions: { item: 1 } },
  });
  await expect(one.propose(batch(setImage("refused-a", "v2"), remove("refused-a")))).rejects.toThrow("twice");
  spoil(one, (call) => (/^POST .*\/pulls$/.test(call) ? { status: 422 } : undefined));
  await expect(one.propose(release("v2", "refused-a", "refused-b"))).rejects.toMatchObject({ code: "refused" });
  expect(await addedTo(earlier)).toEqual([]);
});

test.each([
  ["another batch", release("v3", "race-b", "race-c"), release("v2", "race-a", "race-b")],
  ["a single change", setImage("tie-b", "v3"), release("v2", "tie-a", "tie-b")],
])("a batch and %s that overlap are pushed at the same moment by two replicas, and only one is opened", async (_rival, first, second) => {
  const [earlier, earlierPulls] = [await branches(), await forge.pulls()];
  // Neither push goes through until both replicas have found the resources free.
  let letThrough = () => {};
  const bothPush = new Promise<undefined>((resolve) => (letThrough = () => resolve(undefined)));
  const pushing = new Set<Replica>();
  for (const replica of [one, other])
    spoil(replica, (call) => {
      if (!/^POST .*git-receive-pack/.test(call)) return undefined;
      if (pushing.add(replica).size === 2) letThrough();
      return bothPush;
    });
  const results = await Promise.allSettled([one.propose(first), other.propose(second)]);
  const opened = (await forge.pulls()).filter(({ number }) => !earlierPulls.some((pull) => pull.number === number));
  expect(opened).toMatchObject([{ state: "open" }]);
  expect(results.toSorted((a, b) => a.status.localeCompare(b.status))).toMatchObject([
    { value: opened[0].number },
    { reason: { code: "change-open", facts: { extensions: { change: { id: opened[0].number } } } } },
  ]);
  expect(await addedTo(earlier)).toEqual([opened[0].head.label]);
});

test("single changes and batches lock each other out until they are replaced or closed", async () => {
  const [a, b] = [await one.propose(update("held-a", { spec: { port: 81 } })), await one.propose(setImage("held-b", "v2"))];
  const all = release("v3", "held-a", "held-b", "held-c");
  await expect(other.propose({ ...all, replaces: a })).rejects.toMatchObject({ facts: { extensions: { others: [b], canReplace: false } } });
  await other.changes.withdraw(local, b);
  const id = await other.propose({ ...all, replaces: a, combine: true });
  expect((await one.get(id)).items.map(({ fields }) => fields.length)).toEqual([2, 1, 1]);
  await expect(one.propose(remove("held-c"))).rejects.toMatchObject({ facts: { extensions: { change: { id }, canCombine: false } } });
  await forge.edit(id, { state: "closed" });
  const { head } = await forge.pull(id);
  await one.propose(remove("held-c"));
  // Otherwise the batch could be reopened beside it.
  expect(await branches()).not.toContain(head.label);
});

test("reports the conflicts of every item at once", async () => {
  const { baseCommit } = await one.changes.preview(local, setImage("stale-a", "v2"));
  const edits = ["stale-a", "stale-c"].map((name) => [`dev/${name}.yaml`, toYaml(service(name, { image: image("theirs") }))]);
  await forge.commit(Object.fromEntries(edits));
  await expect(one.propose({ ...release("v2", "stale-a", "stale-b", "stale-c"), baseCommit })).rejects.toMatchObject({
    code: "edited-meanwhile",
    facts: { extensions: { conflicts: [{ item: 0 }, { item: 2 }] } },
  });
});

test("an open batch is planned again as a whole, and names the item whose field someone else changed", async () => {
  const id = await one.propose(release("v2", "planned-a", "planned-b"));
  const { head } = await forge.pull(id);
  await forge.commit({ "dev/planned-b.yaml": toYaml(service("planned-b", { port: 81 })) });
  await expect.poll(() => forge.read("dev/planned-b.yaml", head.label), { interval: 500 }).toContain(`image: ${image("v2")}\n  port: 81`);
  expect(await forge.read("dev/planned-a.yaml", head.label)).toContain(image("v2"));
  await forge.commit({ "dev/planned-a.yaml": toYaml(service("planned-a", { image: image("v7") })) });
  await expect.poll(async () => (await one.get(id)).cause).toContain("changed spec.image of planned-a in dev");
});

test("rolling back a change undoes all of its items, and nothing that came later", async () => {
  const id = await one.propose(batch(create("undo-new"), setImage("undo-a", "v2"), remove("undo-b"), setImage("undo-c", "v2")));
  const revert = { action: "revert", change: id } as const;
  await expect(one.propose(revert)).rejects.toMatchObject({ code: "conflict" });
  await expect.poll(() => forge.merge(id), { interval: 1_000 }).toBeTruthy();
  const baseCommit = await forge.commit({
    "dev/undo-a.yaml": toYaml(service("undo-a", { image: image("v2"), port: 81 })),
    "dev/undo-c.yaml": toYaml(service("undo-c", { image: image("v3") })),
  });
  await expect.poll(() => one.stageOf(id)).not.toBe("in-review");
  await expect(one.propose(revert)).rejects.toMatchObject({
    code: "edited-meanwhile",
    facts: { extensions: { conflicts: [{ item: 3, theirs: image("v3") }], baseCommit } },
  });
  const undoing = await one.propose({ ...revert, baseCommit });
  expect(await other.get(undoing)).toMatchObject({ reverts: id, title: expect.stringMatching(`^Roll back change ${id}: `) });
  const read = async (name: string) => forge.read(`dev/${name}.yaml`, (await forge.pull(undoing)).head.label);
  expect(await Promise.all(["undo-a", "undo-b", "undo-c"].map(read))).toEqual(
    [service("undo-a", { port: 81 }), service("undo-b"), service("undo-c")].map((resource) => toYaml(resource)),
  );
  expect(await read("kustomization")).not.toContain("undo-new");
});

test("rolling back a creation in two environments removes the base that it made, and leaves the repository as it was", async () => {
  const overlays = await gitea.createRepository("overlays", {
    ...customResourceFiles("registry.test"),
    "slipway.yaml": platformConfigFor(["todo"]),
  });
  const [replica, inOverlays] = [await startReplica(gitea, overlays), inGitea(gitea, overlays)];
  onTestFinished(replica.stop);
  const files = async () =>
    (await gitea.request<{ tree: { path: string; sha: string }[] }>("GET", `${inOverlays.path}/git/trees/main?recursive=true`)).tree.map(
      ({ path, sha }) => [path, sha],
    );
  async function merged(request: Parameters<Replica["propose"]>[0]) {
    const id = await replica.propose(request);
    await expect.poll(() => inOverlays.merge(id), { interval: 1_000 }).toBeTruthy();
    await expect.poll(() => replica.stageOf(id)).toBe("merged");
    return id;
  }
  const before = await files();
  const creations = ["dev", "prod"].map((environment) => ({
    ...create("orders"),
    environment,
    resource: service("orders", {}, `todo-${environment}`),
  }));
  const id = await merged(batch(...creations));
  expect(await inOverlays.read("apps/orders/base/kustomization.yaml")).toContain("resources");
  await merged({ action: "revert", change: id });
  expect(await files()).toEqual(before);
});
