import picomatch from "picomatch";
import type { SignInSettings } from "@/lib/config/sign-in-settings";
import type { User } from "@/lib/model/user";
import type { SignInFailure } from "./contract";

export type Claims = Record<string, unknown>;

export class SignInError extends Error {
  constructor(
    readonly failure: SignInFailure,
    message: string,
  ) {
    super(message);
  }
}

/** Reads a claim by its name, or by a dotted path such as `realm_access.roles`. */
export function claimAt(claims: Claims, name: string): unknown {
  return claims[name] ?? name.split(".").reduce<unknown>((inside, key) => (inside as Claims | undefined)?.[key], claims);
}

function textOf(claim: unknown): string | undefined {
  return typeof claim === "string" && claim.trim() && !/\p{Cc}/u.test(claim) ? claim : undefined;
}

/** Kubernetes reserves these names. For example, the group `system:masters` may do everything. */
const isReserved = (name: string): boolean => name.startsWith("system:");

export function userOf(claims: Claims, settings: SignInSettings): User {
  const { usernameClaim, groupsClaim, loginClaim, keptGroups } = settings;
  const username = textOf(claimAt(claims, usernameClaim));
  if (!username)
    throw new SignInError("no-name", `The provider sent no "${usernameClaim}" claim. It sent: ${Object.keys(claims).join(", ")}.`);
  const name = settings.usernamePrefix + username;
  if (isReserved(name)) throw new SignInError("no-name", `The name "${name}" is reserved by Kubernetes.`);
  // Some providers send the boolean as text.
  const unverified = String(claims.email_verified) === "false";
  if (usernameClaim === "email" && unverified) throw new SignInError("unverified-email", `The provider has not verified ${username}.`);

  const claimed = claimAt(claims, groupsClaim);
  if (claimed === undefined && (claims._claim_names as Claims | undefined)?.[groupsClaim]) {
    throw new SignInError("too-many-groups", `The provider left out the groups of ${username}, who has more than its tokens hold.`);
  }
  const isKept = keptGroups.length > 0 ? picomatch(keptGroups, { bash: true, dot: true }) : (): boolean => true;
  const groups = [claimed]
    .flat()
    .flatMap((group) => textOf(group) ?? [])
    .filter((group) => isKept(group));

  return {
    name,
    // Sorted names compress better in the session cookie.
    groups: [...new Set(groups)]
      .map((group) => settings.groupsPrefix + group)
      .filter((group) => !isReserved(group))
      .sort(),
    displayName: textOf(claims.name) ?? textOf(claims.preferred_username) ?? username,
    email: unverified ? undefined : textOf(claims.email),
    login: loginClaim && textOf(claimAt(claims, loginClaim)),
  };
}
