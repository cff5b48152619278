// A commit's checks on GitHub, from three lists that each need a permission of their own: check runs, workflow runs and statuses.
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Check } from "@/lib/model/change";
import { explain } from "@/lib/model/errors";
import type { Log } from "@/lib/model/runtime";
import { checkUrlSchema, repositoryRoute, statusState } from "./adapter";
import type { ApiCall, Client } from "./client";
import { statusOf } from "./errors";

const run = { id: z.number(), conclusion: z.string().nullable(), html_url: checkUrlSchema };
const identified = z.object({ id: z.number() }).nullish();
const checkRunSchema = z.object({ ...run, name: z.string(), app: identified, check_suite: identified });
const workflowRunSchema = z.object({
  ...run,
  name: z.string().nullish(),
  workflow_id: z.number(),
  event: z.string(),
  check_suite_id: z.number().optional(),
});
const statusSchema = z.object({ context: z.string(), state: z.string(), description: z.string().nullish(), target_url: checkUrlSchema });

type CheckRun = z.infer<typeof checkRunSchema>;
type WorkflowRun = z.infer<typeof workflowRunSchema>;

/** A refusal is not cached by its ETag, so each one would cost quota. */
const refusalMs = 10 * 60_000;

function toCheck({ name, conclusion, html_url }: CheckRun | WorkflowRun): Check {
  const state = conclusion === null ? "pending" : ["success", "neutral", "skipped"].includes(conclusion) ? "passed" : "failed";
  return { name: name ?? "GitHub Actions", state, url: html_url };
}

/** An edit or a label starts a workflow again on the same commit, and GitHub goes on listing the earlier run. */
function isSuperseded(one: WorkflowRun, all: WorkflowRun[]): boolean {
  // A run that was skipped, as for a label that it ignores, says nothing about the commit.
  return all.some(({ id, workflow_id, event, conclusion }) => {
    return id > one.id && workflow_id === one.workflow_id && event === one.event && conclusion !== "skipped";
  });
}

/** Two workflows may each have a job of one name, so a name alone hides only a run that was cancelled. */
function wasCancelledForAnother(one: CheckRun, all: CheckRun[]): boolean {
  const replaces = ({ id, name, app, conclusion }: CheckRun): boolean =>
    id > one.id && name === one.name && app?.id === one.app?.id && conclusion !== "skipped";
  return one.conclusion === "cancelled" && all.some(replaces);
}

const unreadable = (name: string): Check => ({ name, state: "unknown", description: "The portal has no permission to read these." });

export function createCheckReader(client: Client, log: Log): (commit: string) => Promise<Check[]> {
  const refused = new LRUCache<string, true>({ max: 3, ttl: refusalMs });
  const warned = new Set<string>();

  /** Undefined where the portal lacks the permission, which is optional. */
  async function list<Item>(path: string, params: ApiCall<Item[]>["params"], schema: z.ZodType<Item[]>): Promise<Item[] | undefined> {
    if (refused.has(path)) return undefined;
    try {
      return await client.all({ task: "read checks", route: `GET ${repositoryRoute}/${path}`, params, schema });
    } catch (error) {
      // A server that has Actions turned off has no such route.
      if (statusOf(error) !== 403 && !(statusOf(error) === 404 && path.startsWith("actions/"))) throw error;
      if (!warned.has(path)) log.warn({ cause: explain(error) }, "Some checks cannot be read");
      warned.add(path);
      refused.set(path, true);
      return undefined;
    }
  }

  async function runsOf(ref: string): Promise<Check[]> {
    const checkRunsSchema = z.object({ check_runs: z.array(checkRunSchema) }).transform(({ check_runs }) => check_runs);
    const workflowRunsSchema = z.object({ workflow_runs: z.array(workflowRunSchema) }).transform(({ workflow_runs }) => workflow_runs);
    const listWorkflowRuns = (): Promise<WorkflowRun[] | undefined> => list("actions/runs", { head_sha: ref }, workflowRunsSchema);
    const checkRuns = await list("commits/{ref}/check-runs", { ref }, checkRunsSchema);
    if (!checkRuns) {
      // A fine-grained token cannot be granted Checks, but it can be granted Actions.
      const runs = await listWorkflowRuns();
      if (!runs) return [unreadable("Check runs")];
      return [...runs.filter((each) => !isSuperseded(each, runs)).map(toCheck), unreadable("Checks outside GitHub Actions")];
    }
    const kept = checkRuns.filter((each) => !wasCancelledForAnother(each, checkRuns));
    const runs = (kept.some((each) => toCheck(each).state === "failed") && (await listWorkflowRuns())) || [];
    const oldSuites = new Set(runs.filter((each) => isSuperseded(each, runs)).map(({ check_suite_id }) => check_suite_id));
    return kept.filter(({ check_suite }) => !check_suite || !oldSuites.has(check_suite.id)).map(toCheck);
  }

  // The combined state is not used, because it is `pending` when there are no statuses at all.
  async function statusesOf(ref: string): Promise<Check[]> {
    const schema = z.object({ statuses: z.array(statusSchema) }).transform(({ statuses }) => statuses);
    const statuses = await list("commits/{ref}/status", { ref }, schema);
    if (!statuses) return [unreadable("Commit statuses")];
    return statuses.map(({ context, state, target_url, description }) => {
      return { name: context, state: statusState(state), url: target_url, description: description || undefined };
    });
  }

  return async (commit) => (await Promise.all([runsOf(commit), statusesOf(commit)])).flat();
}
