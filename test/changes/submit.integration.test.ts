import { tmpdir } from "node:os";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { changeSchema } from "@/lib/changes/api-schemas";
import { git } from "@/lib/git/git";
import { toYaml } from "@/lib/manifests/write";
import type { ChangeRequest } from "@/lib/model/change-request";
import type { GiteaRepository } from "@/lib/sandbox/gitea-api";
import { startGitea, type TestGitea } from "@/test/support/gitea";
import {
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
  update,
  type Replica,
} from "./support";

const names =
  "twenty rivals crashed changed-mind lost merged stale unseen replaced again promoted by-hand overtaken forged rewritten".split(" ");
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

const opensPull = (call: string) => /^POST .*\/pulls$/.test(call);

function spoil(replica: Replica, fault: Replica["proxy"]["spoil"]) {
  const mend = () => void (replica.proxy.spoil = () => undefined);
  replica.proxy.spoil = fault;
  onTestFinished(mend);
  return mend;
}

test("a create is one commit and a pull request that tells the whole story", async () => {
  const request = { ...create("fresh", { port: 8080 }), reason: "Needed for the launch" };
  const preview = await one.changes.preview(local, request);
  expect(preview.files.toSorted()).toEqual(["dev/fresh.yaml", "dev/kustomization.yaml"]);
  expect(await forge.pullsFor("fresh")).toEqual([]);

  const id = await one.propose(request);
  const { title, body } = await forge.pull(id);
  expect(title).toBe("Create fresh in dev");
  for (const part of [
    "`local` asks to create",
    "Needed for the launch",
    "| `spec.port` | _not set_ | `8080` |",
    "Checks passed",
    "/changes?record=",
  ])
    expect(body).toContain(part);
  expect(await gitea.request("GET", `${forge.path}/pulls/${id}/commits`)).toHaveLength(1);
  const change = await other.get(id);
  expect(changeSchema.parse(change)).toMatchObject({ stage: "in-review", reason: "Needed for the launch", stale: false });
  expect(change.patch).toBe(preview.patch);
});

test("refuses a taken name and an invalid value, and does nothing for a value that Git has", async () => {
  await expect(one.propose(create("twenty"))).rejects.toMatchObject({ code: "name-taken" });
  await expect(one.propose(create("wide", { port: 65536 }))).rejects.toMatchObject({
    code: "invalid",
    facts: { errors: [{ field: "spec.port" }] },
  });
  await expect(one.propose({ action: "create", environment: "dev", resource: {} } as ChangeRequest)).rejects.toMatchObject({
    code: "invalid",
  });
  expect(await one.changes.submit(local, setImage("twenty", "v1"))).toEqual({ unchanged: true });
});

test("a policy file that cannot be read is named in a notice and in the preview, which claims no pass", async () => {
  const files = repositoryFiles(["api"]);
  const broken = await gitea.createRepository("broken-policy", {
    ...files,
    "slipway.yaml": `${files["slipway.yaml"].replace(/^policies:.*\n/m, "")}policies: [rules]\n`,
    "rules/pin.yaml": "kind: ValidatingAdmissionPolicy\nspec: {}\nspec: {}\n",
  });
  const replica = await startReplica(gitea, broken);
  onTestFinished(() => replica.stop());
  const { checks, warnings } = await replica.changes.preview(local, setImage("api", "v2"));
  expect(checks.join()).not.toContain("Passes");
  expect(warnings).toContainEqual(expect.stringMatching(/^Not checked: rules\/pin\.yaml:3 cannot be read/));
  expect(replica.portal.notices()[0].remedy).toMatch(/^rules\/pin\.yaml:3: Duplicate key/);
});

test("twenty identical submissions at once, on two replicas, make one pull request", async () => {
  const answers = await Promise.all(
    Array.from({ length: 20 }, (_, index) => [one, other][index % 2].changes.submit(local, setImage("twenty", "v2"))),
  );
  const [pull, ...more] = await forge.pullsFor("twenty");
  expect(more).toEqual([]);
  expect(answers).toMatchObject(Array(20).fill({ change: { id: pull.number } }));
  expect(answers.filter((answer) => "created" in answer && answer.created)).toHaveLength(1);
});

