import type { ServerMetadata } from "openid-client";
import { SignInError } from "@/lib/auth/claims";
import { checkListening } from "@/lib/auth/origins";
import { createProvider, describeFailure, discover, scopesFor, type Provider } from "@/lib/auth/provider";
import type { Variables } from "@/lib/config/check";
import { readSettings } from "@/lib/config/settings";
import { readSignInSettings, type SignInSettings, type TrustedSubjects } from "@/lib/config/sign-in-settings";
import { ok, problem, warning, type Check } from "./check";

function checkScopes(signIn: SignInSettings, server: ServerMetadata): Check[] {
  const scopes = scopesFor(signIn, server);
  const unlisted = signIn.scopes?.filter((scope) => server.scopes_supported && !server.scopes_supported.includes(scope)) ?? [];
  if (unlisted.length > 0) {
    return [warning("It does not list these scopes, and may refuse every sign-in. Remove them from SLIPWAY_OIDC_SCOPES:", unlisted)];
  }
  if (scopes.includes("groups") || server.claims_supported?.includes(signIn.groupsClaim)) return [];
  return [
    warning(
      `It does not say that it sends the claim "${signIn.groupsClaim}". Set the client up to send it, or give rights to users instead of groups.`,
    ),
  ];
}

function checkClient(provider: Provider, { clientId }: SignInSettings): Promise<Check> {
  return provider.tryClient().then(
    () => ok(`It does not refuse the client ${clientId}. Only a sign-in proves the secret and the redirect URI.`),
    (error: unknown) =>
      error instanceof SignInError
        ? problem(`${error.message} Check SLIPWAY_OIDC_CLIENT_ID, SLIPWAY_OIDC_CLIENT_SECRET and SLIPWAY_OIDC_CLIENT_AUTH_METHOD.`)
        : problem(`Its token endpoint fails (${describeFailure(error)}).`),
  );
}

async function checkProvider(signIn: SignInSettings, publicUrl: string): Promise<Check[]> {
  const provider = createProvider(signIn, `${publicUrl}/auth/callback`);
  let server: ServerMetadata;
  try {
    server = await provider.metadata();
  } catch (error) {
    return [problem(`${signIn.issuer} does not answer as an OIDC provider (${describeFailure(error)}). Check SLIPWAY_OIDC_ISSUER.`)];
  }
  return [
    ok(`Sign-in goes through ${signIn.issuer}, with the scopes ${scopesFor(signIn, server).join(" ")}.`),
    ...checkScopes(signIn, server),
    await checkClient(provider, signIn),
  ];
}

async function checkTokenIssuers(entries: TrustedSubjects[]): Promise<Check[]> {
  const answers = [...new Set(entries.map(({ issuer }) => issuer))].map((issuer) =>
    discover(issuer, "slipway").then(
      () => ok(`Pipelines' tokens are checked with ${issuer}, which answers.`),
      (error: unknown) => problem(`${issuer} does not answer as a token issuer (${describeFailure(error)}). Check SLIPWAY_TOKEN_ISSUERS.`),
    ),
  );
  // GitHub Enterprise Server, whose issuer has this path, puts no IDs in a subject.
  const byName = entries.filter(({ issuer, subject }) => /^repo:[^@/]+\/\*$/.test(subject) && !issuer.endsWith("/_services/token"));
  const advice = "These leave out repositories created or renamed since July 2026. Add the owner's ID, as in repo:acme@123456/*:";
  const items = byName.map(({ issuer, subject }) => `${issuer}#${subject}`);
  return [...(await Promise.all(answers)), ...(items.length > 0 ? [warning(advice, items)] : [])];
}

export async function checkSignIn(variables: Variables): Promise<Check[]> {
  const [settings, signIn] = [readSettings(variables), readSignInSettings(variables)];
  checkListening(settings, signIn !== undefined);
  if (!signIn) return [ok(`The portal is for this machine only, at ${settings.publicUrl}, and has no sign-in.`)];
  return (await Promise.all([checkProvider(signIn, settings.publicUrl), checkTokenIssuers(signIn.trustedTokens)])).flat();
}
