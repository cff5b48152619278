import { randomBytes } from "node:crypto";
import { waitFor } from "./processes";

export interface GiteaAccount {
  name: string;
  password: string;
  token: string;
}

export interface GiteaRepository {
  /** `owner/name` */
  repository: string;
  /** The repository's web address, which is also its clone URL. */
  url: string;
  /** The portal's account, which may write to it but is no administrator. */
  account: string;
  token: string;
}

/** Paths and their content. Null deletes a file. */
export type Files = Record<string, string | Buffer | null>;

export interface GiteaApi {
  /** Calls a path under /api/v1, as the administrator unless a token is given. An error response rejects with its `status`. */
  request<Answer = Record<string, unknown>>(method: string, path: string, body?: unknown, token?: string): Promise<Answer>;
  addUser(name: string): Promise<GiteaAccount>;
  /** Creates a public repository in the `platform` organization, with those files on main. */
  createRepository(name: string, files: Files): Promise<GiteaRepository>;
  /** Returns the new commit. A branch that does not exist is created from main. */
  commit(repository: string, files: Files, options?: { branch?: string; message?: string }): Promise<string>;
  /** Returns the resulting commit on main. */
  merge(repository: string, number: number, style?: "merge" | "squash" | "rebase", options?: { deleteBranch?: boolean }): Promise<string>;
}

export const organization = "platform";

function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return statuses.includes((error as { status: number }).status);
}

export function undefinedIfNotFound(error: unknown): undefined {
  if (!hasStatus(error, 404)) throw error;
}

export function giteaApi(url: string, admin: GiteaAccount): GiteaApi {
  let portalAccount: Promise<GiteaAccount> | undefined;

  async function call<Answer>(method: string, path: string, body: unknown, authorization: string): Promise<Answer> {
    const headers = { authorization, "content-type": "application/json" };
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(90_000),
    });
    const text = await response.text();
    if (response.ok) return text ? JSON.parse(text) : undefined!;
    throw Object.assign(new Error(`Gitea answered ${response.status} to ${method} ${path}: ${text}`), { status: response.status });
  }

  const request: GiteaApi["request"] = (method, path, body, token = admin.token) => call(method, path, body, `token ${token}`);

  async function addUser(name: string): Promise<GiteaAccount> {
    const password = randomBytes(8).toString("hex");
    await request("POST", "/admin/users", { username: name, email: `${name}@sandbox.invalid`, password, must_change_password: false });
    const login = `Basic ${btoa(`${name}:${password}`)}`;
    const { sha1 } = await call<{ sha1: string }>("POST", `/users/${name}/tokens`, { name: "sandbox", scopes: ["all"] }, login);
    return { name, password, token: sha1 };
  }

  async function write(repository: string, files: Files, existingAt: string | undefined, commitOptions: object): Promise<string> {
    const operations = await Promise.all(
      Object.entries(files).map(async ([path, content]) => {
        const address = `/repos/${repository}/contents/${path.split("/").map(encodeURIComponent).join("/")}?ref=${existingAt}`;
        const existing = existingAt ? await request<{ sha: string }>("GET", address).catch(undefinedIfNotFound) : undefined;
        if (content === null) return { operation: "delete", path, sha: existing?.sha };
        return { operation: existing ? "update" : "create", path, sha: existing?.sha, content: Buffer.from(content).toString("base64") };
      }),
    );
    return (await request<{ commit: { sha: string } }>("POST", `/repos/${repository}/contents`, { ...commitOptions, files: operations }))
      .commit.sha;
  }

  return {
    request,
    addUser,

    async createRepository(name, files) {
      portalAccount ??= request("POST", "/orgs", { username: organization }).then(() => addUser("slipway"));
      const { name: account, token } = await portalAccount;
      const repository = `${organization}/${name}`;
      const empty = Object.keys(files).length === 0;
      await request("POST", `/orgs/${organization}/repos`, { name, default_branch: "main", auto_init: empty, readme: "Default" });
      await request("PUT", `/repos/${repository}/collaborators/${account}`, { permission: "write" });
      if (!empty) await write(repository, files, undefined, { message: "Lay out the repository" });
      await waitFor(`${repository} to have a main branch`, () => request("GET", `/repos/${repository}/branches/main`));
      return { repository, url: `${url}/${repository}`, account, token };
    },

    async commit(repository, files, { branch = "main", message = "Edit files" } = {}) {
      const exists = await request("GET", `/repos/${repository}/branches/${branch}`).catch(undefinedIfNotFound);
      const base = exists ? branch : "main";
      return write(repository, files, encodeURIComponent(base), { message, branch: base, new_branch: branch });
    },

    async merge(repository, number, style = "merge", { deleteBranch = false } = {}) {
      const pull = `/repos/${repository}/pulls/${number}`;
      let mergeError: unknown;
      await waitFor(`pull request ${number} to be mergeable`, async () => {
        mergeError = await request("POST", `${pull}/merge`, { Do: style, delete_branch_after_merge: deleteBranch }).catch(
          (error: unknown) => error,
        );
        // Gitea checks for conflicts in the background, and gives this response until it has finished.
        return !/try again later/i.test(String(mergeError));
      });
      if (mergeError) throw mergeError;
      return (await request<{ merge_commit_sha: string }>("GET", pull)).merge_commit_sha;
    },
  };
}
