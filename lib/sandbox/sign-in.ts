import { randomBytes } from "node:crypto";
import { isSeq, parseDocument } from "yaml";
import type { ControlPlane } from "./control-plane";
import { onFirstStart, type SandboxForge } from "./forge";
import type { Gitea } from "./gitea";
import { organization, type GiteaAccount } from "./gitea-api";
import { binding, namespaceNamed } from "./roles";
import { registryOf } from "./sample-images";
import { environments, serviceFiles } from "./seed";

export interface SignIn {
  /** One member of each team. */
  owners: GiteaAccount[];
  /** The variables for `slipway serve`. */
  portalVariables: Record<string, string>;
}

const teams = ["todo", "billing"];

/** The file is edited and not replaced, since it may be from an earlier release, or have its user's own changes. */
async function configWithBilling(gitea: Gitea, repository: string): Promise<string> {
  const { content } = await gitea.request<{ content: string }>("GET", `/repos/${repository}/contents/slipway.yaml`);
  const config = parseDocument(Buffer.from(content, "base64").toString());
  const listed = config.get("environments");
  for (const position of isSeq(listed) ? listed.items.keys() : []) {
    const [name, namespaces] = ["name", "namespaces"].map((key) => config.getIn(["environments", position, key]));
    if (isSeq(namespaces) && environments.some((each) => each === name)) namespaces.add(`billing-${String(name)}`);
  }
  return config.toString({ flowCollectionPadding: false, lineWidth: 0 });
}

async function createTeams(gitea: Gitea, { repository }: SandboxForge): Promise<{ owners: GiteaAccount[]; sessionSecret: string }> {
  const owners: GiteaAccount[] = [];
  for (const team of teams) {
    const owner = await gitea.addUser(`${team}-owner`);
    const { id } = await gitea.request("POST", `/orgs/${organization}/teams`, {
      name: `${team}-team`,
      permission: "read",
      units: ["repo.code", "repo.pulls"],
    });
    await gitea.request("PUT", `/teams/${id}/members/${owner.name}`);
    owners.push(owner);
  }
  const files = {
    "slipway.yaml": await configWithBilling(gitea, repository.repository),
    ...serviceFiles("billing", "invoices", registryOf(gitea)),
  };
  await gitea.commit(repository.repository, files, { message: "Bring in the billing team" });
  return { owners, sessionSecret: randomBytes(32).toString("hex") };
}

/** Makes Gitea the OIDC provider, and adds two teams that may each propose in their own namespaces. The reviewer may see everything. */
export async function setUpSignIn(
  gitea: Gitea,
  forge: SandboxForge,
  cluster: Pick<ControlPlane, "apply">,
  portalUrl: string,
): Promise<SignIn> {
  for (const team of teams) {
    const group = { kind: "Group", name: `oidc:${organization}:${team}-team` };
    for (const namespace of environments.map((name) => `${team}-${name}`)) {
      await cluster.apply(namespaceNamed(namespace), binding(`${team}-team`, "proposer", group, namespace));
    }
  }
  await cluster.apply(binding("reviewer", "viewer", { kind: "User", name: `oidc:${forge.reviewer.name}` }));
  const { owners, sessionSecret } = await onFirstStart(gitea, "teams", () => createTeams(gitea, forge));

  // The client is registered again at each start, because the portal's port may have changed.
  const applications = "/user/applications/oauth2";
  for (const { id } of await gitea.request<{ id: number }[]>("GET", applications)) await gitea.request("DELETE", `${applications}/${id}`);
  const wanted = { name: "Slipway", redirect_uris: [`${portalUrl}/auth/callback`], confidential_client: true };
  const client = await gitea.request<{ client_id: string; client_secret: string }>("POST", applications, wanted);
  const discovery = await fetch(`${gitea.url}/.well-known/openid-configuration`, { signal: AbortSignal.timeout(60_000) });
  const { issuer } = (await discovery.json()) as { issuer: string };

  const portalVariables = {
    SLIPWAY_OIDC_ISSUER: issuer,
    SLIPWAY_OIDC_CLIENT_ID: client.client_id,
    SLIPWAY_OIDC_CLIENT_SECRET: client.client_secret,
    SLIPWAY_OIDC_USERNAME_CLAIM: "preferred_username",
    SLIPWAY_OIDC_LOGIN_CLAIM: "preferred_username",
    SLIPWAY_SESSION_SECRET: sessionSecret,
  };
  return { owners, portalVariables };
}
