import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { SignInSettings } from "@/lib/config/sign-in-settings";
import { upTo } from "@/lib/model/cache-size";
import { createEmitter, type Log } from "@/lib/model/runtime";
import type { User } from "@/lib/model/user";
import { accessCacheMs, staggered } from "./access";
import { SignInError, userOf } from "./claims";
import type { Auth, Authenticated, ReviewApis } from "./contract";
import { createCookieJar } from "./cookies";
import { type SignInAttempt, createProvider, describeFailure } from "./provider";
import { safeReturnTo, signedOutPath, signInPath } from "@/lib/model/return-to";
import { createTokenVerifier, invalidToken } from "./tokens";

interface AuthOptions {
  signIn?: SignInSettings;
  publicUrl: string;
  clusters: ReviewApis;
  log: Log;
  auditLog: Log;
  /** How long each call to the provider may take. */
  timeoutSeconds?: number;
}

const localUser: User = { name: "local", groups: [], local: true };
const attemptSeconds = 15 * 60;
const signedOutSeconds = 30 * 24 * 3600;
/**
 * Each tab that is signing in has its own cookie. Without a limit, restoring a window full of tabs would overflow the request's headers.
 */
const maxAttempts = 5;
const attemptName = (state: string): string => `attempt-${state.replace(/[^\w-]/g, "").slice(0, 12)}`;

function redirect(location: string, cookies: string[] = []): Response {
  const headers = new Headers({ location, "cache-control": "no-store" });
  for (const cookie of cookies) headers.append("set-cookie", cookie);
  return new Response(null, { status: 303, headers });
}

export function createAuth(options: AuthOptions): Auth {
  if (options.signIn) return withSignIn(options.signIn, options);
  const home = async (): Promise<Response> => redirect("/");
  return {
    authenticate: async () => localUser,
    entryPath: () => "/",
    subscribeToSignOuts: () => () => {},
    signIn: home,
    callback: home,
    signOut: home,
  };
}

function withSignIn(settings: SignInSettings, { publicUrl, clusters, log, auditLog, timeoutSeconds }: AuthOptions): Auth {
  const jar = createCookieJar(settings.sessionSecret, publicUrl);
  const provider = createProvider(settings, `${publicUrl}/auth/callback`, timeoutSeconds);
  const checkToken = createTokenVerifier(settings, clusters, log);
  // Results are cached because streams authenticate again before every event.
  const recent = new LRUCache<string, Authenticated>({ maxSize: 2 ** 24, sizeCalculation: (_, key) => key.length, ttl: accessCacheMs });

  const endedSessions = new LRUCache<string, true>({ ...upTo(100_000), ttl: settings.sessionSeconds * 1000 });
  const signOuts = createEmitter<string>();

  async function cached(credential: string, check: () => Promise<Authenticated | undefined>): Promise<Authenticated | undefined> {
    const known = recent.get(credential);
    if (known && Date.now() < known.expiresAt) return known;
    const found = await check();
    recent.set(credential, found, { ttl: staggered(accessCacheMs) });
    return found;
  }

  async function decryptSession(encrypted: string): Promise<Authenticated | undefined> {
    const session = await jar.decrypt<{ user: User; jti?: string }>("session", encrypted);
    // A session that release 1 began has no id.
    return (
      session && { user: session.user, sessionId: session.jti ?? `${session.user.name} ${session.exp}`, expiresAt: session.exp * 1000 }
    );
  }

  async function sessionIn(headers: Headers): Promise<Authenticated | undefined> {
    const encrypted = jar.read(headers, "session");
    const session = encrypted ? await cached(`session ${encrypted}`, () => decryptSession(encrypted)) : undefined;
    return session && !endedSessions.has(session.sessionId!) ? session : undefined;
  }

  function failed(error: unknown, returnTo: string, cookies?: string[]): Response {
    const failure = error instanceof SignInError ? error.failure : "provider";
    auditLog.warn({ verb: "sign-in", outcome: failure, cause: describeFailure(error) }, "a sign-in failed");
    return redirect(`/auth/signed-out?${new URLSearchParams({ failure, returnTo })}`, cookies);
  }

  async function authenticate(headers: Headers): Promise<User | undefined> {
    // Other schemes are ignored, because a proxy in front of the portal may have its own Basic login.
    const bearer = /^bearer\b\s*(.*)$/i.exec(headers.get("authorization") ?? "");
    if (bearer) {
      const token = bearer[1];
      if (!token) throw invalidToken("is empty");
      return (await cached(`token ${token}`, () => checkToken(token)))?.user;
    }
    return (await sessionIn(headers))?.user;
  }

  return {
    authenticate,
    subscribeToSignOuts: signOuts.subscribe,
    // The provider's own session usually outlasts ours, so going there unasked would undo a sign-out.
    entryPath: (headers, returnTo) => (jar.read(headers, "signed-out") ? signedOutPath(returnTo) : signInPath(returnTo)),

    async signIn({ url, headers }) {
      const query = new URL(url).searchParams;
      const returnTo = safeReturnTo(query.get("returnTo"));
      // The attempt's cookie must be set on the host that the provider redirects to. `moved` prevents a redirect loop behind a proxy that
      // rewrites Host.
      if (headers.get("host") !== new URL(publicUrl).host && !query.has("moved")) {
        const target = new URL(signInPath(returnTo), publicUrl);
        target.searchParams.set("moved", "1");
        return redirect(target.href);
      }
      try {
        const { url: providerUrl, attempt } = await provider.begin();
        const abandoned = jar
          .names(headers, "attempt-")
          .slice(0, 1 - maxAttempts)
          .flatMap((name) => jar.clear(headers, name));
        const started = await jar.write(headers, attemptName(attempt.state), { ...attempt, returnTo }, attemptSeconds);
        return redirect(providerUrl, [...abandoned, ...started!]);
      } catch (error) {
        return failed(error, returnTo);
      }
    },

    async callback({ url, headers }) {
      const { search, searchParams } = new URL(url);
      const name = attemptName(searchParams.get("state") ?? "");
      const attempt = await jar.decrypt<SignInAttempt & { returnTo: string }>(name, jar.read(headers, name));
      if (!attempt) {
        // Pressing Back after signing in repeats a callback that has already succeeded.
        if (await sessionIn(headers)) return redirect("/");
        return failed(new SignInError("expired", "The browser has no cookie for this attempt."), "/");
      }
      const clearAttempt = jar.clear(headers, name);
      try {
        const user = userOf(await provider.finish(search, attempt), settings);
        const session = await jar.write(headers, "session", { user, jti: randomUUID() }, settings.sessionSeconds);
        if (!session) throw new SignInError("too-many-groups", `The ${user.groups.length} groups of ${user.name} do not fit in cookies.`);
        auditLog.info({ verb: "sign-in", outcome: "accepted", user: user.name, groups: user.groups.length }, "signed in");
        return redirect(attempt.returnTo, [...clearAttempt, ...jar.clear(headers, "signed-out"), ...session]);
      } catch (error) {
        return failed(error, attempt.returnTo, clearAttempt);
      }
    },

    async signOut({ headers }) {
      const session = await sessionIn(headers);
      if (session) {
        auditLog.info({ verb: "sign-out", user: session.user.name }, "signed out");
        endedSessions.set(session.sessionId!, true);
        signOuts.emit(session.user.name);
      }
      const marker = await jar.write(headers, "signed-out", {}, signedOutSeconds);
      return redirect(signedOutPath(), [...jar.clear(headers, "session"), ...marker!]);
    },
  };
}
