import { expect, test } from "vitest";
import { readSignInSettings } from "@/lib/config/sign-in-settings";

const least = { SLIPWAY_OIDC_ISSUER: "https://id.example.com/", SLIPWAY_OIDC_CLIENT_ID: "portal", SLIPWAY_SESSION_SECRET: "s".repeat(32) };

test("there is no sign-in without an issuer", () => {
  expect(readSignInSettings({ SLIPWAY_OIDC_ISSUER: "" })).toBeUndefined();
});

test("values are taken as people paste them", () => {
  const pasted = {
    SLIPWAY_OIDC_ISSUER: " https://id.example.com/dex/.well-known/openid-configuration\r\n",
    SLIPWAY_OIDC_SCOPES: "email, groups  profile",
    SLIPWAY_TOKEN_ISSUERS: "https://ci.example.com#repo:acme/* ,\nhttps://ci.example.com/#*,",
  };
  expect(readSignInSettings({ ...least, ...pasted })).toMatchObject({
    issuer: "https://id.example.com/dex",
    scopes: ["openid", "email", "groups", "profile"],
    trustedTokens: [
      { issuer: "https://ci.example.com", subject: "repo:acme/*" },
      { issuer: "https://ci.example.com/", subject: "*" },
    ],
  });
});

test.each([
  [{ SLIPWAY_OIDC_ISSUER: "" }, "SLIPWAY_OIDC_CLIENT_ID is set without SLIPWAY_OIDC_ISSUER"],
  [{ SLIPWAY_OIDC_ISSUER: "http://id.example.com" }, "must be an https URL"],
  [{ SLIPWAY_OIDC_CLIENT_ID: "" }, "SLIPWAY_OIDC_CLIENT_ID: is needed"],
  [{ SLIPWAY_OIDC_CLIENT_AUTH_METHOD: "basic" }, "must be one of client_secret_post, client_secret_basic"],
  [{ SLIPWAY_OIDC_CLIENT_AUTH_METHOD: "client_secret_basic" }, "is set without SLIPWAY_OIDC_CLIENT_SECRET"],
  [{ SLIPWAY_SESSION_SECRET: "short" }, "at least 32 characters"],
  [{ SLIPWAY_TOKEN_ISSUERS: "https://ci.example.com" }, "write ISSUER#SUBJECT"],
  [{ SLIPWAY_TOKEN_ISSUERS: "https://ci.example.com#repo:*/todo" }, "write ISSUER#SUBJECT"],
  [{ SLIPWAY_TOKEN_ISSUERS: "http://ci.example.com#*" }, "must be an https URL"],
])("%j is refused", (mistake, cause) => {
  expect(() => readSignInSettings({ ...least, ...mistake })).toThrow(cause);
});
