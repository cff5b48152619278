// What `doctor` asks a forge beyond the portal's own calls. None of it changes anything.
import { z } from "zod";
import type { RepositorySettings } from "@/lib/config/repository-settings";
import { fetchOutside } from "@/lib/network/fetch";
import { repositoryRoute } from "./adapter";
import { createClient } from "./client";
import type { GitCredentials } from "./contract";
import { statusOf } from "./errors";
import { createIdentity } from "./identity";

export interface BranchRule {
  type: string;
  /** The statuses that a `required_status_checks` rule names. */
  statuses: string[];
}

const rulesSchema = z.array(
  z
    .object({
      type: z.string(),
      parameters: z.object({ required_status_checks: z.array(z.object({ context: z.string() })).optional() }).optional(),
    })
    .transform(({ type, parameters }) => ({ type, statuses: parameters?.required_status_checks?.map(({ context }) => context) ?? [] })),
);

/** The API reports the account's role, of which a token may have only a part. So this makes the first request of a push. */
export async function mayPush({ cloneUrl }: RepositorySettings, { username, password }: GitCredentials): Promise<boolean> {
  const response = await fetchOutside(`${cloneUrl}/info/refs?service=git-receive-pack`, {
    headers: { authorization: `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}` },
    redirect: "manual",
    signal: AbortSignal.timeout(20_000),
  });
  await response.body?.cancel();
  if (response.ok || [401, 403, 404].includes(response.status)) return response.ok;
  throw new Error(`${cloneUrl} answered the start of a push with HTTP ${response.status}.`);
}

export interface GitHubInspector {
  mayOpenPulls(base: string): Promise<boolean>;
  /** The rules of every active ruleset for a branch, which need not exist. Classic branch protection is not among them. */
  rulesFor(branch: string): Promise<BranchRule[]>;
}

export function inspectGitHub(settings: RepositorySettings): GitHubInspector {
  const client = createClient(settings, createIdentity(settings, {}), {});
  return {
    // No pull request can go from a branch to itself, and GitHub checks the permission before it says so with a 422.
    mayOpenPulls: (base) =>
      client
        .call({
          task: "open a pull request",
          route: `POST ${repositoryRoute}/pulls`,
          params: { head: base, base, title: "slipway doctor" },
          schema: z.unknown(),
        })
        .then(
          () => true,
          (error: unknown) => ([422, 403, 404].includes(statusOf(error) ?? 0) ? statusOf(error) === 422 : Promise.reject(error)),
        ),

    rulesFor: (branch) =>
      client
        .all({
          task: "read the rulesets",
          route: `GET ${repositoryRoute}/rules/branches/{branch}`,
          params: { branch },
          schema: rulesSchema,
        })
        // Some plans and older servers have no rulesets.
        .catch((error: unknown) => ([403, 404].includes(statusOf(error) ?? 0) ? [] : Promise.reject(error))),
  };
}
