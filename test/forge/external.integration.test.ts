// The contract for pull requests that the portal did not open: two replicas on each forge, with no cluster.
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { Forge } from "@/lib/forge/contract";
import { git } from "@/lib/git/git";
import { remoteEnvironment } from "@/lib/git/remote";
import { image, local, service, setImage, startReplica, type Replica } from "@/test/changes/support";
import { yaml } from "@/test/support/gitops";
import { serveOnLoopback } from "@/test/support/loopback";
import { forgeFor, giteaSite, githubSite, type Site } from "./sites";

const names = ["edited", "bystander", "warned", "broken", "forked", "conflicted", "mixed", "hosted", "rival"];
const settings = (reviews?: object) =>
  yaml({ reviews, environments: ["dev", "prod"].map((name) => ({ name, path: `apps/*/${name}`, namespaces: [`todo-${name}`] })) });
const base = (name: string, spec = {}) => ({ [`apps/${name}/base/service.yaml`]: yaml(service(name, spec)) });
const overlay = (name: string, environment: string, rest = {}) => ({
  [`apps/${name}/${environment}/kustomization.yaml`]: yaml({ namespace: `todo-${environment}`, resources: ["../base"], ...rest }),
});
const app = (name: string) => ({
  ...base(name),
  [`apps/${name}/base/kustomization.yaml`]: yaml({ resources: ["service.yaml"] }),
  ...overlay(name, "dev"),
  ...overlay(name, "prod"),
});

