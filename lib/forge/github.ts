import { z } from "zod";
import type { Check, Review } from "@/lib/model/change";
import { explain } from "@/lib/model/errors";
import type { Log } from "@/lib/model/runtime";
import {
  accountSchema,
  checkUrlSchema,
  forgePullSchema,
  latestReviews,
  repositoryRoute,
  statusState,
  timestampSchema,
  type ForgeAdapter,
} from "./adapter";
import type { Client } from "./client";
import { statusOf } from "./errors";

const reviewStates: Record<string, Review["state"] | undefined> = { APPROVED: "approved", CHANGES_REQUESTED: "changes-requested" };
const reviewsSchema = z.array(z.object({ user: accountSchema, state: z.string(), submitted_at: timestampSchema.nullish() }));
const awaitedSchema = z.object({ users: z.array(z.object({ login: z.string() })), teams: z.array(z.object({ slug: z.string() })) });

const runsSchema = z
  .object({ check_runs: z.array(z.object({ name: z.string(), conclusion: z.string().nullable(), html_url: checkUrlSchema })) })
  .transform(({ check_runs }) => check_runs.map((run): Check => ({ name: run.name, state: runState(run.conclusion), url: run.html_url })));

// The combined state is not used, because it is `pending` when there are no statuses at all.
const statusesSchema = z
  .object({
    statuses: z.array(z.object({ context: z.string(), state: z.string(), description: z.string().nullish(), target_url: checkUrlSchema })),
  })
  .transform(({ statuses }) =>
    statuses.map((item): Check => ({
      name: item.context,
      state: statusState(item.state),
      url: item.target_url,
      description: item.description || undefined,
    })),
  );

function runState(conclusion: string | null): Check["state"] {
  if (conclusion === null) return "pending";
  return ["success", "neutral", "skipped"].includes(conclusion) ? "passed" : "failed";
}

export function githubAdapter(client: Client, owner: string, log: Log): ForgeAdapter {
  const warned = new Set<string>();

  /** The permissions for checks are optional, so a 403 gives an empty list instead of an error. */
  async function checksAt(path: string, ref: string, schema: z.ZodType<Check[]>): Promise<Check[]> {
    try {
      return await client.all({
        task: "read checks",
        route: `GET ${repositoryRoute}/commits/{ref}/${path}`,
        params: { ref },
        schema,
      });
    } catch (error) {
      if (statusOf(error) !== 403) throw error;
      if (!warned.has(path)) log.warn({ cause: explain(error) }, "Some checks cannot be shown");
      warned.add(path);
      return [];
    }
  }

  return {
    recentFirst: { sort: "updated", direction: "desc" },
    allowsDuplicatePulls: false,
    branchOf: (pull) => pull.head.ref,

    async findOpen(branch, base) {
      const params = { state: "open", head: `${owner}:${branch}`, base };
      const route = `GET ${repositoryRoute}/pulls`;
      return (await client.call({ task: "find the pull request", route, params, schema: z.array(forgePullSchema) }))[0];
    },

    async reviews(number) {
      const about = { task: "read reviews", params: { pull_number: number } };
      const [given, awaited] = await Promise.all([
        client.all({ ...about, route: `GET ${repositoryRoute}/pulls/{pull_number}/reviews`, schema: reviewsSchema }),
        client.call({ ...about, route: `GET ${repositoryRoute}/pulls/{pull_number}/requested_reviewers`, schema: awaitedSchema }),
      ]);
      const verdicts = given.flatMap(({ user, state, submitted_at }) =>
        user && state !== "COMMENTED" && state !== "PENDING"
          ? [{ reviewer: user.login, state: reviewStates[state], at: submitted_at ?? undefined }]
          : [],
      );
      const names = [...awaited.users.map(({ login }) => login), ...awaited.teams.map(({ slug }) => `${owner}/${slug}`)];
      return latestReviews([...verdicts, ...names.map((reviewer) => ({ reviewer, state: "awaited" as const }))]);
    },

    async closedBy(number) {
      const route = `GET ${repositoryRoute}/issues/{number}/events`;
      const schema = z.array(z.object({ event: z.string(), actor: accountSchema }));
      const events = await client.all({ task: "read who closed the pull request", route, params: { number }, schema });
      return events.findLast(({ event }) => event === "closed")?.actor?.login;
    },

    checks: async (commit) =>
      (await Promise.all([checksAt("check-runs", commit, runsSchema), checksAt("status", commit, statusesSchema)])).flat(),
  };
}
