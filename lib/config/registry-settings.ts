import { readFileSync } from "node:fs";
import { z } from "zod";
import { explain, PortalError } from "@/lib/model/errors";
import { canonicalHost, dockerHub } from "@/lib/model/image-reference";
import { commaList, readVariables, type Variables } from "./check";

export interface RegistryCredentials {
  username: string;
  password: string;
}

export interface ListedRegistry {
  /** The host as image references spell it, such as `docker.io` or `127.0.0.1:3001`. */
  host: string;
  /** The origin of its API. */
  origin: string;
  /** The other origins that it may use for tokens and redirects. `https://*.example.com` covers subdomains. */
  extraOrigins: string[];
  /** Reads the auth file again, because passwords such as ECR's last only hours. */
  credentials(): RegistryCredentials | undefined;
}

export interface RegistrySettings {
  registries: ListedRegistry[];
}

/** Where the best-known registries keep their tokens and blobs, by their own lists for firewalls. */
const knownExtraHosts = new Map([
  [
    dockerHub,
    [
      "auth.docker.io",
      "production.cloudflare.docker.com",
      "production.cloudfront.docker.com",
      "docker-images-prod.6aa30f8b08e16409b46e0173d6de2f56.r2.cloudflarestorage.com",
    ],
  ],
  ["ghcr.io", ["pkg-containers.githubusercontent.com"]],
]);

const addressPattern = /^(https?:\/\/)?(\*\.)?([\w-]+(\.[\w-]+)*|\[[\da-f:]+\])(:\d{1,5})?(\/v2)?\/?$/i;

function originOf(address: string): string | undefined {
  const url = /^https?:\/\//i.test(address) ? address : `https://${address}`;
  return addressPattern.test(address) && URL.canParse(url) ? new URL(url).origin.replace("%2A", "*") : undefined;
}

function hostOf(address: string): string {
  return canonicalHost(address.replace(/^https?:\/\//i, "").split("/")[0]!);
}

/** Parses one entry: a registry, followed by any extra origins, each after a `+`. */
const entrySchema = z.string().transform((entry, context): Omit<ListedRegistry, "credentials"> => {
  const addresses = entry.split("+").map((address) => address.trim());
  const [origin, ...extraOrigins] = addresses.map(originOf);
  if (!origin || origin.includes("*") || !extraOrigins.every((extraOrigin) => extraOrigin !== undefined)) {
    // The message does not quote the entry, because a mistaken one may contain a password.
    context.addIssue(
      "must be a host or URL without a path or credentials, such as ghcr.io or http://127.0.0.1:5000, with any further hosts after a +",
    );
    return z.NEVER;
  }
  const host = hostOf(addresses[0]!);
  const known = knownExtraHosts.get(host)?.map((extraHost) => `https://${extraHost}`) ?? [];
  return {
    host,
    origin: host === dockerHub ? "https://registry-1.docker.io" : origin,
    extraOrigins: [...new Set([...known, ...extraOrigins])],
  };
});

const variablesSchema = z.object({
  SLIPWAY_REGISTRIES: z.string().transform(commaList).pipe(z.array(entrySchema)).default([]),
  SLIPWAY_REGISTRY_AUTH_FILE: z.string().optional(),
});

const dockerConfigSchema = z.object({
  auths: z.record(z.string(), z.object({ auth: z.base64().optional(), username: z.string().optional(), password: z.string().optional() })),
});

function readCredentials(file: string): Map<string, RegistryCredentials | undefined> {
  const refuse = (cause: string): PortalError =>
    new PortalError("misconfigured", {
      message: `SLIPWAY_REGISTRY_AUTH_FILE: ${cause}.`,
      remedy: 'Name a Docker config file with an "auths" section, such as the .dockerconfigjson of an image pull Secret.',
    });
  let content: unknown;
  try {
    content = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    // A syntax error's message quotes the surrounding text, which here could be a password.
    throw refuse(error instanceof SyntaxError ? `${file} is not JSON` : explain(error));
  }
  const config = dockerConfigSchema.safeParse(content);
  if (!config.success) throw refuse(`${file} is not a Docker config file`);
  return new Map(
    Object.entries(config.data.auths).map(([address, { auth, username, password }]) => {
      const [, name = username, secret = password] =
        /^([^:]*):(.*)$/s.exec(
          Buffer.from(auth ?? "", "base64")
            .toString()
            .trim(),
        ) ?? [];
      return [hostOf(address), name && secret ? { username: name, password: secret } : undefined];
    }),
  );
}

export function readRegistrySettings(variables: Variables): RegistrySettings {
  const { SLIPWAY_REGISTRIES: listed, SLIPWAY_REGISTRY_AUTH_FILE: file } = readVariables(variablesSchema, variables);
  let lastRead = file ? readCredentials(file) : undefined;
  function credentialsOf(host: string): RegistryCredentials | undefined {
    try {
      if (file) lastRead = readCredentials(file);
    } catch {
      // The file was sound at the start, so it is probably being rewritten.
    }
    return lastRead?.get(host);
  }
  return { registries: listed.map((registry) => ({ ...registry, credentials: () => credentialsOf(registry.host) })) };
}
