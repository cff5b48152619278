import { generateKeyPairSync } from "node:crypto";
import { existsSync } from "node:fs";
import { chown, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { PortalError } from "@/lib/model/errors";
import { createEmitter, type Emitter } from "@/lib/model/runtime";
import { giteaApi, type GiteaAccount, type GiteaApi } from "./gitea-api";
import { respondsOk, freePort, launch, type Server } from "./processes";
import { findProgram } from "./programs";
import { prepareUnprivileged } from "./unprivileged";

export interface Gitea extends GiteaApi {
  url: string;
  api: string;
  /** The administrator's token. */
  token: string;
  admin: GiteaAccount;
  /** Where Gitea keeps its data. */
  home: string;
  crashes: Emitter<Error>;
  kill(): Promise<void>;
  /** Starts it again, with the same data and port. */
  restart(): Promise<void>;
  stop(): Promise<void>;
}

function settingsFor(home: string, port: number): string {
  const sections = {
    server: {
      HTTP_ADDR: "127.0.0.1",
      HTTP_PORT: port,
      DOMAIN: "127.0.0.1",
      ROOT_URL: `http://127.0.0.1:${port}/`,
      DISABLE_SSH: true,
      OFFLINE_MODE: true,
      GRACEFUL_HAMMER_TIME: "1s",
    },
    database: { DB_TYPE: "sqlite3", PATH: join(home, "gitea.db"), SQLITE_JOURNAL_MODE: "WAL", SQLITE_TIMEOUT: 30_000 },
    // The passwords are random and local, so a slow hash would only delay the start.
    security: { INSTALL_LOCK: true, PASSWORD_HASH_ALGO: "pbkdf2_v1" },
    oauth2: { JWT_SIGNING_ALGORITHM: "RS256", JWT_SIGNING_PRIVATE_KEY_FILE: join(home, "oidc.pem") },
    service: { DISABLE_REGISTRATION: true },
    repository: { DEFAULT_BRANCH: "main" },
    picture: { DISABLE_GRAVATAR: true, ENABLE_FEDERATED_AVATAR: false },
    webhook: { ALLOWED_HOST_LIST: "loopback" },
    actions: { ENABLED: false },
    indexer: { ISSUE_INDEXER_TYPE: "db" },
    cron: { ENABLED: false },
    "cron.update_checker": { ENABLED: false },
    log: { LEVEL: "Warn" },
  };
  const lines = Object.entries(sections).flatMap(([name, values]) => [
    `[${name}]`,
    ...Object.entries(values).map((pair) => pair.join(" = ")),
  ]);
  return ["APP_NAME = Slipway sandbox", ...lines, ""].join("\n");
}

/** Starts a real Gitea on loopback. A later start in the same directory has the same data and, if it is free, the same port. */
export async function startGitea(directory: string): Promise<Gitea> {
  const found = findProgram("gitea");
  if (!found) throw new PortalError("misconfigured", { message: "gitea is not on PATH." });
  const { home, program, user } = await prepareUnprivileged(found, join(directory, "gitea"));
  const stateFile = join(home, "sandbox.json");
  const earlier: { port?: number; admin?: GiteaAccount } = existsSync(stateFile) ? JSON.parse(await readFile(stateFile, "utf8")) : {};
  const port = await freePort(earlier.port);
  const url = `http://127.0.0.1:${port}`;
  const options = {
    ...user,
    cwd: home,
    extendEnv: false,
    env: { PATH: process.env.PATH, HOME: home, USER: "gitea", GITEA_WORK_DIR: home },
  };
  const config = ["--config", join(home, "app.ini")];
  const crashes = createEmitter<Error>();
  let server: Server;

  async function start(): Promise<void> {
    server = launch({ name: "Gitea", program, args: ["web", ...config], logFile: join(directory, "gitea.log"), options });
    void server.crashed.then(crashes.emit);
    await server.waitUntil(() => respondsOk(`${url}/api/healthz`));
  }

  async function createAdmin(): Promise<GiteaAccount> {
    const args = [
      "--admin",
      "--username=sandbox-admin",
      "--email=admin@sandbox.invalid",
      "--random-password",
      "--must-change-password=false",
    ];
    const { stdout } = await execa(program, ["admin", "user", "create", ...config, ...args, "--access-token"], {
      ...options,
      timeout: 120_000,
    });
    const [password, token] = [/password is '(.+)'/, /\b([0-9a-f]{40})\b/].map((pattern) => pattern.exec(stdout)?.[1]);
    if (!password || !token)
      throw new PortalError("unavailable", { message: "Gitea made no administrator.", remedy: "Use Gitea 1.24 or later." });
    return { name: "sandbox-admin", password, token };
  }

  // Without this key, Gitea would spend seconds generating a 4096-bit one.
  const signingKey = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs8", format: "pem" });
  for (const [name, content] of Object.entries({ "app.ini": settingsFor(home, port), "oidc.pem": signingKey })) {
    await rm(join(home, name), { force: true });
    await writeFile(join(home, name), content, { mode: 0o600, flag: "wx" });
    if (user.uid && user.gid) await chown(join(home, name), user.uid, user.gid);
  }
  await start();
  const admin =
    earlier.admin ??
    (await createAdmin().catch(async (error: unknown) => {
      await server.stop();
      throw error;
    }));
  await writeFile(stateFile, JSON.stringify({ version: 1, port, admin }), { mode: 0o600 });

  return {
    ...giteaApi(url, admin),
    url,
    api: `${url}/api/v1`,
    token: admin.token,
    admin,
    home,
    crashes,
    kill: () => server.stop("SIGKILL"),
    restart: () => server.stop("SIGKILL").then(start),
    stop: () => server.stop(),
  };
}
