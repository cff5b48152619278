import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { RepositorySettings } from "@/lib/config/repository-settings";
import { isPortalError } from "@/lib/model/errors";
import type { Log } from "@/lib/model/runtime";
import { accountSchema, forgePullSchema, repositoryRoute, timestampSchema, type ForgePull } from "./adapter";
import { addLabels, requestReviewers } from "./assign";
import { createClient, undefinedIfNotFound, type Client, type ClientOptions } from "./client";
import type { Comment, Forge, Proposal, Pull } from "./contract";
import { giteaAdapter } from "./gitea";
import { githubAdapter } from "./github";
import { createIdentity, type Identity } from "./identity";

type Description = Awaited<ReturnType<Forge["describe"]>>;
type Ensured = Awaited<ReturnType<Forge["ensurePull"]>>;

const statusWords = { pending: "pending", passed: "success", failed: "failure", unknown: "pending" };
const commentSchema = z.object({
  id: z.number(),
  body: z.string().nullish(),
  user: accountSchema,
  created_at: timestampSchema,
  updated_at: timestampSchema,
});
const repositorySchema = z.object({
  default_branch: z.string(),
  archived: z.boolean(),
  permissions: z.object({ push: z.boolean() }).optional(),
});

export function createForge(settings: RepositorySettings, log: Log, options: ClientOptions = {}): Forge {
  const identity = createIdentity(settings, options);
  const client = createClient(settings, identity, options);
  const owner = settings.name.split("/")[0]!;
  const adapter = settings.forge === "github" ? githubAdapter(client, owner, log) : giteaAdapter(client, owner);
  const described = new LRUCache<"self", Description>({ max: 1, ttl: 10 * 60_000, fetchMethod: () => describe(client, identity) });
  const self = (): Promise<Description> => described.forceFetch("self");
  const opening = new Map<string, Promise<Ensured>>();

  function toPull(pull: ForgePull, { account, defaultBranch }: Description): Pull {
    const fromItself = pull.head.repo != null && pull.head.repo.id === pull.base.repo?.id;
    const targetsMain = pull.base.ref === (settings.branch ?? defaultBranch);
    return {
      number: pull.number,
      url: pull.html_url,
      title: pull.title,
      body: pull.body ?? "",
      state: pull.merged_at ? "merged" : pull.state === "open" ? "open" : "closed",
      branch: adapter.branchOf(pull),
      headCommit: pull.head.sha,
      // Before the merge, GitHub puts a temporary test commit in this field.
      mergeCommit: (pull.merged_at && pull.merge_commit_sha) || undefined,
      ours: pull.user?.login === account && fromItself && targetsMain,
      targetsMain,
      isFork: !fromItself,
      isDraft: pull.draft === true,
      author: pull.user?.login,
      baseCommit: pull.merge_base || pull.base.sha,
      createdAt: pull.created_at,
      updatedAt: pull.updated_at,
      closedAt: pull.state === "open" ? undefined : (pull.merged_at ?? pull.closed_at ?? undefined),
    };
  }

  function toComment(comment: z.infer<typeof commentSchema>, { account }: Description): Comment {
    const { id, body, user, created_at, updated_at } = comment;
    return { id, body: body ?? "", author: user?.login, ours: user?.login === account, createdAt: created_at, updatedAt: updated_at };
  }

  function patchPull(number: number, edit: object): Promise<ForgePull> {
    const route = `PATCH ${repositoryRoute}/pulls/{number}`;
    return client.call({ task: "edit the pull request", route, params: { ...edit, number }, schema: forgePullSchema });
  }

  async function open({ branch, base, title, body }: Proposal): Promise<{ pull: ForgePull; created: boolean }> {
    let pull: ForgePull;
    try {
      const params = { head: branch, base, title, body };
      pull = await client.call({ task: "open the pull request", route: `POST ${repositoryRoute}/pulls`, params, schema: forgePullSchema });
    } catch (error) {
      // A refusal may mean that the pull request already exists, and a request that timed out may have succeeded.
      const responseLost = isPortalError(error, "unavailable");
      if (!responseLost && !isPortalError(error, "refused")) throw error;
      const existing = await adapter.findOpen(branch, base);
      if (!existing) throw error;
      return { pull: existing, created: responseLost };
    }
    const oldest = adapter.allowsDuplicatePulls ? await adapter.findOpen(branch, base) : undefined;
    if (!oldest || oldest.number >= pull.number) return { pull, created: true };
    // Another replica opened one first. Replacing our duplicate's body removes its record, so it is not mistaken for a change.
    await patchPull(pull.number, { state: "closed", body: `Duplicate of #${oldest.number}.` });
    return { pull: oldest, created: false };
  }

  async function ensure(proposal: Proposal): Promise<Ensured> {
    const me = await self();
    const { pull, created } = await open(proposal);
    // An earlier attempt may have crashed before it requested reviews. But a new request after a review would discard that review.
    const needsReviewers = created || (proposal.reviewers.length > 0 && (await adapter.reviews(pull.number)).length === 0);
    const warnings = [
      ...(await requestReviewers(client, pull.number, needsReviewers ? proposal.reviewers : [])),
      ...(await addLabels(client, pull.number, proposal.labels)),
    ];
    return { pull: toPull(pull, me), created, warnings };
  }

  return {
    writesPerHour: settings.forge === "github" ? 500 : Infinity,

    async ensurePull(proposal) {
      const inFlight = opening.get(proposal.branch);
      if (inFlight) return { ...(await inFlight), created: false };
      const ensured = ensure(proposal).finally(() => opening.delete(proposal.branch));
      opening.set(proposal.branch, ensured);
      return ensured;
    },

    async getPull(number) {
      const me = await self();
      const route = `GET ${repositoryRoute}/pulls/{number}`;
      const pull = await client
        .call({ task: "read the pull request", route, params: { number }, schema: forgePullSchema })
        .catch(undefinedIfNotFound);
      return pull && toPull(pull, me);
    },

    async listPulls({ page, state = "all" }) {
      const me = await self();
      const call = { task: "list pull requests", route: `GET ${repositoryRoute}/pulls`, params: { state, ...adapter.recentFirst } };
      // Gitea lists a null in place of a pull request that it fails to load.
      const { items, more } = await client.page({ ...call, schema: z.array(forgePullSchema.nullable()) }, page);
      return { pulls: items.flatMap((pull) => (pull ? [toPull(pull, me)] : [])), more };
    },

    async editPull(number, edit) {
      const me = await self();
      return toPull(await patchPull(number, edit), me);
    },

    reviews: adapter.reviews,
    checks: adapter.checks,

    async putCheck(sha, { name, state, description, url }) {
      const params = { sha, context: name, state: statusWords[state], description, target_url: url };
      await client.call({ task: "write a commit status", route: `POST ${repositoryRoute}/statuses/{sha}`, params, schema: z.unknown() });
    },

    async closedBy(number) {
      const [me, login] = await Promise.all([self(), adapter.closedBy(number)]);
      return login === me.account ? undefined : login;
    },

    async comments(number) {
      const me = await self();
      const route = `GET ${repositoryRoute}/issues/{number}/comments`;
      const comments = await client.all({ task: "read comments", route, params: { number }, schema: z.array(commentSchema) });
      return comments.map((comment) => toComment(comment, me));
    },

    async putComment(number, body, id) {
      const me = await self();
      const target =
        id === undefined
          ? { route: `POST ${repositoryRoute}/issues/{number}/comments`, params: { number, body } }
          : { route: `PATCH ${repositoryRoute}/issues/comments/{id}`, params: { id, body } };
      return toComment(await client.call({ task: "write a comment", ...target, schema: commentSchema }), me);
    },

    async removeComment(id) {
      const route = `DELETE ${repositoryRoute}/issues/comments/{id}`;
      await client.call({ task: "remove a comment", route, params: { id }, schema: z.unknown() }).catch(undefinedIfNotFound);
    },

    // Both forges identify the account by its token, and ignore the user name.
    gitCredentials: async () => ({ username: "x-access-token", password: await identity.token() }),

    describe: self,
  };
}

async function describe(client: Client, identity: Identity): Promise<Description> {
  const repository = await client.call({ task: "read the repository", route: `GET ${repositoryRoute}`, schema: repositorySchema });
  const defaultBranch = repository.default_branch;
  if (identity.app) {
    const { account, canWrite } = await identity.app();
    return { defaultBranch, account, canPush: canWrite && !repository.archived };
  }
  const { login } = await client.call({ task: "read its own account", route: "GET /user", schema: z.object({ login: z.string() }) });
  return { defaultBranch, account: login, canPush: repository.permissions?.push === true && !repository.archived };
}
