// GitHub as companies set it up: fine-grained tokens, workflows that start again, and rulesets.
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { checkRepository } from "@/lib/cli/doctor/repository";
import { adviceFor } from "@/lib/git/remote";
import { type GitHubDouble, startGitHub } from "../support/github/double";
import { forgeFor } from "./sites";

let github: GitHubDouble;
beforeAll(async () => void (github = await startGitHub()));
afterAll(() => github.stop());
beforeEach(() => {
  github.calls.length = github.rulesets.length = github.workflowRuns.length = 0;
  github.grants.clear();
  github.checkRuns.clear();
});

const fineGrained = ["contents=write", "pull_requests=write", "statuses=read", "statuses=write", "actions=read"];
const grant = (permissions: string[]) => void github.grants.set("portal-token", permissions);
const without = (...lacking: string[]) => fineGrained.filter((permission) => !lacking.includes(permission));
let ids = 0;

/** One run of a workflow on the commit `abc`, with a check run for each job. */
function ran(workflow_id: number, conclusion: string | null, jobs: Record<string, string | null>, event = "pull_request") {
  const id = ++ids;
  github.workflowRuns.push({ id, name: `Workflow ${workflow_id}`, workflow_id, event, head_sha: "abc", conclusion, check_suite_id: id });
  const checkRuns = Object.entries(jobs).map(([name, result]) => {
    return { id: ++ids, name, conclusion: result, status: result ? "completed" : "queued", check_suite: { id } };
  });
  github.checkRuns.set("abc", [...checkRuns, ...(github.checkRuns.get("abc") ?? [])]);
}

const states = async (forge = forgeFor(github.variables)) =>
  (await forge.checks("abc")).map(({ name, state }) => `${name} ${state}`).sort();

describe("checks", () => {
  test("a fine-grained token sees a failing workflow, and is not refused again and again", async () => {
    grant(fineGrained);
    ran(1, "cancelled", { build: "cancelled" });
    ran(1, "failure", { build: "failure" });
    const forge = forgeFor(github.variables);
    await states(forge);
    expect(await states(forge)).toEqual(["Checks outside GitHub Actions unknown", "Workflow 1 failed"]);
    expect(github.calls.filter(({ status }) => status === 403)).toHaveLength(1);
  });

  test("what a token may not read is unknown, not absent", async () => {
    grant([]);
    ran(1, "failure", { build: "failure" });
    expect(await states()).toEqual(["Check runs unknown", "Commit statuses unknown"]);
  });

  test("a run that a later one superseded no longer counts, with the jobs that its cancellation failed", async () => {
    ran(1, "cancelled", { "test (${{ matrix.node }})": "cancelled", "all green": "failure" });
    ran(1, null, { "test (20)": null });
    expect(await states()).toEqual(["test (20) pending"]);
  });

  test("without the permission for Actions, a cancelled job gives way to a later one of its name", async () => {
    grant(["checks=read", "statuses=read"]);
    ran(1, "cancelled", { build: "cancelled", deploy: "cancelled" });
    ran(1, "success", { build: "success" });
    expect(await states()).toEqual(["build passed", "deploy failed"]);
  });

  test("a failure is hidden by no other workflow, other event or skipped run", async () => {
    ran(1, "failure", { build: "failure" });
    ran(2, "success", { build: "success" });
    ran(1, "success", { build: "success" }, "push");
    ran(1, "skipped", { build: "skipped" });
    expect(await states()).toContain("build failed");
  });
});

describe("doctor", () => {
  async function remarks(variables: Record<string, string> = github.variables) {
    const checks = await checkRepository(variables);
    return checks.filter(({ state }) => state !== "ok").map(({ state, message, items = [] }) => [state, message, ...items].join(" "));
  }

  test("passes a classic token and an App, and opens no pull request", async () => {
    expect([await remarks(), await remarks(github.appVariables), github.pulls]).toEqual([[], [], []]);
  });

  test.each([
    [[], [/^warning It may not read .* Checks outside GitHub Actions$/]],
    [["contents=write"], [/^problem slipway may read .* but not push/, /^warning/]],
    [["pull_requests=write"], [/^problem It may not open pull requests/, /^warning/]],
  ])("goes by the token and not by its account's role, when it lacks %j", async (lacking, expected) => {
    grant(without(...lacking));
    expect(await remarks()).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  });

  const requiring = (context: string) => ({
    type: "required_status_checks",
    parameters: { required_status_checks: [{ context }], strict_required_status_checks_policy: false },
  });
  const [queue, noForce] = [{ type: "merge_queue" }, { type: "non_fast_forward" }];

  test.each<[string, string, object[], RegExp[]]>([
    ["the usual protection of main", "main", [{ type: "pull_request" }, noForce, requiring("slipway/proof")], []],
    ["a merge queue", "main", [queue, requiring("build")], []],
    ["a merge queue that waits for the proof", "main", [queue, requiring("slipway/proof")], [/^problem main has a merge queue/]],
    ["signed commits", "main", [{ type: "required_signatures" }], [/^warning .*SLIPWAY_SIGNING_KEY_FILE/]],
    ["rules for all branches", "**/*", [noForce, { type: "deletion" }], [/^warning These rules stop .* non_fast_forward deletion$/]],
    ["a pattern for commits", "**/*", [{ type: "commit_message_pattern" }], [/^warning .* commit_message_pattern$/]],
  ])("reads a ruleset with %s", async (_case, branches, rules, expected) => {
    github.rulesets.push({ branches, rules });
    expect(await remarks()).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  });
});

test("a push to a queued pull request is not taken for a mistake in the set-up", () => {
  const refusal = `remote: error: GH006: Protected branch update failed for refs/heads/slipway/dev/web/1.
remote: - A pull request for this branch has been added to a merge queue. Branches that
remote:   are queued for merging cannot be updated.`;
  expect(adviceFor(refusal)).toMatchObject({ code: "refused", message: expect.stringContaining("merge queue") });
});
