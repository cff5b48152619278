import { z } from "zod";
import type { Review } from "@/lib/model/change";
import type { Log } from "@/lib/model/runtime";
import { accountSchema, forgePullSchema, latestReviews, repositoryRoute, timestampSchema, type ForgeAdapter } from "./adapter";
import type { Client } from "./client";
import { createCheckReader } from "./github-checks";

const reviewStates: Record<string, Review["state"] | undefined> = { APPROVED: "approved", CHANGES_REQUESTED: "changes-requested" };
const reviewsSchema = z.array(z.object({ user: accountSchema, state: z.string(), submitted_at: timestampSchema.nullish() }));
const awaitedSchema = z.object({ users: z.array(z.object({ login: z.string() })), teams: z.array(z.object({ slug: z.string() })) });

export function githubAdapter(client: Client, owner: string, log: Log): ForgeAdapter {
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

    checks: createCheckReader(client, log),
  };
}