test("of two different submissions at once, one is told of the other", async () => {
  const results = await Promise.allSettled([one.propose(setImage("rivals", "v2")), other.propose(setImage("rivals", "v3"))]);
  const [pull, ...more] = await forge.pullsFor("rivals");
  expect(more).toEqual([]);
  expect(results.toSorted((a, b) => a.status.localeCompare(b.status))).toMatchObject([
    { value: pull.number },
    { reason: { code: "change-open", facts: { extensions: { change: { id: pull.number } } } } },
  ]);
});

test.each([
  ["the same request", "crashed", "v2"],
  ["another request", "changed-mind", "v3"],
])("after a push that got no pull request, %s on another replica makes one", async (_retry, name, tag) => {
  spoil(one, (call) => (opensPull(call) ? { status: 502 } : undefined));
  await expect(one.propose(setImage(name, "v2"))).rejects.toMatchObject({ code: "unavailable" });
  const id = await other.propose(setImage(name, tag));
  const pulls = await forge.pullsFor(name);
  expect(pulls).toMatchObject([{ number: id, state: "open" }]);
  expect(await forge.read(`dev/${name}.yaml`, pulls[0].head.label)).toContain(image(tag));
});

test("a retry finds the pull request whose answer was lost", async () => {
  let lost = false;
  const mend = spoil(one, (call) => {
    lost ||= opensPull(call);
    return lost ? { status: 502, afterDoingIt: opensPull(call) } : undefined;
  });
  await expect(one.propose(setImage("lost", "v2"))).rejects.toMatchObject({ code: "unavailable" });
  mend();
  expect(await one.changes.submit(local, setImage("lost", "v2"))).toMatchObject({ created: false });
  expect(await forge.pullsFor("lost")).toMatchObject([{ state: "open" }]);
});

test("a retry after the merge changes nothing, and a merged change that was reverted can be proposed again", async () => {
  const id = await one.propose(setImage("merged", "v2"));
  await forge.merge(id);
  expect(await other.changes.submit(local, setImage("merged", "v2"))).toEqual({ unchanged: true });
  await expect(one.changes.withdraw(local, id)).rejects.toMatchObject({ code: "conflict" });
  await forge.commit({ "dev/merged.yaml": toYaml(service("merged")) });
  await forge.merge(await other.propose(setImage("merged", "v2")));
  expect(await forge.read("dev/merged.yaml")).toContain(image("v2"));
});

test("shows both values when Git changed the same field since the form was filled, and lets other fields through", async () => {
  const baseCommit = one.portal.repository!.declarations.state().commit;
  const head = await forge.commit({ "dev/stale.yaml": toYaml(service("stale", { image: image("theirs") })) });
  const conflicts = [{ field: "spec.image", yours: image("mine"), theirs: image("theirs") }];
  const refusal = { code: "edited-meanwhile", facts: { extensions: { conflicts, baseCommit: head } } };
  await expect(one.propose({ ...setImage("stale", "mine"), baseCommit })).rejects.toMatchObject(refusal);
  await expect(one.propose({ ...remove("stale"), baseCommit })).rejects.toMatchObject({ code: "edited-meanwhile" });
  await expect(one.propose({ ...remove("stale"), baseCommit: "0123456789" })).rejects.toMatchObject({
    code: "invalid",
    facts: { field: "baseCommit" },
  });
  expect((await one.changes.preview(local, { ...update("stale", { spec: { port: 81 } }), baseCommit })).patch).toContain("+  port: 81");
  expect((await one.changes.preview(local, { ...setImage("stale", "mine"), baseCommit: head })).patch).toContain(image("mine"));
});

test("does not promote a version that arrived after the form was filled", async () => {
  const baseCommit = one.portal.repository!.declarations.state().commit;
  await forge.commit({ "dev/unseen.yaml": toYaml(service("unseen", { image: image("v2") })) });
  const refusal = { code: "edited-meanwhile", facts: { extensions: { conflicts: [{ yours: image("v1"), theirs: image("v2") }] } } };
  await expect(
    one.propose({ action: "promote", environment: "prod", from: "dev", target: target("unseen"), baseCommit }),
  ).rejects.toMatchObject(refusal);
});

