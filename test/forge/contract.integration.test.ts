import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import type { Forge, Proposal } from "@/lib/forge/contract";
import { scratch } from "@/test/support/scratch";
import { forgeFor, giteaSite, githubSite, type Site } from "./sites";

describe.each([
  ["Gitea", giteaSite],
  ["the GitHub double, with a token", () => githubSite("token")],
  ["the GitHub double, as an App", () => githubSite("app")],
])("on %s", (_name, start) => {
  let site: Site;
  let forge: Forge;
  let branches = 0;

  beforeAll(async () => {
    site = await start();
    forge = forgeFor(site.variables);
  });
  afterAll(() => site?.stop());

  async function pushed(overrides: Partial<Proposal> = {}) {
    const branch = `slipway/dev/service-${++branches}`;
    const commit = await site.push(branch);
    return { commit, branch, base: "main", title: "Add a service", body: "Größe: `80` & <b>", reviewers: [], labels: [], ...overrides };
  }
  const opened = async (overrides?: Partial<Proposal>) => (await forge.ensurePull(await pushed(overrides))).pull;

  test("knows its account, the default branch and that it may push", async () => {
    expect(await forge.describe()).toEqual({ account: site.account, defaultBranch: "main", canPush: true });
  });

  test("gives credentials that git can push with", async () => {
    const { username, password } = await forge.gitCredentials();
    const env = {
      GIT_CONFIG_COUNT: "1",
      GIT_CONFIG_KEY_0: "http.extraHeader",
      GIT_CONFIG_VALUE_0: `Authorization: Basic ${btoa(`${username}:${password}`)}`,
    };
    const git = execa({ cwd: scratch(), env: { ...env, GIT_TERMINAL_PROMPT: "0" } });
    await git`git clone ${site.variables.SLIPWAY_REPOSITORY!}.git .`;
    await git`git push origin main:refs/heads/pushed`;
    expect((await git`git ls-remote origin pushed`).stdout).toContain("refs/heads/pushed");
  });

  test("opens a pull request, and returns the same one when asked again", async () => {
    const proposal = await pushed();
    const { pull, created, warnings } = await forge.ensurePull(proposal);
    expect({ created, warnings }).toEqual({ created: true, warnings: [] });
    const { title, body, branch, commit: headCommit } = proposal;
    expect(pull).toMatchObject({ title, body, branch, headCommit, state: "open", ours: true, mergeCommit: undefined, closedAt: undefined });
    expect(pull.url).toMatch(new RegExp(`^${site.variables.SLIPWAY_REPOSITORY}/pulls?/${pull.number}$`));
    expect(await forge.ensurePull(proposal)).toMatchObject({ created: false, pull: { number: pull.number } });
    expect(await forge.getPull(pull.number)).toMatchObject({ title, branch, headCommit });
  });

  test("leaves one pull request open when a double click reaches three replicas", async () => {
    const proposal = await pushed();
    const replicas = [forge, forge, forgeFor(site.variables), forgeFor(site.variables)];
    await Promise.all(replicas.map((replica) => replica.describe()));
    const results = await Promise.all(replicas.map((replica) => replica.ensurePull(proposal)));
    const open = (await forge.listPulls({ page: 1, state: "open" })).pulls.filter(({ branch }) => branch === proposal.branch);
    expect(open).toHaveLength(1);
    expect(results.map(({ pull }) => pull.number)).toEqual(replicas.map(() => open[0]!.number));
    expect(results.filter(({ created }) => created)).toHaveLength(1);
  });

  test("edits and closes a pull request, and can open another from its branch", async () => {
    const proposal = await pushed();
    const { number } = (await forge.ensurePull(proposal)).pull;
    expect(await forge.editPull(number, { title: "Renamed" })).toMatchObject({ title: "Renamed", body: proposal.body, state: "open" });
    expect(await forge.editPull(number, { body: "Rewritten" })).toMatchObject({ title: "Renamed", body: "Rewritten" });
    expect(await forge.editPull(number, { state: "closed" })).toMatchObject({
      state: "closed",
      closedAt: expect.any(String),
      mergeCommit: undefined,
    });
    const second = await forge.ensurePull(proposal);
    expect(second).toMatchObject({ created: true, pull: { number: number + 1 } });
    expect(await forge.ensurePull(proposal)).toMatchObject({ created: false, pull: { number: number + 1 } });
  });

  test("keeps the branch's name and gives the commit on main after a merge that deletes the branch", async () => {
    const { number, branch } = await opened();
    const mergeCommit = await site.merge(number);
    const merged = { number, branch, mergeCommit, state: "merged", ours: true, closedAt: expect.any(String) };
    expect(await forge.getPull(number)).toMatchObject(merged);
    expect((await forge.listPulls({ page: 1 })).pulls).toContainEqual(expect.objectContaining(merged));
    expect((await forge.listPulls({ page: 1, state: "open" })).pulls.map((pull) => pull.number)).not.toContain(number);
  });

  test("follows the head when the branch moves", async () => {
    const { number, branch } = await opened();
    const commit = await site.push(branch, "two");
    await expect.poll(async () => (await forge.getPull(number))?.headCommit).toBe(commit);
  });

  test("lists the most recently updated first", async () => {
    // Gitea counts time in whole seconds, so the edit is repeated until it is the latest.
    let edits = 0;
    await expect
      .poll(async () => {
        await forge.editPull(1, { title: `Edit ${++edits}` });
        return (await forge.listPulls({ page: 1 })).pulls[0]?.number;
      })
      .toBe(1);
    expect(await forge.listPulls({ page: 2 })).toEqual({ pulls: [], more: false });
  });

  test("does not take a stranger's pull request, or one against another branch, for its own", async () => {
    const { branch } = await pushed();
    const { number } = await site.asStranger("/pulls", { head: branch, base: "main", title: "Not the portal's", body: "" });
    expect(await forge.getPull(number)).toMatchObject({
      branch,
      body: "",
      ours: false,
      targetsMain: true,
      isFork: false,
      isDraft: false,
      author: "stranger",
    });
    await site.push("release");
    const pull = await opened({ base: "release" });
    expect(pull).toMatchObject({ ours: false, targetsMain: false });
    expect((await forgeFor({ ...site.variables, SLIPWAY_BRANCH: "release" }).getPull(pull.number))?.ours).toBe(true);
  });

  test("has no pull request under an unknown number", async () => {
    expect(await forge.getPull(9999)).toBeUndefined();
  });

  test("asks the reviewers it can, warns of the others, and adds labels", async () => {
    const { pull, warnings } = await forge.ensurePull(
      await pushed({ reviewers: ["@reviewer", "nobody", "platform/approvers"], labels: ["gitops"] }),
    );
    expect(warnings).toEqual([expect.stringContaining("No review was requested from nobody.")]);
    const reviews = await forge.reviews(pull.number);
    expect(reviews.map(({ reviewer, state }) => `${reviewer} ${state}`).sort()).toEqual(["platform/approvers awaited", "reviewer awaited"]);
    expect(await site.labelsOf(pull.number)).toEqual(["gitops"]);
  });

  test("keeps each reviewer's latest word, which neither a remark nor a retry unsettles", async () => {
    const proposal = await pushed({ reviewers: ["reviewer"] });
    const { number } = (await forge.ensurePull(proposal)).pull;
    await site.review(number, "object");
    expect(await forge.reviews(number)).toEqual([{ reviewer: "reviewer", state: "changes-requested", at: expect.any(String) }]);
    await site.review(number, "approve");
    await site.review(number, "remark");
    await forge.ensurePull(proposal);
    expect(await forge.reviews(number)).toEqual([{ reviewer: "reviewer", state: "approved", at: expect.any(String) }]);
  });

  test("asks the reviewers that an interrupted attempt did not", async () => {
    const proposal = await pushed();
    await forge.ensurePull(proposal);
    const { pull } = await forge.ensurePull({ ...proposal, reviewers: ["reviewer"] });
    expect(await forge.reviews(pull.number)).toEqual([{ reviewer: "reviewer", state: "awaited" }]);
  });

  test("reports checks, none where there are none, and only links that are web addresses", async () => {
    const { commit } = await pushed();
    expect(await forge.checks(commit)).toEqual([]);
    await site.report(commit, "build", "success", "https://ci.example.com/1");
    await site.report(commit, "lint", "error", "javascript:alert(1)");
    await site.report(commit, "test", "pending");
    expect((await forge.checks(commit)).sort((one, other) => one.name.localeCompare(other.name))).toEqual([
      { name: "build", state: "passed", url: "https://ci.example.com/1" },
      { name: "lint", state: "failed" },
      { name: "test", state: "pending" },
    ]);
  });

  test("writes a commit status, which a later one of the same name replaces", async () => {
    const { pull } = await forge.ensurePull(await pushed());
    const check = {
      name: "slipway/proof",
      state: "failed",
      description: "It is out of date.",
      url: "https://portal.example.com/changes/1",
    } as const;
    await forge.putCheck(pull.headCommit, { ...check, state: "passed" });
    await forge.putCheck(pull.headCommit, check);
    expect(await forge.checks(pull.headCommit)).toEqual([check]);
  });

  test("says who closed a pull request, unless it did so itself, and reopens one", async () => {
    const { number } = (await forge.ensurePull(await pushed())).pull;
    await forge.editPull(number, { state: "closed" });
    expect(await forge.closedBy(number)).toBeUndefined();
    expect(await forge.editPull(number, { state: "open" })).toMatchObject({ state: "open", closedAt: undefined });
    await site.decline(number);
    expect(await forge.closedBy(number)).toBe("reviewer");
  });

  test("reads checks past the first page", async () => {
    const { commit } = await pushed();
    for (let job = 0; job < 102; job++) await site.report(commit, `job-${job}`, "success");
    expect(new Set((await forge.checks(commit)).map(({ name }) => name)).size).toBe(102);
  });

  test("adds, rewrites and removes comments, and tells its own from a stranger's", async () => {
    const { number } = await opened();
    const { id } = await forge.putComment(number, "Failed");
    await site.asStranger(`/issues/${number}/comments`, { body: "Ready" });
    expect(await forge.putComment(number, "Ready", id)).toMatchObject({ id, body: "Ready", ours: true });
    expect(await forge.comments(number)).toMatchObject([
      { id, body: "Ready", ours: true },
      { body: "Ready", ours: false },
    ]);
    await forge.removeComment(id);
    await forge.removeComment(id);
    expect(await forge.comments(number)).toMatchObject([{ ours: false }]);
  });

  test("names the setting to check when the repository cannot be seen", async () => {
    const lost = forgeFor({ ...site.variables, SLIPWAY_REPOSITORY: `${site.variables.SLIPWAY_REPOSITORY}-typo` });
    await expect(lost.getPull(1)).rejects.toMatchObject({
      code: "misconfigured",
      facts: { remedy: expect.stringContaining("SLIPWAY_REPOSITORY") },
    });
  });

  test("names the setting to check, but not the secret, when the credentials are wrong", async () => {
    const [name, value] =
      "SLIPWAY_FORGE_TOKEN" in site.variables
        ? ["SLIPWAY_FORGE_TOKEN", "0123456789abcdef".repeat(2) + "01234567"]
        : ["SLIPWAY_GITHUB_APP_ID", "4343"];
    const failure = await forgeFor({ ...site.variables, [name]: value })
      .describe()
      .catch((error) => error);
    expect(failure).toMatchObject({ code: "misconfigured", facts: { remedy: expect.stringContaining(name) } });
    expect(JSON.stringify([failure.message, failure.facts, failure.cause?.message])).not.toContain(value);
  });
});
