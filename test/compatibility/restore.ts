import { git } from "@/lib/git/git";
import type { TestGitea } from "../support/gitea";
import type { Release } from "./releases";

/** Recreates a release's repository in Gitea with the same commits, branches, pull requests and comments, as the portal's account. */
export async function restoreRepository(gitea: TestGitea, release: Release, gitDir: string) {
  const repository = await gitea.createRepository("gitops", {});
  const path = `/repos/${repository.repository}`;
  const asPortal = (method: string, route: string, body: object) => gitea.request(method, path + route, body, repository.token);
  const env = {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: "http.extraHeader",
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${btoa(`${repository.account}:${repository.token}`)}`,
  };
  const push = (...refspecs: string[]) => git(gitDir, ["push", "--quiet", "--force", `${repository.url}.git`, ...refspecs], { env });

  await git(gitDir, ["init", "--quiet", "--bare"]);
  await git(gitDir, ["fast-import", "--quiet"], { input: Buffer.from(release.text("repository.fast-export")) });
  // An outcome comment names its merge commit, so each pull request is marked as merged by that very commit.
  await gitea.request("PATCH", path, { has_pull_requests: true, allow_manual_merge: true });

  for (const { pull } of release.data("changes.json")) {
    const { number, branch, title, body, mergeCommit } = pull;
    await push(`${pull.base}:refs/heads/main`, `${pull.head}:refs/heads/${branch}`);
    await asPortal("POST", "/pulls", { base: "main", head: branch, title, body });
    if (mergeCommit) {
      await push(`${mergeCommit}:refs/heads/main`);
      await gitea.request("POST", `${path}/pulls/${number}/merge`, { Do: "manually-merged", MergeCommitID: mergeCommit });
    } else if (pull.state === "closed") {
      await gitea.request("PATCH", `${path}/pulls/${number}`, { state: "closed" });
    }
    for (const comment of pull.comments) await asPortal("POST", `/issues/${number}/comments`, { body: comment });
  }
  return repository;
}
