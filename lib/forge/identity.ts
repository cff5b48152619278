import { createPrivateKey } from "node:crypto";
import { readFileSync } from "node:fs";
import { App } from "octokit";
import { z } from "zod";
import { misconfigured } from "@/lib/config/check";
import type { ForgeCredentials, RepositorySettings } from "@/lib/config/repository-settings";
import { toPortalError } from "./errors";
import { octokitFor, type TransportOptions } from "./transport";

/** The credentials that the portal uses on the forge: a fixed token, or a GitHub App's installation tokens. */
export interface Identity {
  token(): Promise<string>;
  /** Discards a token that the forge refused. Returns true if the next token will be a different one. */
  renew(refused: string): boolean;
  /** Returns an App's account name and write access, which cannot be looked up with its installation token. */
  app?(): Promise<{ account: string; canWrite: boolean }>;
}

export function createIdentity(settings: RepositorySettings, options: TransportOptions): Identity {
  const { credentials } = settings;
  if (credentials.kind === "app") return appIdentity(settings, credentials, options);
  return { token: async () => credentials.token, renew: () => false };
}

/** Tokens are renewed this long before they expire, because one that is given to git must outlast a slow clone. */
const renewalMarginMs = 10 * 60_000;
const grantSchema = z.object({ token: z.string(), expires_at: z.string(), permissions: z.record(z.string(), z.string()).default({}) });
type Grant = z.infer<typeof grantSchema>;

function appIdentity(settings: RepositorySettings, app: ForgeCredentials & { kind: "app" }, options: TransportOptions): Identity {
  const [owner = "", repo = ""] = settings.name.split("/");
  const { octokit } = new App({ appId: app.appId, privateKey: readPrivateKey(app.privateKeyFile), Octokit: octokitFor(settings, options) });
  const explained = (error: unknown): never => {
    throw toPortalError(error, "sign in as the App", settings);
  };
  let current: Grant | undefined;
  let minting: Promise<Grant> | undefined;

  async function mint(): Promise<Grant> {
    const installation = app.installationId ?? (await octokit.rest.apps.getRepoInstallation({ owner, repo })).data.id;
    const { data } = await octokit.rest.apps.createInstallationAccessToken({ installation_id: Number(installation), repositories: [repo] });
    return (current = grantSchema.parse(data));
  }

  async function grant(): Promise<Grant> {
    if (current && Date.now() < Date.parse(current.expires_at) - renewalMarginMs) return current;
    return (minting ??= mint()
      .catch(explained)
      .finally(() => (minting = undefined)));
  }

  return {
    token: async () => (await grant()).token,
    renew(refused) {
      if (current?.token === refused) current = undefined;
      return true;
    },
    async app() {
      const { permissions } = await grant();
      const slug = await octokit.rest.apps
        .getAuthenticated()
        .then(({ data }) => z.string().parse(data?.slug))
        .catch(explained);
      return { account: `${slug}[bot]`, canWrite: permissions.contents === "write" && permissions.pull_requests === "write" };
    },
  };
}

function readPrivateKey(file: string): string {
  try {
    return createPrivateKey(readFileSync(file, "utf8").trim()).export({ type: "pkcs8", format: "pem" }).toString();
  } catch (error) {
    const cause = error instanceof Error && "syscall" in error ? `cannot be read (${error.message})` : "is not a private key in PEM form";
    throw misconfigured(`SLIPWAY_GITHUB_APP_PRIVATE_KEY_FILE ${cause}.`, "Point it at the .pem file from the App's settings.");
  }
}
