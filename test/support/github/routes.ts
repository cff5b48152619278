import type { HostedRepository } from "./repository";

type Body = ReturnType<typeof JSON.parse>;
/** The status and the facts. With a third member, the facts are a list to page through, which it wraps. */
export type Reply = [status: number, facts?: unknown, wrap?: (page: unknown[]) => unknown];
export type Route = (given: Record<string, string>, body: Body, login: string) => Reply;

interface PullRow {
  number: number;
  title: string;
  body: string;
  state: string;
  author: string;
  branch: string;
  base: string;
  head: string;
  baseCommit: string;
  fromFork: boolean;
  merge?: string;
  createdAt: string;
  updatedAt: string;
  closedAt?: string;
  closedBy?: string;
  awaited: string[];
  awaitedTeams: string[];
  labels: string[];
  reviews: { user: { login: string }; state: string; submitted_at: string }[];
}

export const repo = "/repos/{owner}/{repo}";
export const notFound: Reply = [404, { message: "Not Found" }];
const now = () => new Date().toISOString();
const list = (items: unknown[]): Reply => [200, items, (page) => page];
const invalid = (message: string): Reply => [
  422,
  { message: "Validation Failed", errors: [{ resource: "PullRequest", code: "custom", message }] },
];

/** GitHub's behaviour, as far as the portal meets it. */
export function createRoutes(repository: HostedRepository, webUrl: () => string) {
  const pulls: PullRow[] = [];
  let comments: { id: number; number: number; body: string; user: { login: string }; created_at: string; updated_at: string }[] = [];
  let commentIds = 0;
  const statuses = new Map<string, { context: string; state: string; description?: string; target_url?: string }[]>();
  const checkRuns = new Map<string, { name: string; status: string; conclusion: string | null; html_url?: string }[]>();

  function pullFacts(pull: PullRow) {
    const head = (pull.state === "open" && repository.tip(pull.branch)) || pull.head;
    if (head !== pull.head) {
      Object.assign(pull, { head, updatedAt: now() });
      repository.git("update-ref", `refs/pull/${pull.number}/head`, head);
    }
    return {
      number: pull.number,
      html_url: `${webUrl()}/pull/${pull.number}`,
      title: pull.title,
      body: pull.body || null,
      state: pull.state,
      draft: false,
      user: { login: pull.author },
      head: { ref: pull.branch, label: `platform:${pull.branch}`, sha: pull.head, repo: { id: pull.fromFork ? 2 : 1 } },
      base: { ref: pull.base, label: `platform:${pull.base}`, sha: pull.baseCommit, repo: { id: 1 } },
      // Until the merge, this is a throwaway test commit.
      merge_commit_sha: pull.merge ?? "f".repeat(40),
      created_at: pull.createdAt,
      updated_at: pull.updatedAt,
      closed_at: pull.closedAt ?? null,
      merged_at: pull.merge ? pull.closedAt : null,
    };
  }

  const commentFacts = ({ number, ...facts }: (typeof comments)[number]) => facts;
  const read =
    (reply: (pull: PullRow, body: Body, login: string) => Reply): Route =>
    (given, body, login) => {
      const pull = pulls[Number(given.pull_number ?? given.issue_number) - 1];
      return pull ? reply(pull, body, login) : notFound;
    };
  const change: typeof read = (reply) => read((pull, ...rest) => reply(Object.assign(pull, { updatedAt: now() }), ...rest));

  const routes: Record<string, Route> = {
    "GET /user": (_given, _body, login) => [200, { login }],
    [`GET ${repo}`]: () => [200, { id: 1, default_branch: "main", permissions: { admin: false, push: true, pull: true } }],

    [`GET ${repo}/pulls`]({ state = "open", head, base, sort, direction }) {
      const chosen = pulls.filter(
        (pull) => [pull.state, "all"].includes(state) && (!head || head === `platform:${pull.branch}`) && (!base || base === pull.base),
      );
      if (sort === "updated") chosen.sort((one, other) => one.updatedAt.localeCompare(other.updatedAt));
      if ((direction ?? (sort === "updated" ? "asc" : "desc")) === "desc") chosen.reverse();
      return [200, chosen, (page) => (page as PullRow[]).map(pullFacts)];
    },
    [`POST ${repo}/pulls`](_given, { head: named, base, title, body }, author) {
      const branch = named.split(":").at(-1);
      const head = repository.tip(branch);
      if (!head) return [422, { message: "Validation Failed", errors: [{ resource: "PullRequest", field: "head", code: "invalid" }] }];
      if (pulls.some((pull) => pull.branch === branch && pull.state === "open"))
        return invalid(`A pull request already exists for platform:${branch}.`);
      if (head === repository.tip(base)) return invalid(`No commits between ${base} and ${branch}`);
      if (title.length > 256 || body?.length > 65_536) return invalid("The title or the body is too long");
      const times = { createdAt: now(), updatedAt: now() };
      const nobody = { awaited: [], awaitedTeams: [], labels: [], reviews: [] };
      pulls.push({
        number: pulls.length + 1,
        title,
        body,
        state: "open",
        author,
        branch,
        base,
        head,
        baseCommit: repository.tip(base) ?? "",
        fromFork: named !== branch,
        ...times,
        ...nobody,
      });
      repository.git("update-ref", `refs/pull/${pulls.length}/head`, head);
      return [201, pullFacts(pulls.at(-1)!)];
    },
    [`GET ${repo}/pulls/{pull_number}`]: read((pull) => [200, pullFacts(pull)]),
    [`PATCH ${repo}/pulls/{pull_number}`]: change((pull, edit, login) => [
      200,
      pullFacts(Object.assign(pull, edit, edit.state && { closedAt: now(), closedBy: login })),
    ]),

    [`GET ${repo}/pulls/{pull_number}/reviews`]: read((pull) => list(pull.reviews)),
    [`GET ${repo}/pulls/{pull_number}/requested_reviewers`]: read(({ awaited, awaitedTeams }) => [
      200,
      { users: awaited.map((login) => ({ login })), teams: awaitedTeams.map((slug) => ({ slug })) },
    ]),
    [`POST ${repo}/pulls/{pull_number}/requested_reviewers`]: change((pull, { reviewers = [], team_reviewers = [] }) => {
      if ([...reviewers, ...team_reviewers].some((name) => name !== "reviewer" && name !== "approvers")) return [422];
      pull.awaited.push(...reviewers);
      pull.awaitedTeams.push(...team_reviewers);
      return [201, pullFacts(pull)];
    }),
    [`POST ${repo}/issues/{issue_number}/labels`]: change((pull, { labels }) => {
      pull.labels = [...new Set([...pull.labels, ...labels])];
      return [200, pull.labels.map((name) => ({ name }))];
    }),

    [`GET ${repo}/issues/{issue_number}/comments`]: read((pull) =>
      list(comments.filter(({ number }) => number === pull.number).map(commentFacts)),
    ),
    [`POST ${repo}/issues/{issue_number}/comments`]: change(({ number }, { body }, login) => {
      if (body.length > 65_536) return invalid("Body is too long (maximum is 65536 characters)");
      comments.push({ id: ++commentIds, number, body, user: { login }, created_at: now(), updated_at: now() });
      return [201, commentFacts(comments.at(-1)!)];
    }),
    [`PATCH ${repo}/issues/comments/{comment_id}`]({ comment_id }, { body }) {
      if (body.length > 65_536) return invalid("Body is too long (maximum is 65536 characters)");
      const comment = comments.find(({ id }) => id === Number(comment_id));
      return comment ? [200, commentFacts(Object.assign(comment, { body, updated_at: now() }))] : notFound;
    },
    [`DELETE ${repo}/issues/comments/{comment_id}`]({ comment_id }) {
      const before = comments.length;
      comments = comments.filter(({ id }) => id !== Number(comment_id));
      return comments.length < before ? [204] : notFound;
    },

    [`GET ${repo}/issues/{issue_number}/events`]: read(({ closedBy }) =>
      list(closedBy ? [{ event: "closed", actor: { login: closedBy } }] : []),
    ),

    [`POST ${repo}/statuses/{sha}`]({ sha }, status) {
      if (status.description?.length > 140) return invalid("description is too long (maximum is 140 characters)");
      statuses.set(sha!, [...(statuses.get(sha!) ?? []).filter(({ context }) => context !== status.context), status]);
      return [201, status];
    },
    [`GET ${repo}/commits/{ref}/status`]({ ref }) {
      const all = statuses.get(ref!) ?? [];
      return [200, all, (page) => ({ state: "pending", total_count: all.length, statuses: page })];
    },
    [`GET ${repo}/commits/{ref}/check-runs`]({ ref }) {
      const all = checkRuns.get(ref!) ?? [];
      return [200, all, (page) => ({ total_count: all.length, check_runs: page })];
    },
  };

  return {
    routes,
    pulls,
    statuses,
    checkRuns,
    review(number: number, login: string, state: string) {
      const pull = pulls[number - 1]!;
      pull.reviews.push({ user: { login }, state, submitted_at: now() });
      Object.assign(pull, { awaited: pull.awaited.filter((name) => name !== login), updatedAt: now() });
    },
    /** Squashes it, and deletes its branch. */
    merge(number: number) {
      const pull = pulls[number - 1]!;
      const merge = repository.squash(pullFacts(pull).head.sha);
      repository.git("update-ref", "-d", `refs/heads/${pull.branch}`);
      Object.assign(pull, { merge, state: "closed", closedAt: now(), updatedAt: now() });
      return merge;
    },
  };
}