test("an open change is replaced only by naming it, and a repeated replacement makes no third", async () => {
  const first = await one.propose(setImage("replaced", "v2"));
  expect((await one.changes.preview(local, setImage("replaced", "v3"))).warnings).toEqual([expect.stringContaining(`#${first}`)]);
  await expect(other.propose({ ...setImage("replaced", "v3"), replaces: first + 100 })).rejects.toMatchObject({ code: "change-open" });
  const second = await other.propose({ ...setImage("replaced", "v3"), replaces: first });
  expect(await one.propose({ ...setImage("replaced", "v3"), replaces: first })).toBe(second);
  expect(await forge.pullsFor("replaced")).toMatchObject([
    { number: second, state: "open" },
    { number: first, state: "closed" },
  ]);
});

test("a change that was withdrawn or declined can be proposed again at once", async () => {
  const withdrawn = await one.propose(setImage("again", "v2"));
  expect(await other.changes.withdraw(local, withdrawn)).toMatchObject({ stage: "declined" });
  const declined = await one.propose(setImage("again", "v2"));
  await forge.edit(declined, { state: "closed" });
  const open = await other.propose(setImage("again", "v2"));
  await expect.poll(() => Promise.all([withdrawn, declined, open].map(one.stageOf))).toEqual(["declined", "declined", "in-review"]);
  const { items, total, next } = await one.changes.list(local, { name: "again", limit: 2 });
  expect([items.map(({ id }) => id), total]).toEqual([[open, declined], 3]);
  expect(await one.changes.list(local, { name: "again", cursor: next! })).toMatchObject({ items: [{ id: withdrawn }], next: null });
});

test("ten creates in one kustomization merge one after another", { timeout: 600_000 }, async () => {
  const batch = Array.from({ length: 10 }, (_, index) => `zz-batch-${index}`);
  const ids = await Promise.all(batch.map((name, index) => [one, other][index % 2].propose(create(name))));
  for (const [index, id] of ids.entries())
    await expect.poll(() => forge.merge(id, index % 2 ? "squash" : "merge"), { timeout: 120_000, interval: 1_000 }).toBeTruthy();
  const listed = await forge.read("dev/kustomization.yaml");
  for (const name of batch) expect(listed.split(`${name}.yaml`)).toHaveLength(2);
});

test("planning again keeps the values that were approved, not what the promotion's source has by then", async () => {
  const id = await one.propose({ action: "promote", environment: "prod", from: "dev", target: target("promoted") });
  const moved = {
    "dev/promoted.yaml": service("promoted", { image: image("v9") }),
    "prod/promoted.yaml": service("promoted", { image: image("v0"), port: 81 }, "todo-prod"),
  };
  await forge.commit(Object.fromEntries(Object.entries(moved).map(([path, resource]) => [path, toYaml(resource)])));
  const { head } = await forge.pull(id);
  await expect.poll(() => forge.read("prod/promoted.yaml", head.label), { interval: 500 }).toContain(`image: ${image("v1")}\n  port: 81`);
});

test("never plans over a person's value on main, or a person's commit on the branch", async () => {
  const [overtaken, byHand] = [await one.propose(setImage("overtaken", "v2")), await one.propose(setImage("by-hand", "v2"))];
  const branch = (await forge.pull(byHand)).head.label;
  const theirs = await forge.commit({ "NOTES.md": "From the review\n" }, branch);
  await forge.commit({
    "dev/overtaken.yaml": toYaml(service("overtaken", { image: image("v7") })),
    "dev/by-hand.yaml": toYaml(service("by-hand", { port: 81 })),
  });
  await expect.poll(async () => (await one.get(overtaken)).cause).toContain("Someone else has changed spec.image");
  await expect.poll(async () => (await one.get(byHand)).cause).toContain("will not overwrite");
  await one.propose({ ...setImage("by-hand", "v3"), replaces: byHand });
  expect(await gitea.request("GET", `${forge.path}/branches/${branch}`)).toMatchObject({ commit: { id: theirs } });
});

