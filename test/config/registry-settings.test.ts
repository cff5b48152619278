import { join } from "node:path";
import { expect, test } from "vitest";
import { readRegistrySettings } from "@/lib/config/registry-settings";
import { scratch } from "../support/scratch";

const authFile = (content: string) => ({ SLIPWAY_REGISTRY_AUTH_FILE: join(scratch({ "config.json": content }), "config.json") });

test("hosts and URLs are listed with their extra origins and their own credentials", () => {
  const auths = {
    "https://index.docker.io/v1/": { auth: btoa("hub:pass:word") },
    "ghcr.io": { username: "bot", password: "token" },
    "other.example": {},
  };
  const SLIPWAY_REGISTRIES = " GHCR.io , http://127.0.0.1:5000/v2/,docker.io + auth.docker.io+*.example.com,";
  const { registries } = readRegistrySettings({ SLIPWAY_REGISTRIES, ...authFile(`\uFEFF${JSON.stringify({ auths })}`) });
  expect(registries.map((registry) => ({ ...registry, credentials: registry.credentials() }))).toEqual([
    {
      host: "ghcr.io",
      origin: "https://ghcr.io",
      extraOrigins: ["https://pkg-containers.githubusercontent.com"],
      credentials: { username: "bot", password: "token" },
    },
    { host: "127.0.0.1:5000", origin: "http://127.0.0.1:5000", extraOrigins: [] },
    {
      host: "docker.io",
      origin: "https://registry-1.docker.io",
      extraOrigins: expect.arrayContaining(["https://auth.docker.io", "https://*.example.com"]),
      credentials: { username: "hub", password: "pass:word" },
    },
  ]);
});

test.each(["ghcr.io/team", "https://bot:hunter2@ghcr.io", "*.example.com", "ftp://example.com", "ghcr.io+"])(
  "%s is refused without being repeated",
  (entry) => {
    expect(() => readRegistrySettings({ SLIPWAY_REGISTRIES: entry })).toThrow(/^SLIPWAY_REGISTRIES\[0\]: must be a host(?!.*hunter2)/);
  },
);

test("a broken credentials file is named without its content", () => {
  expect(() => readRegistrySettings(authFile('{"auths": hunter2'))).toThrow(/^SLIPWAY_REGISTRY_AUTH_FILE: \S+ is not JSON\.$/);
});

test.each(["docker.io", "https://index.docker.io"])("%s alone brings Docker Hub's token service and blob stores", (SLIPWAY_REGISTRIES) => {
  const [{ extraOrigins }] = readRegistrySettings({ SLIPWAY_REGISTRIES }).registries;
  expect(extraOrigins).toEqual(expect.arrayContaining(["https://auth.docker.io", "https://production.cloudfront.docker.com"]));
});
