import { z } from "zod";
import type { Check, Review } from "@/lib/model/change";
import {
  accountSchema,
  checkUrlSchema,
  forgePullSchema,
  latestReviews,
  repositoryRoute,
  statusState,
  timestampSchema,
  type ForgeAdapter,
  type ForgePull,
} from "./adapter";
import { undefinedIfNotFound, type Client } from "./client";

const reviewStates: Record<string, Review["state"] | undefined> = {
  APPROVED: "approved",
  REQUEST_CHANGES: "changes-requested",
  REQUEST_REVIEW: "awaited",
};

const reviewsSchema = z.array(
  z.object({
    user: accountSchema,
    team: z.object({ name: z.string() }).nullish(),
    state: z.string(),
    dismissed: z.boolean(),
    submitted_at: timestampSchema,
  }),
);

const statusesSchema = z
  .object({
    statuses: z
      .array(z.object({ context: z.string(), status: z.string(), description: z.string().nullish(), target_url: checkUrlSchema }))
      .nullable(),
  })
  .transform(({ statuses }) => statuses ?? [])
  .transform((statuses) =>
    statuses.map((item): Check => ({
      name: item.context,
      state: statusState(item.status),
      url: item.target_url,
      description: item.description || undefined,
    })),
  );

export function giteaAdapter(client: Client, owner: string): ForgeAdapter {
  // Once the branch is deleted, `ref` becomes refs/pull/N/head.
  const branchOf = ({ head }: ForgePull): string => head.label || head.ref;

  return {
    recentFirst: { sort: "recentupdate" },
    allowsDuplicatePulls: true,
    branchOf,

    async findOpen(branch, base) {
      const task = "find the pull request";
      const route = `GET ${repositoryRoute}/pulls`;
      const byBranch = { route: `${route}/{base}/{head}`, params: { base, head: branch } };
      const first = await client.call({ task, ...byBranch, schema: forgePullSchema }).catch(undefinedIfNotFound);
      if (!first || first.state === "open") return first;
      // That route returns only the branch's first pull request. The list cannot be filtered by branch, so search all the open ones.
      const open = await client.all({ task, route, params: { state: "open", sort: "oldest" }, schema: z.array(forgePullSchema) });
      return open.find((pull) => branchOf(pull) === branch && pull.base.ref === base && pull.head.repo?.id === pull.base.repo?.id);
    },

    async reviews(number) {
      const route = `GET ${repositoryRoute}/pulls/{number}/reviews`;
      const rows = await client.all({ task: "read reviews", route, params: { number }, schema: reviewsSchema });
      const reviews = rows.flatMap((row) => {
        const reviewer = row.team ? `${owner}/${row.team.name}` : row.user?.login;
        const state = reviewStates[row.state];
        if (!reviewer || !state) return [];
        return [{ reviewer, state: row.dismissed ? undefined : state, at: state === "awaited" ? undefined : row.submitted_at }];
      });
      return latestReviews(reviews);
    },

    async closedBy(number) {
      const route = `GET ${repositoryRoute}/issues/{number}/timeline`;
      const schema = z
        .array(z.object({ type: z.string(), user: accountSchema }))
        .nullable()
        .transform((events) => events ?? []);
      const events = await client.all({ task: "read who closed the pull request", route, params: { number }, schema });
      return events.findLast(({ type }) => type === "close")?.user?.login;
    },

    checks: (ref) =>
      client.all({ task: "read checks", route: `GET ${repositoryRoute}/commits/{ref}/status`, params: { ref }, schema: statusesSchema }),
  };
}