test("a copy of a record on someone else's pull request is no change", async () => {
  const real = await forge.pull(await one.propose(setImage("forged", "v2")));
  const head = real.head.label.replace(/\d+$/, "7");
  await forge.commit({ "dev/forged.yaml": toYaml(service("forged", { image: image("other") })) }, head);
  const { number } = await gitea.request<{ number: number }>("POST", `${forge.path}/pulls`, {
    head,
    base: "main",
    title: real.title,
    body: real.body,
  });
  // What it changes is read from Git, and its copy of the record is ignored.
  await expect.poll(() => one.get(number).catch(() => undefined)).toMatchObject({ external: true, requester: "sandbox-admin" });
  expect((await one.changes.list(local, { name: "forged", mine: true })).items).toMatchObject([{ id: real.number }]);
  // Its branch has the highest number, and must not hide the real change from the lock.
  await expect(one.propose(setImage("forged", "v3"))).rejects.toMatchObject({ code: "change-open" });
});

test("a rewritten description gets its record back from the commit", async () => {
  const id = await one.propose(setImage("rewritten", "v2"));
  await forge.edit(id, { body: "In my own words." });
  await expect.poll(async () => (await forge.pull(id)).body, { interval: 500 }).toMatch(/^In my own words\.\n\n<!-- slipway-record v1 /);
  expect(await other.get(id)).toMatchObject({ stage: "in-review", fields: [{ after: image("v2") }] });
});

test("a description that was edited since the last poll is not overwritten to restore its record", async () => {
  const own = await gitea.createRepository("edited", repositoryFiles(["web"]));
  const [person, replica] = [inGitea(gitea, own), await startReplica(gitea, own)];
  onTestFinished(replica.stop);
  const id = await replica.propose(setImage("web", "v2"));
  let editedAgain: Promise<undefined> | undefined;
  replica.proxy.spoil = async (call) => {
    if (!/^GET .*\/pulls\/\d+$/.test(call) || (await person.pull(id)).body !== "A first try.") return undefined;
    return (editedAgain ??= person.edit(id, { body: "In my own words." }).then(() => undefined));
  };
  await person.edit(id, { body: "A first try." });
  await expect.poll(async () => (await person.pull(id)).body, { interval: 500 }).toContain("<!-- slipway-record v1 ");
  expect((await person.pull(id)).body).toMatch(/^In my own words\./);
});

test("tells the user how long a rate limit lasts", async () => {
  const replica = await startReplica(gitea, repository);
  onTestFinished(replica.stop);
  replica.proxy.spoil = (call) => (opensPull(call) ? { status: 429, headers: { "retry-after": "90" } } : undefined);
  await expect(replica.propose(create("limited"))).rejects.toMatchObject({
    code: "rate-limited",
    facts: { retryAfterSeconds: expect.closeTo(90, -1) },
  });
});

test("after a while, deletes the branches of closed changes, but none that is open or has a person's commit", async () => {
  const ids = await Promise.all(["tidy-closed", "tidy-open", "tidy-theirs"].map((name) => one.propose(create(name))));
  const [closed, open, theirs] = await Promise.all(ids.map(async (id) => (await forge.pull(id)).head.label));
  await forge.commit({ "NOTES.md": "From the review\n" }, theirs);
  for (const id of [ids[0], ids[2]]) await one.changes.withdraw(local, id);
  const branches = () => git(tmpdir(), ["ls-remote", "--heads", repository.url]);
  const realNow = Date.now;
  let ahead = 0;
  const clock = vi.spyOn(Date, "now").mockImplementation(() => realNow() + ahead);
  onTestFinished(() => clock.mockRestore());
  await expect.poll(() => ((ahead += 11 * 60_000), branches()), { interval: 4_000, timeout: 110_000 }).not.toContain(closed);
  for (const kept of [open, theirs]) expect(await branches()).toContain(kept);
});
