// Which subjects of an issuer are trusted. GitHub Actions writes one subject in two ways: `repo:acme/api:…` for older repositories, and
// `repo:acme@123456/api@456789:…` for those created or renamed since July 2026. The IDs tell an owner from a later holder of its name.
import type { JWTPayload } from "jose";
import type { TrustedSubjects } from "@/lib/config/sign-in-settings";

function partsOf({ sub = "", repository_owner_id: ownerId, repository_id: repositoryId }: JWTPayload): Record<string, string> | undefined {
  const [, owner, repository, rest] = /^repo:([^@/:]+)(?:@\d+)?\/([^@/:]+)(?:@\d+)?(:.*)?$/s.exec(sub) ?? [];
  if (!owner || !repository || typeof ownerId !== "string" || typeof repositoryId !== "string") return undefined;
  return { owner, ownerId, repository, repositoryId, rest: rest ?? "" };
}

/** A GitHub Actions subject by its names alone, which is the same for both ways of writing it. */
export function withoutIds(claims: JWTPayload): string | undefined {
  const parts = partsOf(claims);
  return parts && `repo:${parts.owner}/${parts.repository}${parts.rest}`;
}

/** The entry of SLIPWAY_TOKEN_ISSUERS that trusts every repository of this token's owner. */
export function entryFor(claims: JWTPayload): string | undefined {
  const parts = partsOf(claims);
  return parts && `${claims.iss}#repo:${parts.owner}@${parts.ownerId}/*`;
}

/**
 * An entry with IDs also covers an older repository, whose token has them in other claims. An entry without IDs never covers a subject
 * with them, because that would trust whoever next takes the name.
 */
export function isTrusted(entries: TrustedSubjects[], claims: JWTPayload): boolean {
  const parts = partsOf(claims);
  const withIds = parts ? [`repo:${parts.owner}@${parts.ownerId}/${parts.repository}@${parts.repositoryId}${parts.rest}`] : [];
  const matches = (pattern: string, subject: string): boolean =>
    pattern.endsWith("*") ? subject.startsWith(pattern.slice(0, -1)) : subject === pattern;
  return entries.some(({ issuer, subject }) => issuer === claims.iss && [claims.sub!, ...withIds].some((each) => matches(subject, each)));
}