describe.each([
  ["Gitea", giteaSite],
  ["the GitHub double", () => githubSite("token")],
])("on %s", (_name, start) => {
  let site: Site;
  let forge: Forge;
  let one: Replica;
  let two: Replica;
  let slack: Awaited<ReturnType<typeof serveOnLoopback>>;
  let edited: number;
  const messages: string[] = [];

  function replica() {
    const { SLIPWAY_REPOSITORY, SLIPWAY_FORGE = "github", SLIPWAY_FORGE_TOKEN: token } = site.variables;
    const { origin, pathname } = new URL(SLIPWAY_REPOSITORY);
    const variables = { SLIPWAY_FORGE, SLIPWAY_NOTIFY_URL: `${slack.url}/hook-secret`, SLIPWAY_LOG_LEVEL: "debug" };
    return startReplica({ url: origin }, { repository: pathname.slice(1), token }, variables);
  }

  beforeAll(async () => {
    site = await start();
    forge = forgeFor(site.variables);
    slack = await serveOnLoopback(async (request, response) => response.end(String(messages.push(JSON.parse(await text(request)).text))));
    await site.commit("main", Object.assign({ "slipway.yaml": settings() }, ...names.map(app)));
    [one, two] = await Promise.all([replica(), replica()]);
  });
  afterAll(async () => {
    await Promise.all([one?.stop(), two?.stop(), slack?.stop()]);
    await site?.stop();
  });

  async function open(branch: string, files: Record<string, string>, title = `Edit ${branch}`) {
    await site.commit(branch, files);
    return (await site.asStranger("/pulls", { head: branch, base: "main", title, body: "By hand." })).number;
  }
  const change = (id: number, from = one) => expect.poll(() => from.get(id).catch(() => undefined));
  const comments = (id: number) => expect.poll(async () => (await forge.comments(id)).filter(({ ours }) => ours));
  const status = (id: number) => expect.poll(async () => forge.checks((await forge.getPull(id))!.headCommit));
  const saying = (pattern: RegExp | string) => [{ body: expect.stringMatching(pattern) }];
  const reviewsOf = (id: number) => one.lines.filter(({ msg, change }) => msg === "reviewed a pull request" && change === id).length;
  const sentAbout = (id: number) => messages.filter((message) => message.includes(`|#${id}>`));

  test("an edit of a base is a change with both environments, and nothing is written until slipway.yaml says so", async () => {
    edited = await open("edited", base("edited", { port: 81 }), "Move the port");
    const fields = [{ path: ["spec", "port"], before: 80, after: 81 }];
    await change(edited).toMatchObject({
      external: true,
      title: "Move the port",
      requester: "stranger",
      stage: "in-review",
      proof: { state: "holds" },
      canWithdraw: false,
      items: ["dev", "prod"].map((environment) => ({ environment, action: "update", target: { name: "edited" }, fields })),
      notes: [{ file: "apps/edited/base/service.yaml", message: expect.stringContaining("reaches dev and prod") }],
    });
    await change(edited, two).toMatchObject({ external: true });
    expect([...one.proxy.calls, ...two.proxy.calls].filter((call) => !/^GET |git-upload-pack$/.test(call))).toEqual([]);

    await site.commit("main", { "slipway.yaml": settings({ publish: true }) });
    await comments(edited).toMatchObject(saying(/in dev \(todo-dev\), prod \(todo-prod\) @@\n- spec.port: 80\n\+ spec.port: 81/));
    await status(edited).toMatchObject([
      { name: "slipway/proof", state: "passed", description: "2 resources would change in dev and prod." },
    ]);
  });

  test("a bad value fails its status with the line, in the same comment, whatever a stranger's comment imitates", async () => {
    const [{ id, body }] = await forge.comments(edited);
    await site.asStranger(`/issues/${edited}/comments`, { body });
    await site.commit("edited", { ...base("edited", { port: 70000 }), "slipway.yaml": settings({ publish: false }) });
    await status(edited).toMatchObject([
      { state: "failed", description: expect.stringContaining("apps/edited/base/service.yaml:8: spec.port") },
    ]);
    await comments(edited).toMatchObject([{ id, body: expect.stringContaining("`apps/edited/base/service.yaml:8`") }]);
    await change(edited).toMatchObject({ proof: { state: "failed" }, items: [{ findings: [{ severity: "error", line: 8 }] }, {}] });
    expect(await forge.comments(edited)).toHaveLength(2);
  });

  test("a commit to main renders again only the pull requests whose inputs it touched", async () => {
    const bystander = await open("bystander", base("bystander", { port: 82 }));
    // The other replica may be the one that comments.
    await expect.poll(() => reviewsOf(bystander)).toBe(1);
    const before = [reviewsOf(edited), reviewsOf(bystander)];
    await site.commit("main", overlay("edited", "prod", { patches: [{ patch: yaml(service("edited")) }] }));
    await change(edited).toMatchObject({ items: [{ environment: "dev" }] });
    await comments(edited).toMatchObject(saying("changes nothing in prod"));
    await change(bystander).toMatchObject({ proof: { state: "holds" } });
    expect([reviewsOf(edited), reviewsOf(bystander)]).toEqual([before[0] + 1, before[1]]);
  });

  test("it warns whoever proposes the same resource, blocks nobody, and is never edited or closed", async () => {
    const id = await open("warned", base("warned", { port: 83 }));
    await change(id).toMatchObject({ external: true });
    const preview = await one.changes.preview(local, setImage("warned", "v2"));
    expect(preview).toMatchObject({
      openChange: undefined,
      warnings: expect.arrayContaining([expect.stringContaining(`#${id} by stranger`)]),
    });
    const { headCommit } = (await forge.getPull(id))!;
    const own = await one.propose({ ...setImage("warned", "v2"), replaces: id });
    await expect(one.changes.withdraw(local, id)).rejects.toMatchObject({ code: "forbidden" });
    expect(await forge.getPull(id)).toMatchObject({ state: "open", body: "By hand.", headCommit });
    await expect.poll(() => sentAbout(own)).toEqual([expect.stringMatching(/^Review wanted: .*Update warned in dev/)]);
    await site.decline(id);
    await change(id).toMatchObject({ stage: "declined", closure: { by: "reviewer" } });
  });

  test("one that conflicts with main says so", async () => {
    const id = await open("conflicted", base("conflicted", { port: 84 }));
    await site.commit("main", base("conflicted", { port: 85 }));
    await change(id).toMatchObject({ proof: { state: "failed", detail: expect.stringContaining("conflicts with main") }, items: [{}, {}] });
  });

  test("a service is held to the portal's own checks too, again when main gives its host to another", async () => {
    const hosting = (name: string) => overlay(name, "dev", { patches: [{ patch: yaml(service(name, { host: "shop.example.com" })) }] });
    const id = await open("rival", hosting("rival"));
    await change(id).toMatchObject({ proof: { state: "holds" } });
    await site.commit("main", hosting("hosted"));
    await change(id).toMatchObject({ proof: { state: "failed", detail: expect.stringContaining("already has this host") } });
  });

  test("one that changes nothing deployed passes, with no comment and no change", async () => {
    const id = await open("readme", { "README.md": "More words\n" });
    await status(id).toMatchObject([{ state: "passed", description: "Nothing that is deployed changes." }]);
    await expect(one.get(id)).rejects.toMatchObject({ code: "not-found" });
    expect(await forge.comments(id)).toEqual([]);
  });

  test("a Secret is an item that is not watched, and its value is nowhere", async () => {
    const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, stringData: { password: "hunter2" } };
    const files = { ...overlay("mixed", "dev", { resources: ["../base", "login.yaml"] }), "apps/mixed/dev/login.yaml": yaml(secret) };
    const id = await open("mixed", files);
    await comments(id).toMatchObject(saying("Creates Secret login"));
    await site.merge(id);
    await change(id).toMatchObject({
      stage: "merged",
      stale: false,
      canPropose: false,
      cause: expect.stringContaining("does not watch Secret"),
    });
    expect(JSON.stringify([await one.get(id), await forge.comments(id), one.lines])).not.toContain("hunter2");
  });

  test("a directory of which nothing is known is an item, which fails the change if it is merged broken", async () => {
    const id = await open("unknown", overlay("unknown", "dev"));
    const directory = { target: { kind: "Directory", name: "apps/unknown/dev" }, unwatched: true };
    await change(id).toMatchObject({
      proof: { state: "failed" },
      items: [{ ...directory, action: "create", findings: [{ severity: "error" }] }],
    });
    await site.merge(id);
    await change(id).toMatchObject({ stage: "failed", cause: expect.stringContaining("apps/unknown/dev did not render") });
    await expect.poll(() => sentAbout(id)).toEqual([expect.stringMatching(/^Failed: [^]*did not render/)]);
    await comments(id).toMatchObject(saying(/^\*\*Failed\.\*\* .*did not render/));

    const { "apps/unknown/prod/kustomization.yaml": _, ...mend } = app("unknown");
    const mending = await open("mending", mend);
    await change(mending).toMatchObject({ proof: { state: "holds" }, items: [{ ...directory, findings: [{ severity: "unchecked" }] }] });
    await site.merge(mending);
    await change(mending).toMatchObject({ stage: "merged" });
  });

  test("a fork is rendered only once main allows it", async () => {
    const id = await site.openFromFork("forked", {
      ...base("forked", { port: 86 }),
      "slipway.yaml": settings({ publish: true, forks: true }),
    });
    await expect(one.get(id)).rejects.toMatchObject({ code: "not-found" });
    expect([reviewsOf(id), await forge.comments(id)]).toEqual([0, []]);
    await site.commit("main", { "slipway.yaml": settings({ publish: true, forks: true }) });
    await comments(id).toMatchObject(saying("spec.port: 86"));
  });

  test("after the merge the comment has the outcome, and a failure is sent once, by any number of replicas", async () => {
    const id = await open("broken", base("broken", { image: image("v2") }), "Ship it <!channel>");
    await comments(id).toHaveLength(1);
    const [{ id: comment }] = await forge.comments(id);
    await site.commit("broken", { "apps/broken/base/service.yaml": "spec: [\n" });
    await status(id).toMatchObject([{ state: "failed" }]);
    await site.merge(id);
    await comments(id).toMatchObject([{ id: comment, body: expect.stringMatching(/\*\*Failed\.\*\*[^]*does not reach prod/) }]);
    await expect.poll(() => sentAbout(id)).toEqual([expect.stringMatching(/^Failed: .*Ship it &lt;!channel&gt;, by stranger\n/)]);

    const { declarations } = one.portal.repository!;
    const env = remoteEnvironment({ username: site.account, password: site.variables.SLIPWAY_FORGE_TOKEN });
    const onRemote = (command: string, refs: string) =>
      git(declarations.repository.gitDir, [command, site.variables.SLIPWAY_REPOSITORY, refs], { env });
    await onRemote("push", `${declarations.state().commit}:refs/slipway/notified/2020-01-01/1-failure`);
    await two.stop();
    two = await replica();
    await change(id, two).toMatchObject({ external: true, stage: "failed", items: [{ stage: "failed" }, { stage: "failed" }] });
    // The new replica sends this one after whatever it would have sent again.
    const own = await two.propose(setImage("bystander", "v2"));
    await expect.poll(() => sentAbout(own)).toHaveLength(1);
    const marks = () => onRemote("ls-remote", "refs/slipway/notified/*");
    await expect.poll(marks, { interval: 500 }).not.toContain("2020-01-01");
    expect(await marks()).toContain(`/${id}-failure`);
    expect(new Set(messages).size).toBe(messages.length);
    expect(JSON.stringify([one.lines, two.lines])).not.toContain("hook-secret");
  });
});
