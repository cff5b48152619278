import { pino } from "pino";
import { readRepositorySettings } from "@/lib/config/repository-settings";
import type { ClientOptions } from "@/lib/forge/client";
import { createForge } from "@/lib/forge/forge";
import { startGitea } from "@/test/support/gitea";
import { startGitHub } from "@/test/support/github/double";

export function forgeFor(variables: Record<string, string>, options: ClientOptions = {}) {
  return createForge(readRepositorySettings(variables)!, pino({ level: "silent" }), { writeGapMs: 0, ...options });
}

/** What other people do on a forge. Each has the accounts `reviewer` and `stranger`, the team `approvers` and the label `gitops`. */
export interface Site {
  variables: Record<string, string>;
  account: string;
  push(branch: string, content?: string): Promise<string>;
  commit(branch: string, files: Record<string, string>): Promise<string>;
  /** The stranger opens a pull request from a fork. */
  openFromFork(branch: string, files: Record<string, string>): Promise<number>;
  merge(number: number): Promise<string>;
  decline(number: number): Promise<unknown>;
  review(number: number, verdict: "approve" | "object" | "remark"): Promise<unknown>;
  report(commit: string, context: string, state: string, url?: string): Promise<unknown>;
  asStranger(path: string, body: object): Promise<{ number: number }>;
  labelsOf(number: number): Promise<string[]>;
  stop(): Promise<void>;
}

export async function giteaSite(): Promise<Site> {
  const gitea = await startGitea();
  const { repository, url } = await gitea.createRepository("gitops", { "README.md": "GitOps\n" });
  const [portal, reviewer, stranger] = [await gitea.addUser("portal"), await gitea.addUser("reviewer"), await gitea.addUser("stranger")];
  // Exactly the scopes that docs/github.md asks for.
  const minted = await fetch(`${gitea.api}/users/portal/tokens`, {
    method: "POST",
    headers: { authorization: `Basic ${btoa(`portal:${portal.password}`)}`, "content-type": "application/json" },
    body: JSON.stringify({ name: `least-${repository}`, scopes: ["write:repository", "write:issue", "read:user"] }),
  });
  const at = `/repos/${repository}`;
  for (const { name } of [portal, reviewer, stranger]) await gitea.request("PUT", `${at}/collaborators/${name}`, { permission: "write" });
  // The files of one worker share a Gitea, so an earlier file may have made the team.
  const teams = await gitea.request<{ name: string }[]>("GET", "/orgs/platform/teams");
  if (!teams.some(({ name }) => name === "approvers")) {
    const team = { name: "approvers", permission: "write", includes_all_repositories: true, units: ["repo.code", "repo.pulls"] };
    await gitea.request("POST", "/orgs/platform/teams", team);
  }
  await gitea.request("POST", `${at}/labels`, { name: "gitops", color: "#000000" });
  const events = { approve: "APPROVED", object: "REQUEST_CHANGES", remark: "COMMENT" };
  return {
    variables: { SLIPWAY_REPOSITORY: url, SLIPWAY_FORGE: "gitea", SLIPWAY_FORGE_TOKEN: (await minted.json()).sha1 },
    account: portal.name,
    push: (branch, content = "one") => gitea.commit(repository, { [`${branch}.txt`]: content }, { branch }),
    commit: (branch, files) => gitea.commit(repository, files, { branch }),
    async openFromFork(branch, files) {
      const fork = await gitea.request<{ full_name: string }>("POST", `${at}/forks`, { name: repository.split("/")[1] }, stranger.token);
      await gitea.commit(fork.full_name, files, { branch });
      const proposal = { head: `stranger:${branch}`, base: "main", title: branch };
      return (await gitea.request<{ number: number }>("POST", `${at}/pulls`, proposal, stranger.token)).number;
    },
    merge: (number) => gitea.merge(repository, number, "squash", { deleteBranch: true }),
    decline: (number) => gitea.request("PATCH", `${at}/pulls/${number}`, { state: "closed" }, reviewer.token),
    review: (number, verdict) =>
      gitea.request("POST", `${at}/pulls/${number}/reviews`, { event: events[verdict], body: "Seen" }, reviewer.token),
    report: (commit, context, state, target_url) => gitea.request("POST", `${at}/statuses/${commit}`, { context, state, target_url }),
    asStranger: (path, body) => gitea.request("POST", at + path, body, stranger.token),
    labelsOf: async (number) => (await gitea.request<{ name: string }[]>("GET", `${at}/issues/${number}/labels`)).map(({ name }) => name),
    stop: gitea.stop,
  };
}

export async function githubSite(as: "token" | "app"): Promise<Site> {
  const github = await startGitHub();
  const states = { approve: "APPROVED", object: "CHANGES_REQUESTED", remark: "COMMENTED" };
  async function asStranger(path: string, body: object) {
    const headers = { authorization: "token stranger-token", "x-github-api-version": "2022-11-28" };
    return (await fetch(`${github.api}/repos/platform/gitops${path}`, { method: "POST", headers, body: JSON.stringify(body) })).json();
  }
  return {
    variables: as === "app" ? github.appVariables : github.variables,
    account: as === "app" ? "slipway-app[bot]" : "slipway",
    push: async (branch, content = "one") => github.repository.commit(branch, { [`${branch}.txt`]: content }),
    commit: async (branch, files) => github.repository.commit(branch, files),
    async openFromFork(branch, files) {
      github.repository.commit(branch, files);
      return (await asStranger("/pulls", { head: `stranger:${branch}`, base: "main", title: branch })).number;
    },
    merge: async (number) => github.merge(number),
    decline: async (number) => Object.assign(github.pulls[number - 1]!, { state: "closed", closedBy: "reviewer" }),
    review: async (number, verdict) => github.review(number, "reviewer", states[verdict]),
    report: async (commit, context, state, target_url) =>
      github.statuses.set(commit, [...(github.statuses.get(commit) ?? []), { context, state, target_url }]),
    asStranger,
    labelsOf: async (number) => github.pulls[number - 1]!.labels,
    stop: github.stop,
  };
}
