// Workflow runs, rulesets and the permissions of a fine-grained token.
import picomatch from "picomatch";
import { repo, type Route } from "./routes";

/** The permission that each route needs, by GitHub's list for fine-grained tokens. A route that is not here needs only metadata. */
const needs: [RegExp, string][] = [
  [/^GET .*\/check-runs$/, "checks=read"],
  [/^GET .*\/actions\//, "actions=read"],
  [/^GET .*\/status$/, "statuses=read"],
  [/^POST .*\/statuses\//, "statuses=write"],
  [/^(POST|PATCH|DELETE) .*\/(pulls|issues)/, "pull_requests=write"],
  [/git-receive-pack/, "contents=write"],
];

export function createPolicies() {
  const workflowRuns: Record<string, unknown>[] = [];
  const rulesets: { branches: string; rules: object[] }[] = [];
  const grants = new Map<string, string[]>();

  const routes: Record<string, Route> = {
    [`GET ${repo}/actions/runs`]({ head_sha }) {
      const all = workflowRuns.filter((run) => run.head_sha === head_sha).toReversed();
      return [200, all, (page) => ({ total_count: all.length, workflow_runs: page })];
    },
    [`GET ${repo}/rules/branches/{branch}`]({ branch }) {
      return [200, rulesets.flatMap(({ branches, rules }) => (picomatch.isMatch(branch!, branches) ? rules : [])), (page) => page];
    },
  };

  /** The permission that the request needs and the token lacks. A token with no entry in `grants` has them all. */
  function lacking(token: string | undefined, request: string) {
    const needed = needs.find(([pattern]) => pattern.test(request))?.[1];
    return needed && grants.get(token!)?.includes(needed) === false ? needed : undefined;
  }
  return { routes, workflowRuns, rulesets, grants, lacking };
}
