import { generateKeyPairSync, hash, randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { jwtVerify } from "jose";
import { serveOnLoopback } from "../loopback";
import { described } from "./description";
import { createPolicies } from "./policies";
import { hostRepository } from "./repository";
import { createRoutes, notFound, type Reply, repo, type Route } from "./routes";

/** Replaces the answer to the next request that matches. */
interface Fault {
  on: RegExp;
  /** None leaves the request unanswered. */
  status?: number;
  headers?: Record<string, string>;
  message?: string;
  /** The request still takes effect, and only its answer is lost. */
  afterEffect?: boolean;
}

export type GitHubDouble = Awaited<ReturnType<typeof startGitHub>>;

/**
 * A stand-in for GitHub Enterprise Server with one repository, since GitHub cannot run here. Its Git is real. Requests and answers
 * are held to GitHub's OpenAPI description, and `stop` fails if any broke it. Only what GitHub documents for the API as a whole
 * (401, 403, 404, 304, and the injected limits and outages) bypasses that.
 */
export async function startGitHub(files: Record<string, string> = { "README.md": "GitOps\n" }) {
  const root = mkdtempSync(join(tmpdir(), "slipway-github-"));
  const name = "platform/gitops";
  const repository = hostRepository(root, name, files);
  const { routes: repositoryRoutes, ...state } = createRoutes(repository, () => `${server.url}/${name}`);
  const { routes: policyRoutes, lacking, ...policies } = createPolicies();
  const keys = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const privateKeyFile = join(root, "app.pem");
  writeFileSync(privateKeyFile, keys.privateKey.export({ type: "pkcs1", format: "pem" }));
  const tokens = new Map([
    ["portal-token", "slipway"],
    ["stranger-token", "stranger"],
  ]);
  const expiries = new Map<string, number>();
  const calls: { request: string; status?: number; at: number }[] = [];
  const faults: Fault[] = [];
  const violations: string[] = [];

  const appRoutes: Record<string, Route> = {
    "GET /app": () => [200, { slug: "slipway-app" }],
    [`GET ${repo}/installation`]: () => [200, { id: 7 }],
    "POST /app/installations/{installation_id}/access_tokens"({ installation_id }) {
      if (installation_id !== "7") return notFound;
      const token = `ghs_${randomUUID()}`;
      tokens.set(token, "slipway-app[bot]");
      expiries.set(token, Date.now() + 3_600_000);
      return [
        201,
        { token, expires_at: new Date(expiries.get(token)!).toISOString(), permissions: { contents: "write", pull_requests: "write" } },
      ];
    },
  };
  const table = Object.entries({ ...repositoryRoutes, ...policyRoutes, ...appRoutes }).map(([route, handle]) => {
    return { route, handle, description: described(route), pattern: new RegExp(`^${route.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`) };
  });

  const loginOf = (token = "") => ((expiries.get(token) ?? Infinity) > Date.now() ? tokens.get(token) : undefined);
  const appLoginOf = (jwt = "") =>
    jwtVerify(jwt, keys.publicKey).then(
      ({ payload }) => String(payload.iss) === "42" && "app",
      () => undefined,
    );

  async function answer(request: IncomingMessage, url: URL, line: string): Promise<{ status: number; body?: unknown; headers?: object }> {
    const found = table.find(({ pattern }) => pattern.test(line));
    if (!found) throw new Error(`The double has no route ${line}`);
    if (request.headers["x-github-api-version"] !== "2022-11-28") throw new Error(`${line} does not pin the API's version`);
    const inPath = Object.entries(found.pattern.exec(line)!.groups ?? {}).map(([key, value]) => [key, decodeURIComponent(value)]);
    const given = Object.fromEntries([...inPath, ...url.searchParams]);
    const body = JSON.parse((await text(request)) || "null") ?? undefined;
    found.description.checkRequest(given, body);

    const credential = request.headers.authorization?.split(" ")[1];
    const login = found.route in appRoutes ? await appLoginOf(credential) : loginOf(credential);
    if (!login) return { status: 401, body: { message: "Bad credentials" } };
    const needed = lacking(credential, line);
    if (needed) {
      const headers = { "x-accepted-github-permissions": needed };
      return { status: 403, headers, body: { message: "Resource not accessible by personal access token" } };
    }
    const refusesApp: Reply | false = line === "GET /user" &&
      login.endsWith("[bot]") && [403, { message: "Resource not accessible by integration" }];
    const elsewhere = given.owner && `${given.owner}/${given.repo}` !== name;
    const [status, facts, wrap] = refusesApp || (elsewhere ? notFound : found.handle(given, body, login));
    if (status === 404) return { status, body: facts };
    if (!wrap) return { status, body: found.description.answer(status, facts) };

    const [items, size, page] = [facts as unknown[], Math.min(Number(given.per_page ?? 30), 100), Number(given.page ?? 1)];
    url.searchParams.set("page", String(page + 1));
    const headers = page * size < items.length ? { link: `<${url}>; rel="next"` } : {};
    return { status, headers, body: found.description.answer(status, wrap(items.slice((page - 1) * size, page * size))) };
  }

  async function serveApi(request: IncomingMessage, response: ServerResponse, url: URL) {
    const line = `${request.method} ${url.pathname.slice("/api/v3".length)}`;
    const call: (typeof calls)[number] = { request: line, at: Date.now() };
    calls.push(call);
    const send = (status: number, headers: object = {}, body = "") =>
      response.writeHead((call.status = status), { "content-type": "application/json", ...headers }).end(body);
    const index = faults.findIndex(({ on }) => on.test(line));
    if (index >= 0) {
      const { status, headers, message = "Injected", afterEffect } = faults.splice(index, 1)[0]!;
      if (afterEffect) await answer(request, url, line);
      return status && send(status, headers, JSON.stringify({ message }));
    }
    const { status, headers, body } = await answer(request, url, line);
    const json = JSON.stringify(body) ?? "";
    const etag = `"${hash("sha1", json)}"`;
    if (request.method === "GET" && status === 200 && request.headers["if-none-match"] === etag) return send(304, { etag });
    return send(status, { ...headers, etag }, json);
  }

  const server = await serveOnLoopback(async (request, response) => {
    const url = new URL(request.url!, server.url);
    try {
      if (url.pathname.startsWith("/api/v3/")) return await serveApi(request, response, url);
      const [, password] = atob(request.headers.authorization?.split(" ")[1] ?? "").split(":");
      if (lacking(password, request.url!)) response.writeHead(403).end("Write access to repository not granted.");
      else if (loginOf(password)) await repository.serve(request, response, url);
      else response.writeHead(401, { "www-authenticate": 'Basic realm="GitHub"' }).end();
    } catch (error) {
      violations.push(String(error));
      response.writeHead(418, { "content-type": "application/json" }).end(JSON.stringify({ message: String(error) }));
    }
  });

  const SLIPWAY_REPOSITORY = `${server.url}/${name}`;
  return {
    ...state,
    ...policies,
    repository,
    calls,
    faults,
    violations,
    api: `${server.url}/api/v3`,
    /** Settings for a portal with a token, and for one that is the App. */
    variables: { SLIPWAY_REPOSITORY, SLIPWAY_FORGE_TOKEN: "portal-token" },
    appVariables: { SLIPWAY_REPOSITORY, SLIPWAY_GITHUB_APP_ID: "42", SLIPWAY_GITHUB_APP_PRIVATE_KEY_FILE: privateKeyFile },
    revoke: (token: string) => tokens.delete(token),
    async stop() {
      await server.stop();
      rmSync(root, { recursive: true, force: true });
      if (violations.length > 0) throw new Error(`GitHub's description was broken:\n${violations.join("\n")}`);
    },
  };
}
