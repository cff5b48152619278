import { z } from "zod";
import { misconfigured, readVariables, type Variables } from "./check";
import { branchName, webUrl } from "./settings";

export type ForgeKind = "github" | "gitea";

export type ForgeCredentials =
  | { kind: "token"; token: string }
  /** Without an installation ID, the App's installation on the repository is looked up. */
  | { kind: "app"; appId: string; installationId?: number; privateKeyFile: string };

export interface RepositorySettings {
  forge: ForgeKind;
  /** The repository as `owner/name`. */
  name: string;
  /** The repository's web page. */
  url: string;
  /** This URL never contains credentials. */
  cloneUrl: string;
  api: string;
  /** If this is absent, the repository's default branch is used. */
  branch?: string;
  signingKeyFile?: string;
  credentials: ForgeCredentials;
}

const variablesSchema = z.object({
  SLIPWAY_REPOSITORY: z.string(),
  SLIPWAY_FORGE: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["github", "gitea"], "must be github or gitea"))
    .default("github"),
  SLIPWAY_FORGE_API: webUrl.refine((url) => !new URL(url).username, "must not hold credentials").optional(),
  SLIPWAY_FORGE_TOKEN: z
    .string()
    .regex(/^[\x21-\x7e]+$/, "must be the token alone, with no spaces or line breaks inside")
    .optional(),
  SLIPWAY_GITHUB_APP_ID: z
    .string()
    .regex(/^[\w.]+$/, "must be the App's ID or client ID")
    .optional(),
  SLIPWAY_GITHUB_APP_INSTALLATION_ID: z.coerce.number("must be a number").int().positive().optional(),
  SLIPWAY_GITHUB_APP_PRIVATE_KEY_FILE: z
    .string()
    .refine((path) => !path.includes("-----BEGIN"), "must be a file's path, not the key")
    .optional(),
  SLIPWAY_BRANCH: branchName.optional(),
  SLIPWAY_SIGNING_KEY_FILE: z.string().optional(),
});

/** Returns undefined if no repository is set. */
export function readRepositorySettings(variables: Variables): RepositorySettings | undefined {
  if (!variables.SLIPWAY_REPOSITORY?.trim()) return undefined;
  const given = readVariables(variablesSchema, variables);
  const forge = given.SLIPWAY_FORGE;
  const { site, name } = locate(addressOf(given.SLIPWAY_REPOSITORY, forge, given.SLIPWAY_FORGE_API), forge);
  return {
    forge,
    name,
    url: `${site}/${name}`,
    cloneUrl: `${site}/${name}.git`,
    api: given.SLIPWAY_FORGE_API ?? apiOf(site, forge),
    branch: given.SLIPWAY_BRANCH,
    signingKeyFile: given.SLIPWAY_SIGNING_KEY_FILE,
    credentials: credentialsOf(given),
  };
}

function credentialsOf(given: z.infer<typeof variablesSchema>): ForgeCredentials {
  const { SLIPWAY_FORGE_TOKEN: token, SLIPWAY_GITHUB_APP_ID: appId, SLIPWAY_GITHUB_APP_PRIVATE_KEY_FILE: privateKeyFile } = given;
  const installationId = given.SLIPWAY_GITHUB_APP_INSTALLATION_ID;
  if (!appId && !privateKeyFile && !installationId) {
    if (token) return { kind: "token", token };
    throw misconfigured("SLIPWAY_REPOSITORY is set without credentials.", "Set SLIPWAY_FORGE_TOKEN, or a GitHub App: see docs/github.md.");
  }
  if (token) throw misconfigured("Both SLIPWAY_FORGE_TOKEN and a GitHub App are set.", "Keep one of them.");
  if (given.SLIPWAY_FORGE === "gitea") throw misconfigured("Gitea has no GitHub Apps.", "Set SLIPWAY_FORGE_TOKEN instead.");
  if (appId && privateKeyFile) return { kind: "app", appId, installationId, privateKeyFile };
  throw misconfigured(
    "The GitHub App is only partly set.",
    `Set ${appId ? "SLIPWAY_GITHUB_APP_PRIVATE_KEY_FILE" : "SLIPWAY_GITHUB_APP_ID"} too.`,
  );
}

// The message does not quote the value, because a pasted clone URL may contain a token.
function notARepository(): Error {
  return misconfigured("SLIPWAY_REPOSITORY does not name a repository.", "Give its web or clone URL, or owner/name on github.com.");
}

/** Git is always used over HTTP with the forge's credentials, so an SSH address is converted to the same repository's web address. */
function addressOf(pasted: string, forge: ForgeKind, api: string | undefined): URL {
  const apiSite = api?.replace(/\/api\/v[13]$/, "").replace(/^https:\/\/api\.(github\.com|[^/]+\.ghe\.com)$/, "https://$1");
  const ssh = /^(?:git\+)?ssh:\/\/(?:[^@/]+@)?([^:/]+)(?::\d+)?\/(.+)$/.exec(pasted) ?? /^[^@/:]+@([^:/]+):\/?(.+)$/.exec(pasted);
  let address = pasted;
  if (ssh) {
    address = `${apiSite ?? `https://${ssh[1]!.replace(/^ssh\.github\.com$/, "github.com")}`}/${ssh[2]}`;
  } else if (/^[\w.-]+\/[\w.-]+\/?$/.test(pasted) && !/^(www\.)?github\.com\//i.test(pasted)) {
    if (!apiSite && forge === "gitea")
      throw misconfigured("SLIPWAY_REPOSITORY does not say where Gitea is.", "Give the repository's whole URL.");
    address = `${apiSite ?? "https://github.com"}/${pasted}`;
  } else if (!pasted.includes("://")) {
    address = `https://${pasted}`;
  }
  if (!/^https?:\/\/[^/.]/i.test(address) || !URL.canParse(address)) throw notARepository();
  const url = new URL(address);
  if (url.password) throw misconfigured("SLIPWAY_REPOSITORY holds a password.", "Remove it from the URL, and set SLIPWAY_FORGE_TOKEN.");
  return url;
}

const giteaPages = new Set(["src", "pulls", "issues", "commits", "commit", "branches", "tags", "releases", "settings", "actions", "wiki"]);

function locate(url: URL, forge: ForgeKind): { site: string; name: string } {
  const segments = url.pathname.split("/").filter(Boolean);
  // Gitea may be served under a path prefix. The repository is then the last two segments, or the two before a page such as `pulls`.
  const page = segments.findIndex((segment, index) => index >= 2 && giteaPages.has(segment));
  const giteaEnd = page < 0 || url.pathname.endsWith(".git") ? segments.length : page;
  const end = forge === "github" ? 2 : Math.max(giteaEnd, 2);
  const name = segments
    .slice(end - 2, end)
    .join("/")
    .replace(/\.git$/, "");
  if (!/^[\w.-]+\/[\w.-]+$/.test(name)) throw notARepository();
  const origin = /^(www\.)?github\.com$/.test(url.host) ? "https://github.com" : url.origin;
  return { site: [origin, ...segments.slice(0, end - 2)].join("/"), name };
}

function apiOf(site: string, forge: ForgeKind): string {
  if (forge === "gitea") return `${site}/api/v1`;
  const { host } = new URL(site);
  return host === "github.com" || host.endsWith(".ghe.com") ? `https://api.${host}` : `${site}/api/v3`;
}
